// Connects the page's events to the session.

import { exampleFiles } from "./assets";
import { element, on, onAction } from "./dom";
import { fromFiles, fromText, fromTransfer } from "./intake";
import { Session } from "./session";
import { bundledFiles, connectShare } from "./share";
import { copy, showGroups, showResults } from "./view";
import { say } from "./words";

const session = new Session();

// Sharing, and opening as a bundle.

connectShare(session);
const bundled = bundledFiles();
if (bundled.length > 0) session.change(fromFiles(bundled), []);
else session.engine.call("warmUp", { added: fromFiles(exampleFiles()), removed: [], choices: "{}" });

// Adding files.

onAction("pick-files", () => element("file-picker").click());
onAction("pick-folder", () => element("folder-picker").click());
onAction("example", () => session.change(fromFiles(exampleFiles()), []));

on("change", "input[type=file]", (picker: HTMLInputElement) => {
  const drops = fromFiles(picker.files ?? []);
  picker.value = ""; // or picking the same file again would not be a change
  session.gather(() => drops);
});

function receive(event: Event, transfer: DataTransfer | null): void {
  event.preventDefault();
  if (transfer) session.gather((signal) => fromTransfer(transfer, signal));
}

const showTarget = (dragging: boolean) => document.body.classList.toggle("dragging", dragging);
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

// Typed text, and pastes from a phone's keyboard, which fire no paste event.
const typedName = say("script.typed");
let typingPause = 0;
on("input", "[data-paste]", (box: HTMLTextAreaElement) => {
  clearTimeout(typingPause);
  typingPause = setTimeout(() => {
    session.change(box.value.trim() ? [fromText(typedName, box.value)] : [], [typedName]);
  }, 600);
});

// Managing them.

onAction("remove", (button) => session.change([], [button.value]));
onAction("clear", () => {
  element<HTMLTextAreaElement>("paste").value = "";
  session.clear();
});
onAction("cancel", () => session.cancel());
onAction("retry", () => session.retry());
onAction("dismiss", () => session.dismiss());

on("submit", "form[data-choice]", (form: HTMLFormElement, event) => {
  event.preventDefault();
  const value = new FormData(form).get("value") ?? "";
  session.choose(form.dataset.choice ?? "", form.dataset.library ?? "", String(value));
});

addEventListener("beforeunload", (event) => session.isEmpty || event.preventDefault());

// Reading the results.

const select = (crash: string) => session.engine.call("select", { crash: Number(crash) }).then(showResults);
onAction("select", (button) => select(button.value));
on("change", "#occurrence", (list: HTMLSelectElement) => select(list.value));
on("input", "#search", (box: HTMLInputElement) => session.engine.call("search", { query: box.value }).then(showGroups));

onAction("copy", (button) => copy(button, button.previousElementSibling?.textContent ?? ""));
onAction("copy-crash", async (button) => copy(button, await session.engine.call("crashText", {})));
onAction("reveal", (button) => {
  const target = element(button.value);
  for (let fold = target.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
  target.querySelector("summary")?.focus();
});

onAction("about", () => element<HTMLDialogElement>("about").showModal());
onAction("close", (button) => button.closest("dialog")?.close());
element("download").hidden = location.protocol === "file:";
