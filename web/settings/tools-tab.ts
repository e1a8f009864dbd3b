// Turns each tool on or off, for every session.
import type { ToolList } from "../../src/protocol/api.ts";
import { el, keyedList, type Component } from "../dom.ts";
import { api } from "../server/api.ts";
import { checkbox } from "../widgets/picker.ts";
import type { FileTab } from "./file-tab.ts";
import { ListTab } from "./list-tab.ts";

type ToolView = ToolList["tools"][number];

const ABOUT =
  "A tool that is off is neither offered nor run, in any session. A project may turn off more.";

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
  const list = keyedList<ToolView>(
    el("ul"),
    ({ name }) => name,
    (tool) => toolRow(tool, (isOn) => void tab.change(() => api.switchTool(tool.name, isOn))),
  );
  const source = { read: api.tools, show: ({ tools }: ToolList) => list.update(tools) };
  const tab: ListTab<ToolList> = new ListTab(config, source, ABOUT, list.element);
  return tab.element;
}
