// Turns each tool on or off, for every session.
import type { ToolList } from "../../src/protocol/api.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { el, keyedList, showText, type Component } from "../dom.ts";
import { api } from "../server/api.ts";
import { checkbox } from "../widgets/picker.ts";
import type { FileTab } from "./file-tab.ts";

type ToolView = ToolList["tools"][number];

const ABOUT =
  "A tool that is off is neither offered nor run, in any session. A project may turn off more.";
const UNSAVED = "Save or reload the Server tab first, since this changes the same file.";

function toolRow(
  { name, description }: ToolView,
  turn: (isOn: boolean) => void,
): Component<ToolView> {
  const { element, input } = checkbox(name, false, turn);
  function update({ isEnabled, offWith }: ToolView): void {
    input.checked = isEnabled;
    input.disabled = offWith !== undefined;
    element.title = offWith ? `It is off while ${offWith} is` : "";
  }
  return { element: el("li", {}, element, el("span", { class: "meta" }, description)), update };
}

export function toolsTab(config: FileTab): HTMLElement {
  const problem = el("p", { class: "callout error", role: "alert", hidden: "" });
  const list = keyedList<ToolView>(
    el("ul"),
    ({ name }) => name,
    (tool) => toolRow(tool, (isOn) => void turn(tool.name, isOn)),
  );
  const report = (error: unknown): void => showText(problem, messageOf(error));
  const load = (): Promise<void> => api.tools().then(({ tools }) => list.update(tools), report);
  async function turn(name: string, isOn: boolean): Promise<void> {
    showText(problem, config.isChanged && UNSAVED);
    if (!config.isChanged) await api.switchTool(name, isOn).then(() => config.load(), report);
    await load();
  }
  const element = el(
    "div",
    { class: "tools-tab" },
    el("p", { class: "meta" }, ABOUT),
    problem,
    list.element,
  );
  // The Server tab may have changed the list since this one was last in view.
  new IntersectionObserver(([entry]) => entry?.isIntersecting && void load()).observe(element);
  return element;
}
