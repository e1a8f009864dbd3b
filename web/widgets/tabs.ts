import { button, el } from "../dom.ts";

export function tabs(panes: [name: string, content: HTMLElement][], first = 0): HTMLElement[] {
  const panels = panes.map(([name, content]) =>
    el("div", { class: "pane", role: "tabpanel", "aria-label": name }, content),
  );
  const buttons = panes.map(([name], index) => button(name, () => select(index), { role: "tab" }));
  function select(chosen: number): void {
    for (const [index, panel] of panels.entries()) panel.hidden = index !== chosen;
    for (const [index, tab] of buttons.entries()) {
      tab.ariaSelected = String(index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
    }
    buttons[chosen]?.focus();
  }
  const list = el("div", { role: "tablist", class: "tabs" }, ...buttons);
  list.addEventListener("keydown", ({ key, target }) => {
    const step = { ArrowRight: 1, ArrowLeft: panes.length - 1 }[key];
    if (step) select((buttons.findIndex((tab) => tab === target) + step) % panes.length);
  });
  select(first);
  return [list, ...panels];
}
