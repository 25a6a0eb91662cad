// The examples (examples.go). One takes the place of another, and never of the user's own files.

import { exampleFiles } from "./assets";
import { element, onAction } from "./dom";
import { fromGzipBase64 } from "./encoding";
import type { Drop } from "./protocol";
import type { Session } from "./session";

/** With no name, those of the first example. The files of a folder make one drop. */
export async function exampleDrops(example = exampleFiles()[0]?.example): Promise<Omit<Drop, "listed">[]> {
  const files = exampleFiles().filter((file) => file.example === example);
  const drops: Drop[] = [];
  for (const { name, content } of files) {
    const top = name.replace(/\/.*/, "");
    if (drops.at(-1)?.name !== top) drops.push({ name: top, files: [] });
    drops.at(-1)?.files.push({ name, blob: new Blob([await fromGzipBase64(content)]) });
  }
  return drops;
}

export function connectExamples(session: Session): void {
  let chosen = "";
  let drops: Drop[] = [];
  const held = () => drops.filter((drop) => session.holds(drop));

  function open({ value }: HTMLButtonElement): void {
    chosen = value;
    session.job(async () => {
      const fresh = await exampleDrops(value);
      if (chosen !== value) return;
      const earlier = held().map(({ name }) => name);
      drops = fresh;
      session.change(drops, earlier);
    });
  }
  onAction("example", open);
  onAction("other-example", open);

  session.onResults.push(() => {
    element("examples").hidden = held().length === 0;
    for (const button of element("examples").querySelectorAll("button")) {
      button.ariaCurrent = String(button.value === chosen);
    }
  });
}
