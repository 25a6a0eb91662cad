// What the shell (shell.templ) embeds in the page.

import { element } from "./dom";

const text = (id: string): string => element(id).textContent;

export const engineText = (): string => text("engine");

export function exampleFiles(): { example: string; name: string; content: string }[] {
  return Array.from(document.querySelectorAll<HTMLElement>("script[data-example]"), ({ dataset }) => ({
    example: dataset.example ?? "",
    name: dataset.name ?? "",
    content: dataset.content ?? "",
  }));
}

/** web.Assets as JSON, from which the engine makes a clean copy of this page. */
export function pageAssets(): string {
  return JSON.stringify({
    style: text("style"),
    script: text("script"),
    engine: engineText(),
    icon: element("icon").getAttribute("href"),
    licences: text("licences"),
    examples: exampleFiles(),
  });
}
