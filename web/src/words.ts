// The script's own sentences, which the shell embeds from the catalog (internal/message).

import { element } from "./dom";

/** Fills in the blanks {1}, {2} and so on. */
export function say(key: `script.${string}`, ...values: (string | number)[]): string {
  const templates: Record<string, string> = JSON.parse(element("words").textContent);
  return (templates[key] ?? key).replace(/\{(\d)\}/g, (_, n: string) => String(values[Number(n) - 1]));
}
