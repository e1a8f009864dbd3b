import { dialogHead, openDialog } from "../widgets/dialog.ts";
import { askToDiscard, type FileTab } from "./file-tab.ts";

/** It asks before unsaved text is lost, and saves the file in view on Ctrl+S. */
export function openFilesDialog(
  name: string,
  files: readonly FileTab[],
  content: HTMLElement[],
): HTMLDialogElement {
  const hasChanges = (): boolean => files.some((file) => file.isChanged);
  const leave = (): void => (hasChanges() ? askToDiscard(() => dialog.close()) : dialog.close());
  const dialog = openDialog(name, "settings", dialogHead(name, leave), ...content);
  const closed = new AbortController();
  const { signal } = closed;

  dialog.addEventListener("close", () => closed.abort());
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    leave();
  });
  addEventListener("beforeunload", (event) => hasChanges() && event.preventDefault(), { signal });
  addEventListener(
    "keydown",
    (event) => {
      const isOnTop = [...document.querySelectorAll("dialog")].at(-1) === dialog;
      const saves = event.key.toLowerCase() === "s" && (event.ctrlKey || event.metaKey);
      // A browser lets "cancel" be refused only once in a row, so Esc is taken here.
      if (!isOnTop || !(saves || event.key === "Escape")) return;
      event.preventDefault();
      if (saves) void files.find(({ element }) => !element.closest("[hidden]"))?.save();
      else leave();
    },
    { signal },
  );
  for (const file of files) void file.load();
  return dialog;
}
