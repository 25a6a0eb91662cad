// The shell's and the script's own sentences, which the shell embeds from the catalogs (internal/message).

import { element } from "./dom";

const catalogs: Record<string, Record<string, string>> = JSON.parse(element("words").textContent);

/** The tag of the language on screen. */
export const language = (): string => document.documentElement.lang;

/** message.TagMatch: the answers of x/text's matcher. */
type TagMatch = { language: string; rank: number; settles: boolean; tags: string };

const tagMatches: TagMatch[] = JSON.parse(element("tag-matches").textContent);

/** Looks up "zh-Hans-HK", then "zh-Hans-*", then "zh-*". */
function matchOf(tag: string): TagMatch | undefined {
  const found = tagMatches.find(({ tags }) => tags.toLowerCase().split(" ").includes(tag.toLowerCase()));
  const wider = tag.replace(/-[^-*]+(-\*)?$/, "-*");
  return found ?? (wider === tag ? undefined : matchOf(wider));
}

/** The catalog that suits the browser's languages best. */
export function preferredLanguage(): string {
  const bases = navigator.languages.map((tag) => tag.split("-")[0]);
  let best = { language: "en", rank: 0 };
  for (const [i, match] of navigator.languages.map(matchOf).entries()) {
    if (match && match.rank > best.rank) best = match;
    if (match?.settles && bases.lastIndexOf(bases[i]) === i) break;
  }
  return best.language;
}

export const otherLanguage = (): string => Object.keys(catalogs).find((tag) => tag !== language()) ?? "en";

/** Fills in the blanks {1}, {2} and so on. */
export function say(key: `script.${string}`, ...values: (string | number)[]): string {
  return fill(key, values);
}

function fill(key = "", values: (string | number | undefined)[] = []): string {
  return (catalogs[language()]?.[key] ?? key).replace(/\{(\d)\}/g, (_, n: string) => String(values[Number(n) - 1]));
}

/** Words the shell again. The engine does that for the results. */
export function setLanguage(tag: string): void {
  if (tag === language()) return;
  document.documentElement.lang = tag;
  for (const node of document.querySelectorAll<HTMLElement>("[data-label]")) node.ariaLabel = fill(node.dataset.label);
  for (const node of document.querySelectorAll<HTMLElement>("[data-words]")) {
    const parts = fill(node.dataset.words, [node.dataset.value]).split("`");
    const code = (textContent: string) => Object.assign(document.createElement("code"), { textContent });
    node.replaceChildren(...parts.map((part, i) => (i % 2 ? code(part) : part)));
  }
}
