// Builds DOM. Strings always become text nodes, so nothing that is shown can act as markup.

export interface Component<State> {
  element: HTMLElement;
  update(state: State): void;
}

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function button(
  label: string,
  onClick: (event: MouseEvent) => void,
  attributes: Record<string, string> = {},
): HTMLButtonElement {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onClick);
  return element;
}

const SVG = "http://www.w3.org/2000/svg";

export function setIcon(svg: SVGElement, name: string): void {
  svg.dataset.icon = name;
  svg.firstElementChild?.setAttribute("href", `#icon-${name}`);
}

export function icon(name: string): SVGElement {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(document.createElementNS(SVG, "use"));
  setIcon(svg, name);
  return svg;
}

/** Text that only grows is appended to, which leaves a selection in it alone. */
export function setText(element: HTMLElement, text: string): void {
  const node = element.firstChild;
  if (!(node instanceof Text) || !text.startsWith(node.data)) element.textContent = text;
  else if (text.length > node.length) node.appendData(text.slice(node.length));
}

/** Keeps one component for each item, and updates only those whose item is a new object. */
export function keyedList<Item>(
  element: HTMLElement,
  keyOf: (item: Item) => string,
  create: (item: Item) => Component<Item>,
): Component<readonly Item[]> {
  const rows = new Map<string, { component: Component<Item>; item?: Item }>();
  function update(items: readonly Item[]): void {
    const keys = new Set(items.map(keyOf));
    for (const [key, row] of rows) {
      if (keys.has(key)) continue;
      row.component.element.remove();
      rows.delete(key);
    }
    let next = element.firstElementChild;
    for (const item of items) {
      const row = rows.get(keyOf(item)) ?? { component: create(item) };
      if (row.item !== item) row.component.update(item);
      rows.set(keyOf(item), { ...row, item });
      if (row.component.element === next) next = next.nextElementSibling;
      else element.insertBefore(row.component.element, next);
    }
  }
  return { element, update };
}

/** A button that shows an icon alone, and so needs its name. */
export function iconButton(name: string, label: string, onClick: () => void): HTMLButtonElement {
  const element = button("", onClick, { class: "quiet square", "aria-label": label, title: label });
  element.append(icon(name));
  return element;
}

export function quietButton(
  iconName: string,
  label: string,
  onClick: (event: MouseEvent) => void,
): HTMLButtonElement {
  const element = button("", onClick, { class: "quiet" });
  element.append(icon(iconName), el("span", {}, label));
  return element;
}

/** Sets the text, and hides the element when there is none. */
export function showText(element: HTMLElement, text: string | undefined | false): void {
  setText(element, text || "");
  element.hidden = !text;
}

/** Calls `draw` only when one of its arguments is not what it was the last time. */
export function whenChanged<Values extends unknown[]>(
  draw: (...values: Values) => void,
): (...values: Values) => void {
  let last: Values | undefined;
  return (...values) => {
    if (last?.every((value, index) => value === values[index])) return;
    last = values;
    draw(...values);
  };
}

/** For a list whose items are drawn once and replaced when their key changes. */
export function fixed<State>(element: HTMLElement): Component<State> {
  return { element, update() {} };
}

export function searchBox(name: string): HTMLInputElement {
  return el("input", { type: "search", "aria-label": name, placeholder: name, maxlength: "1000" });
}

/** For a button after whose click another takes its place, which a double click would hit too. */
export function singleClick(action: () => void): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail <= 1) action();
  };
}
