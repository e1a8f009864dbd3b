// Each MCP server's state, tools and last error.
import {
  serverListSchema,
  type ServerAction,
  type ServerList,
  type ServerView,
} from "../../src/protocol/extensions.ts";
import { plural } from "../../src/protocol/text.ts";
import { button, el, keyedList, showText, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { call, get } from "../server/api.ts";
import { placeQuery } from "../server/project-files.ts";
import { checkbox } from "../widgets/picker.ts";
import type { FileTab } from "./file-tab.ts";
import { ListTab } from "./list-tab.ts";

const POLL_MS = 1000;
const ABOUT =
  'Name servers under "mcpServers" in the Server tab. Each starts with the first turn that could use it.';
const STATES: Record<ServerView["state"], string> = {
  off: "Off",
  untrusted: "Waits for you to trust this folder",
  idle: "Not started",
  starting: "Starting…",
  ready: "Ready",
  failed: "Failed",
};
const SOURCES: Record<ServerView["source"], string> = {
  user: "",
  project: "from this project",
  plugin: "from a plugin",
  editor: "from the editor",
};

function offerings({ tools, commands }: ServerView): HTMLElement[] {
  const entries = [...tools, ...commands.map((name) => ({ name: `/${name}`, description: "" }))];
  return entries.map(({ name, description }) =>
    el("div", {}, el("code", {}, name), " ", el("span", { class: "meta" }, description)),
  );
}

function serverRow(name: string, act: (action: ServerAction) => void): Component<ServerView> {
  const { element: label, input } = checkbox(name, false, (isOn) => act(isOn ? "on" : "off"));
  const state = el("span", { class: "state" });
  const facts = el("span", { class: "meta" });
  const connect = button("Start", () => act("connect"));
  const error = el("p", { class: "callout error" });
  const summary = el("summary");
  const details = el("details", {}, summary);
  let latest: ServerView;
  const drawOfferings = whenChanged((_text: string) =>
    details.replaceChildren(summary, ...offerings(latest)),
  );
  function update(server: ServerView): void {
    const { tools, commands, source, transport, protocol, lastError } = (latest = server);
    input.checked = server.state !== "off";
    input.disabled = source !== "user";
    state.textContent = STATES[server.state];
    state.dataset.state = server.state;
    showText(facts, [transport, protocol, SOURCES[source]].filter(Boolean).join(" · "));
    showText(connect, transport && (server.state === "idle" ? "Start" : "Restart"));
    connect.ariaLabel = `${connect.textContent} ${name}`;
    showText(error, lastError && `Last error: ${lastError}`);
    summary.textContent = `${plural(tools.length, "tool")}, ${plural(commands.length, "prompt")}`;
    details.hidden = tools.length + commands.length === 0;
    drawOfferings(JSON.stringify([tools, commands]));
  }
  return { element: el("li", {}, label, state, facts, connect, error, details), update };
}

export function mcpTab(page: Page, config: FileTab): HTMLElement {
  const place = placeQuery(page.state);
  const note = el("p", { class: "callout", hidden: "" });
  const none = el("p", { class: "blank", hidden: "" }, "No MCP server is set up.");
  let poll: number | undefined;
  function act(name: string, action: ServerAction): void {
    const send = (): Promise<unknown> =>
      call("POST", "mcp", serverListSchema, { ...place, name, action });
    void (action === "connect" ? send().then(() => tab.load(), tab.report) : tab.change(send));
  }
  const list = keyedList<ServerView>(
    el("ul"),
    ({ name }) => name,
    ({ name }) => serverRow(name, (action) => act(name, action)),
  );
  function show(latest: ServerList): void {
    list.update(latest.servers);
    showText(note, latest.note);
    none.hidden = latest.servers.length > 0 || latest.note !== undefined;
    clearTimeout(poll);
    poll = setTimeout(() => tab.isInView && tab.element.isConnected && void tab.load(), POLL_MS);
  }
  const read = (): Promise<ServerList> => get("mcp", serverListSchema, place);
  const tab: ListTab<ServerList> = new ListTab(
    config,
    { read, show },
    ABOUT,
    note,
    none,
    list.element,
  );
  return tab.element;
}
