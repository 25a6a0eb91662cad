// The Share dialog. The engine renders it and makes the exports (internal/page).

import { pageAssets } from "./assets";
import { element, on, onAction } from "./dom";
import type { Session } from "./session";
import { copy, showNotice } from "./view";
import { say } from "./words";

export function connectShare(session: Session): void {
  const dialog = element<HTMLDialogElement>("share-dialog");
  /** The very bytes that the preview describes. */
  let file: File | undefined;
  let latest = 0;

  function fail({ message }: Error): void {
    dialog.close();
    showNotice(say("script.not-shared", message));
  }

  async function preview(whole = false): Promise<void> {
    const request = ++latest;
    const section = element("share-preview");
    const form = new URLSearchParams(whole ? "whole" : "");
    for (const [name, value] of new FormData(element<HTMLFormElement>("share-form"))) form.append(name, String(value));
    file = undefined;
    section.ariaBusy = "true";
    const { preview, name, content } = await session.engine.call("previewShare", { form: form.toString() });
    if (request !== latest) return;
    if (name && content) file = new File([content], name, { type: "application/octet-stream" });
    section.innerHTML = preview.html;
    section.ariaBusy = "false";
    element("share-status").textContent = preview.summary;
    if (whole) element("share-text").focus();
  }

  async function open(): Promise<void> {
    dialog.innerHTML = (await session.engine.call("openShare", { assets: pageAssets() })).html;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("[name=format]:checked")?.focus();
    await preview();
  }

  function save(): void {
    if (!file) return;
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: file.name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    element("share-status").textContent = say("script.saved", file.name);
  }

  onAction("share", () => open().catch(fail));
  onAction("share-whole", () => preview(true).catch(fail));
  onAction("share-save", save);
  onAction("share-copy", async (button) => file && copy(button, await file.text()));
  on("change", "#share-form", () => preview().catch(fail));
  on("submit", "#share-form", (_, event) => event.preventDefault());

  dialog.addEventListener("close", () => {
    // Packing a large library can take minutes, and would hold up the page's other work.
    if (dialog.querySelector("[value=symbol-bundle]:checked") && dialog.querySelector("[aria-busy=true]"))
      session.cancel();
    latest++;
    file = undefined;
    dialog.replaceChildren();
  });
}

/** What a bundle carries in its head (internal/export), as a file that is read like any other export. */
export function bundledFiles(): File[] {
  const parts = Array.from(document.querySelectorAll('meta[name^="epitaph-"]'), ({ outerHTML }) => outerHTML);
  return parts.length > 0
    ? [new File(['<head><meta name="epitaph">', ...parts, "</head>"], say("script.this-bundle"))]
    : [];
}
