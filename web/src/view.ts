// Puts the engine's HTML and the page's state in place.

import { element } from "./dom";
import type { Progress, Rendering } from "./protocol";
import { say } from "./words";

export type State = "loading" | "empty" | "working" | "done" | "failed";

const main = document.querySelector("main") as HTMLElement;
const results = element("results");

export function showState(state: State): void {
  main.dataset.state = state;
  const progress = element("progress");
  if (state !== "working" && progress.contains(document.activeElement)) main.focus({ preventScroll: true });
  progress.hidden = state !== "working";
  if (state !== "working") showProgress({ text: say("script.reading"), done: 0, total: 0 });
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

/** Shows a message about the page itself. An empty one hides it. */
export function showNotice(text: string, canRetry = false): void {
  element("notice").hidden = text === "";
  element("notice-text").textContent = text;
  element("retry").hidden = !canRetry;
  if (text) announce(text);
}

/** Replaces the results, and keeps what the user had opened, focused and scrolled to. */
export function showResults({ html, summary, shareable }: Rendering): void {
  const focused = document.activeElement;
  const opened = Array.from(results.querySelectorAll("details[id][open]"), ({ id }) => id);
  const scrolled = document.getElementById("groups")?.scrollTop ?? 0;
  results.innerHTML = html;
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  document.getElementById("groups")?.scrollTo(0, scrolled);
  if (focused instanceof HTMLElement && focused !== document.body && focused.getClientRects().length === 0) {
    (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
  }
  element<HTMLButtonElement>("share").disabled = !shareable;
  announce(summary);
}

export function showGroups({ html, summary }: Rendering): void {
  element("groups").innerHTML = html;
  announce(summary);
}

export async function copy(button: HTMLElement, text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    showNotice(say("script.not-copied"));
    return;
  }
  announce(say("script.copied"));
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}
