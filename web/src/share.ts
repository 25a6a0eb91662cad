// The Share dialog. The engine renders it and makes the exports (internal/page).

import { pageAssets } from "./assets";
import { element, on, onAction } from "./dom";
import type { ShareInput } from "./protocol";
import type { Session } from "./session";
import { copy, keepingPlace, showNotice } from "./view";
import { say } from "./words";

export function connectShare(session: Session): void {
  const dialog = element<HTMLDialogElement>("share-dialog");
  /** The very bytes that the preview describes. */
  let file: File | undefined;
  /** Packing a large library can take minutes, so a preview that is no longer wanted is cancelled. */
  let latest = new AbortController();

  function fail({ message }: Error): void {
    dialog.close();
    showNotice(() => say("script.not-shared", message));
  }

  function dropPreview(): AbortSignal {
    latest.abort();
    latest = new AbortController();
    file = undefined;
    return latest.signal;
  }

  async function refresh({ changed, whole = false }: { changed?: ShareInput; whole?: boolean }): Promise<void> {
    const signal = dropPreview();
    const section = element("share-preview");
    section.ariaBusy = "true";
    const inputs = await session.engine.call("shareOptions", { changed });
    if (signal.aborted) return;
    const isFirst = !element("share-inputs").hasChildNodes();
    keepingPlace(() => {
      element("share-inputs").innerHTML = inputs;
    });
    if (isFirst) dialog.querySelector<HTMLElement>("[name=format]:checked")?.focus();

    const { html, summary, name, content } = await session.engine.call("previewShare", { whole }, signal);
    if (signal.aborted) return;
    if (name && content) file = new File(content, name, { type: "application/octet-stream" });
    keepingPlace(() => {
      section.innerHTML = html;
    });
    section.ariaBusy = "false";
    element("share-status").textContent = summary;
    if (whole) element("share-text").focus();
  }

  async function open(): Promise<void> {
    dialog.innerHTML = await session.engine.call("openShare", { assets: pageAssets() });
    dialog.showModal();
    await refresh({});
  }

  function save(): void {
    if (!file) return;
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: file.name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    element("share-status").textContent = say("script.saved", file.name);
  }

  onAction("share", () => open().catch(fail));
  onAction("share-whole", () => refresh({ whole: true }).catch(fail));
  onAction("share-save", save);
  onAction("share-copy", async (button) => file && copy(button, await file.text()));
  on("change", "#share-form input", ({ name, value, checked }: HTMLInputElement) =>
    refresh({ changed: { name, value, checked } }).catch(fail),
  );
  on("submit", "#share-form", (_, event) => event.preventDefault());
  session.onResults.push(() => dialog.open && refresh({}).catch(fail));

  dialog.addEventListener("close", () => {
    dropPreview();
    dialog.replaceChildren();
  });
}

export const hasBundledSymbols = (): boolean => document.querySelector('meta[name="epitaph-symbols"]') !== null;

/** What a bundle carries in its head (internal/export), as a file that is read like any other export. */
export function bundledFiles(): File[] {
  const parts = Array.from(document.querySelectorAll('meta[name^="epitaph-"]'), ({ outerHTML }) => outerHTML);
  return parts.length > 0
    ? [new File(['<head><meta name="epitaph">', ...parts, "</head>"], say("script.this-bundle"))]
    : [];
}
