// The box for typed text, and for pastes from a phone's keyboard, which fire no paste event.
// It is read at each pause, and stays in place until the user is done with that log.

import { element, on, onAction } from "./dom";
import { fromText } from "./intake";
import type { Drop } from "./protocol";
import type { Session } from "./session";
import { say } from "./words";

const pause = 600;

export function connectTyping(session: Session): void {
  const section = element("typing");
  const box = element<HTMLTextAreaElement>("paste");
  /** The text in the box as it was last read. */
  let draft: Drop | undefined;
  let timer: number | undefined;

  function read(): void {
    clearTimeout(timer);
    timer = undefined;
    const replaced = draft && session.holds(draft) ? [draft.name] : [];
    draft = box.value.trim() ? fromText(say("script.typed"), box.value) : undefined;
    session.change(draft ? [draft] : [], replaced);
  }

  function close(): void {
    clearTimeout(timer);
    [box.value, draft, timer] = ["", undefined, undefined];
    section.classList.remove("in-use");
  }

  function finish(): void {
    if (timer) read();
    close();
  }

  on("input", "#paste", () => {
    section.classList.add("in-use");
    clearTimeout(timer);
    timer = setTimeout(read, pause);
  });
  onAction("type-another", () => {
    finish();
    section.classList.add("in-use");
    box.focus();
  });
  onAction("typed", () => {
    finish();
    element("results").closest("main")?.focus({ preventScroll: true });
  });
  onAction("clear", close);
  onAction("remove", (button) => button.value === draft?.name && close());

  // A paste is a log of its own, unless it adds to one that is being typed.
  box.addEventListener("paste", (event) => {
    if (box.value && !event.clipboardData?.files.length) event.stopPropagation();
    else if (!box.value) close();
  });
}
