// The examples (examples.go). One takes the place of another, and never of the user's own files.

import { exampleFiles } from "./assets";
import { element, onAction } from "./dom";
import { fromGzipBase64 } from "./encoding";
import { fromFiles } from "./intake";
import type { Drop } from "./protocol";
import type { Session } from "./session";

/** With no name, those of the first example. */
export async function exampleDrops(example = exampleFiles()[0]?.example): Promise<Drop[]> {
  const files = exampleFiles().filter((file) => file.example === example);
  const unpacked = files.map(async ({ name, content }) => new File([await fromGzipBase64(content)], name));
  return fromFiles(await Promise.all(unpacked));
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
