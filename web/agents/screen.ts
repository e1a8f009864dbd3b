// The Agents screen: the definitions, and the trees of recent chats.
import type { DefinitionList, RunList } from "../../src/protocol/agents.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { button, el, keyedList, showText, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { FileTab } from "../settings/file-tab.ts";
import { openFilesDialog } from "../settings/files-dialog.ts";
import { ask, askForText, dialogHead, openDialog } from "../widgets/dialog.ts";
import { tabs } from "../widgets/tabs.ts";
import { agentList } from "./agent-list.ts";

type Definition = DefinitionList["definitions"][number];

const POLL_MS = 1000;
const BLANK = `${JSON.stringify({ description: "what it is for", prompt: "" }, null, 2)}\n`;

function toolsOf({ tools, unavailableTools: lacking }: Definition): string {
  if (!tools) return "Its parent's tools";
  const count = `${tools.length - lacking.length} of ${tools.length} tools available`;
  return lacking.length > 0 ? `${count}; missing: ${lacking.join(", ")}` : count;
}

function stateOf(definition: Definition): string {
  const { source, warning } = definition;
  if (warning) return warning;
  if (source === "remote") return "Another agent, from remoteAgents in config.json";
  return source === "plugin" ? `From a plugin. ${toolsOf(definition)}` : toolsOf(definition);
}

class Definitions {
  private readonly list = el("ul");
  private readonly problem = el("p", { class: "callout error", role: "alert", hidden: "" });
  private readonly restore = button("Restore missing starters", () =>
    this.show(api.restoreStarters()),
  );
  readonly element = el(
    "div",
    { class: "list-tab definitions" },
    el(
      "div",
      { class: "actions" },
      button("New", () => this.create("New definition", "", BLANK)),
      this.restore,
    ),
    this.problem,
    this.list,
  );

  constructor(private readonly page: Page) {
    this.show(api.definitions());
  }

  private show(loading: Promise<DefinitionList>): void {
    loading.then(
      ({ definitions, missingStarters }) => {
        this.list.replaceChildren(...definitions.map((definition) => this.row(definition)));
        this.restore.hidden = missingStarters.length === 0;
        showText(this.problem, undefined);
      },
      (error: unknown) => showText(this.problem, messageOf(error)),
    );
  }

  private row(definition: Definition): HTMLElement {
    const { name, source, description, warning, text, unavailableTools } = definition;
    const action = (verb: string, run: () => void): HTMLElement =>
      button(verb, run, { class: "quiet", "aria-label": `${verb} ${name}` });
    const state = el("p", {
      class: warning || unavailableTools.length > 0 ? "ink-danger" : "meta",
    });
    showText(state, stateOf(definition));
    const duplicate = action("Duplicate", () =>
      this.create(`Duplicate ${name}`, `${name}-copy`, text),
    );
    const actions = {
      file: [
        action("Edit", () => this.edit(name)),
        duplicate,
        action("Delete", () => this.remove(name)),
      ],
      plugin: [duplicate],
      remote: [],
    };
    return el(
      "li",
      {},
      el("div", {}, el("strong", {}, name), ` ${description}`, state),
      ...actions[source],
    );
  }

  private edit(name: string): void {
    const file = new FileTab(this.page, `${name}.json`, {
      async read() {
        const found = (await api.definitions()).definitions.find((one) => one.name === name);
        return { path: found?.path ?? "", text: found?.text ?? "" };
      },
      async save(text) {
        const { definitions } = await api.saveDefinition(name, text);
        return { warning: definitions.find((one) => one.name === name)?.warning };
      },
    });
    const dialog = openFilesDialog(name, [file], [el("div", { class: "pane" }, file.element)]);
    dialog.addEventListener("close", () => this.show(api.definitions()));
  }

  private create(heading: string, value: string, text: string): void {
    const onConfirm = async (name: string): Promise<void> => {
      await api.saveDefinition(name.trim(), text, true);
      setTimeout(() => this.edit(name.trim()));
    };
    askForText({ heading, label: "Name", value, confirmLabel: "Create", onConfirm });
  }

  private remove(name: string): void {
    ask({
      heading: `Delete ${name}?`,
      content: [
        el("p", {}, "Its file is removed. Sub-agents that have been started keep their copy."),
      ],
      confirmLabel: "Delete",
      isDangerous: true,
      onConfirm: () => api.removeDefinition(name).then(() => this.show(api.definitions())),
    });
  }
}

function chatRow(
  { id, title }: RunList["chats"][number],
  page: Page,
): Component<RunList["chats"][number]> {
  const list = agentList(page);
  const name = button(title, () => page.open(id), { class: "link" });
  return {
    element: el("section", {}, name, list.element),
    update: ({ agents }) => list.update(agents),
  };
}

export function openAgents(page: Page): void {
  if (document.querySelector("dialog.settings")) return;
  const remark = el("p", { class: "meta" });
  const chats = keyedList<RunList["chats"][number]>(
    el("div"),
    ({ id }) => id,
    (chat) => chatRow(chat, page),
  );
  async function loadRuns(): Promise<void> {
    const loaded = await api.agentRuns().catch(messageOf);
    if (typeof loaded === "string") return showText(remark, loaded);
    chats.update(loaded.chats);
    showText(remark, loaded.chats.length === 0 && "No chat has started a sub-agent yet.");
  }
  const runs = el("div", { class: "runs" }, remark, chats.element);
  const panes = tabs([
    ["Definitions", new Definitions(page).element],
    ["Runs", runs],
  ]);
  const close = (): void => dialog.close();
  const dialog = openDialog("Agents", "settings", dialogHead("Agents", close), ...panes);
  const timer = setInterval(() => runs.offsetParent && void loadRuns(), POLL_MS);
  runs.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLButtonElement && target.textContent !== "Stop") close();
  });
  dialog.addEventListener("close", () => clearInterval(timer));
  void loadRuns();
}
