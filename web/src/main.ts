// Connects the page's events to the session.

import { element, on, onAction } from "./dom";
import { connectExamples, exampleDrops } from "./examples";
import { fromFiles, fromPicker, fromTransfer } from "./intake";
import { Session } from "./session";
import { bundledFiles, connectShare, hasBundledSymbols } from "./share";
import { connectTyping } from "./typing";
import { copy, fillPart, openParts, showSelection } from "./view";
import { otherLanguage, preferredLanguage, say, setLanguage } from "./words";

setLanguage(preferredLanguage());
const session = new Session();

// The second click of a double click lands on whatever has moved under the pointer, such as the next file's ×.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// Sharing, and opening as a bundle.

connectShare(session);
const bundled = fromFiles(bundledFiles());
if (hasBundledSymbols()) session.builtIn = bundled[0];
if (bundled.length > 0) session.change(bundled, []);
else exampleDrops().then((added) => session.warmUp(added));

// Adding files.

onAction("pick-files", () => element("file-picker").click());
onAction("pick-folder", () => element("folder-picker").click());

connectExamples(session);

on("change", "input[type=file]", (picker: HTMLInputElement) => {
  const drops = fromPicker([...(picker.files ?? [])]);
  picker.value = ""; // or picking the same file again would not be a change
  session.gather(() => drops);
});

function receive(event: Event, transfer: DataTransfer | null): void {
  event.preventDefault();
  if (transfer) session.gather((signal) => fromTransfer(transfer, signal));
}

function showTarget(dragging: boolean): void {
  document.body.dataset.dropText = say("script.drop-to-add");
  document.body.classList.toggle("dragging", dragging);
}

let draggingFromPage = false;
addEventListener("dragstart", () => (draggingFromPage = true));
addEventListener("dragend", () => (draggingFromPage = false));
addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
addEventListener("dragover", (event) => {
  if (draggingFromPage) return;
  event.preventDefault();
  showTarget(true);
});
addEventListener("drop", (event) => {
  showTarget(false);
  if (!draggingFromPage) receive(event, event.dataTransfer);
});

addEventListener("paste", (event) => {
  const inField = event.target instanceof HTMLInputElement && event.target.type !== "file";
  if (!inField || event.clipboardData?.files.length) receive(event, event.clipboardData);
});

connectTyping(session);

// Managing them.

onAction("remove", (button) => session.change([], [button.value]));
onAction("clear", () => session.clear());
onAction("cancel", () => session.cancel());
onAction("retry", () => session.retry());
onAction("dismiss", () => session.dismiss());

on("submit", "form[data-choice]", (form: HTMLFormElement, event) => {
  event.preventDefault();
  const value = new FormData(form).get("value") ?? "";
  session.choose(form.dataset.choice ?? "", form.dataset.library ?? "", String(value));
});

addEventListener("beforeunload", (event) => session.hasWork && event.preventDefault());

// Reading the results.

const select = (crash: string) =>
  session.engine.call("select", { crash: Number(crash), open: openParts() }).then(showSelection);
onAction("select", (button) => select(button.value));
on("change", "#occurrence", (list: HTMLSelectElement) => select(list.value));
on("input", "#search", (box: HTMLInputElement) =>
  session.engine.call("search", { query: box.value, open: openParts() }).then(showSelection),
);

// The event does not bubble.
element("results").addEventListener(
  "toggle",
  ({ target }) => fillPart(target as HTMLDetailsElement, (id) => session.engine.call("part", { id })),
  { capture: true },
);

onAction("copy", (button) => copy(button, button.previousElementSibling?.textContent ?? ""));
onAction("copy-crash", async (button) => copy(button, await session.engine.call("crashText", {})));
onAction("reveal", (button) => {
  const target = element(button.value);
  for (let fold = target.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
  target.querySelector("summary")?.focus({ preventScroll: true });
  target.scrollIntoView();
});

onAction("language", () => {
  setLanguage(otherLanguage());
  session.reword();
});

onAction("about", () => element<HTMLDialogElement>("about").showModal());
onAction("close", (button) => button.closest("dialog")?.close());
element("download").hidden = location.protocol === "file:";
