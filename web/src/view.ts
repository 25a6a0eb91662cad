// Puts the engine's HTML and the page's state in place.

import { element } from "./dom";
import type { Progress, Results, Selection } from "./protocol";
import { say } from "./words";

export type State = "loading" | "empty" | "working" | "done" | "failed";

const main = document.querySelector("main") as HTMLElement;
const results = element("results");

export function showState(state: State): void {
  main.dataset.state = state;
  const progress = element("progress");
  if (state !== "working" && progress.contains(document.activeElement)) main.focus({ preventScroll: true });
  progress.hidden = state !== "working";
  if (state === "working") return;
  showProgress({ text: say("script.reading"), done: 0, total: 0 });
  element("cancel").textContent = say("script.cancel");
}

/** Offers what is left to do if cancelled work does not end. */
export function showStopping(): void {
  element("cancel").textContent = say("script.force-stop");
}

export function showProgress({ text, done, total }: Progress): void {
  element("progress-text").textContent = text;
  const bar = element<HTMLProgressElement>("progress-bar");
  if (done > 0 && total > 0) bar.value = done / total;
  else bar.removeAttribute("value");
}

export function announce(text: string): void {
  element("announcer").textContent = text;
}

let wordNotice = (): string => "";

export function rewordNotice(): void {
  element("notice-text").textContent = wordNotice();
}

/** Shows a message about the page itself, in whatever language the page has. An empty one hides it. */
export function showNotice(word: () => string, canRetry = false): void {
  wordNotice = word;
  const text = word();
  element("notice").hidden = text === "";
  element("notice-text").textContent = text;
  element("retry").hidden = !canRetry;
  if (!text) return;
  announce(text);
  element("notice").scrollIntoView({ block: "nearest" });
}

export const openParts = (): string[] => Array.from(results.querySelectorAll("details[id][open]"), ({ id }) => id);

/** Gives a part that has been opened its content, if the engine held that back (render.Parts). */
export async function fillPart(part: HTMLDetailsElement, contentOf: (id: string) => Promise<string>): Promise<void> {
  const pending = part.open && part.querySelector(":scope > .pending");
  if (!pending) return;
  const html = await contentOf(part.id);
  if (pending.isConnected) pending.outerHTML = html;
}

/** Runs what replaces elements of the page, and keeps what the user had opened, focused and scrolled to. */
export function keepingPlace(replace: () => void): void {
  const focused = document.activeElement;
  const around: string[] = [];
  for (let at = focused?.closest("[id]"); at; at = at.parentElement?.closest("[id]")) around.push(at.id);
  const opened = openParts();
  const lists = Array.from(document.querySelectorAll("#groups, #files, #share-options"), ({ id, scrollTop }) => ({
    id,
    scrollTop,
  }));

  replace();

  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const { id, scrollTop } of lists) document.getElementById(id)?.scrollTo(0, scrollTop);
  if (!focused || focused === document.body || focused.getClientRects().length > 0) return;
  // The focus goes to the same control, or else to the first one in the nearest part that is still there.
  const nearest = around.map((id) => document.getElementById(id)).find((found) => found?.getClientRects().length);
  const controls = "summary, button, input, select";
  const control = nearest?.matches(controls) ? nearest : nearest?.querySelector<HTMLElement>(controls);
  (control && nearest !== results ? control : main).focus({ preventScroll: true });
}

export function showResults({ html, summary, shareable, hasNewProblems }: Results): void {
  keepingPlace(() => {
    results.innerHTML = html;
  });
  if (hasNewProblems && document.activeElement !== element("paste")) {
    results.querySelector(".problems")?.scrollIntoView({ block: "nearest" });
  }
  element<HTMLButtonElement>("share").disabled = !shareable;
  announce(summary);
}

export function showSelection(selection: Selection | null): void {
  if (!selection) return;
  keepingPlace(() => {
    element("groups").innerHTML = selection.groups;
    element("crash").innerHTML = selection.crash;
  });
  announce(selection.summary);
}

export async function copy(button: HTMLElement, text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    showNotice(() => say("script.not-copied"));
    return;
  }
  announce(say("script.copied"));
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}
