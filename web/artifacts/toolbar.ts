// Above an artifact: which one, which version, how it is shown, and what can be done with it.
import type { ArtifactVersion } from "../../src/protocol/artifacts.ts";
import { formatBytes, plural } from "../../src/protocol/text.ts";
import { el, setText, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { showArtifact } from "../shell/panel.ts";
import { ask } from "../widgets/dialog.ts";
import { menuButton, type MenuEntry } from "../widgets/menu.ts";
import { checkbox, picker, type Choice } from "../widgets/picker.ts";
import { calls } from "./calls.ts";
import { hasPreview, type Showing } from "./views.ts";

export interface Shelved extends Showing {
  /** Of all the session's artifacts, oldest first. */
  versions: readonly ArtifactVersion[];
}

export interface ToolbarActions {
  compareWith(version: number | undefined): void;
  showSource(isSource: boolean): void;
  onDeleted(): Promise<void>;
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function siblingsOf({ versions, shown }: Shelved): ArtifactVersion[] {
  return versions.filter(({ name }) => name === shown.name).reverse();
}

function choiceOf(prefix: string, { version }: ArtifactVersion): Choice {
  return { value: String(version), label: `${prefix} ${version}` };
}

function menuOf(shelved: Shelved, actions: ToolbarActions): MenuEntry[] {
  const { sessionId, shown } = shelved;
  function deleting(label: string, what: string, version?: number): MenuEntry {
    const warning = `${what} of "${shown.name}" will be gone for good. Your files stay as they are.`;
    async function onConfirm(): Promise<void> {
      await calls.delete(sessionId, shown.name, version);
      await actions.onDeleted();
    }
    const question = { heading: label, confirmLabel: "Delete", isDangerous: true, onConfirm };
    const run = (): unknown => ask({ ...question, content: [el("p", {}, warning)] });
    return { label, isDangerous: true, run };
  }
  const openTab = (): unknown => open(calls.url(sessionId, "page", shown), "_blank", "noopener");
  const { length } = siblingsOf(shelved);
  return [
    ...(shown.kind === "html" ? [{ label: "Open in a new tab", run: openTab }] : []),
    deleting("Delete this version", `Version ${shown.version}`, shown.version),
    ...(length > 1 ? [deleting("Delete all versions", `All ${plural(length, "version")}`)] : []),
  ];
}

export function toolbar(page: Page, actions: ToolbarActions): Component<Shelved> {
  let current: Shelved | undefined;
  const names = picker("Artifact", (picked) => {
    const latest = current?.versions.findLast(({ name }) => name === picked);
    showArtifact(page, latest && { name: picked, version: latest.version });
  });
  const numbers = picker("Version", (picked) =>
    showArtifact(page, current && { name: current.shown.name, version: Number(picked) }),
  );
  const others = picker("Compare with", (picked) =>
    actions.compareWith(Number(picked) || undefined),
  );
  const source = checkbox("Source", false, (isSource) => actions.showSource(isSource));
  const facts = el("span", { class: "meta facts" });
  const download = el("a", { class: "button", download: "" }, "Download");
  const menu = menuButton("Artifact actions", () => (current ? menuOf(current, actions) : []));
  const element = el(
    "div",
    { class: "artifact-tools" },
    el("div", { class: "toolbar" }, names.element, numbers.element, download, menu),
    el("div", { class: "toolbar" }, others.element, source.element, facts),
  );

  function update(shelved: Shelved): void {
    const { sessionId, versions, shown, other, isSource } = (current = shelved);
    const siblings = siblingsOf(shelved);
    const allNames = [...new Set(versions.map(({ name }) => name))];
    const rivals = siblings
      .filter((one) => one !== shown)
      .map((one) => choiceOf("Against version", one));
    names.update(
      allNames.map((name) => ({ value: name, label: name })),
      shown.name,
    );
    numbers.update(
      siblings.map((one) => choiceOf("Version", one)),
      String(shown.version),
    );
    others.update([{ value: "", label: "No comparison" }, ...rivals], String(other?.version ?? ""));
    others.element.hidden = rivals.length === 0;
    source.element.hidden = other ? shown.kind !== "svg" : !hasPreview(shown);
    source.input.checked = isSource;
    setText(facts, `${formatBytes(shown.bytes)} · ${TIME.format(shown.at)}`);
    download.href = calls.url(sessionId, "download", shown);
  }
  return { element, update };
}
