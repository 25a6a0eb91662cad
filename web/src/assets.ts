// What the shell (shell.templ) embeds in the page.

import { element } from "./dom";

const text = (id: string): string => element(id).textContent;

const engineParts = document.getElementsByClassName("engine");

/** Gives the engine's parts, each as soon as the browser has parsed it, and then null. They follow this script. */
export function readEngine(take: (part: string | null) => void): void {
  let taken = 0;
  const watcher = new MutationObserver(takeParsed);
  function takeParsed(): void {
    const isParsing = document.readyState === "loading";
    while (taken < engineParts.length - Number(isParsing)) take(engineParts[taken++]?.textContent ?? "");
    if (isParsing) return;
    watcher.disconnect();
    take(null);
  }
  if (document.readyState === "loading") {
    watcher.observe(document.body, { childList: true });
    document.addEventListener("readystatechange", takeParsed, { once: true });
  } else takeParsed();
}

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
    engine: Array.from(engineParts, (part) => part.textContent).join("\n"),
    icon: element("icon").getAttribute("href"),
    licences: text("licences"),
    examples: exampleFiles(),
  });
}
