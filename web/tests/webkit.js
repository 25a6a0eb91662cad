// Drives the built page in WebKitGTK, Safari's engine, which Puppeteer cannot. It speaks W3C WebDriver.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, before } from "node:test";
import { setTimeout } from "node:timers/promises";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  server.close();
  return port;
}

/** Returns the first result of attempt that is truthy, within a minute. */
async function eventually(what, attempt) {
  for (let tries = 0; tries < 600; tries++) {
    const result = await attempt();
    if (result) return result;
    await setTimeout(100);
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Returns one window of WebKit for the enclosing suite. */
export function sharedWebKit() {
  let driver;
  let base;

  async function send(method, path, body) {
    const response = await fetch(base + path, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.message || value.error}`);
    return value;
  }

  before(async () => {
    const port = await freePort();
    // It has a process group of its own, so that the X server and the browser end with it.
    driver = spawn("xvfb-run", ["-a", "WebKitWebDriver", `--port=${port}`], { detached: true, stdio: "ignore" });
    await once(driver, "spawn");
    base = `http://127.0.0.1:${port}`;
    await eventually("WebKitWebDriver", () => send("GET", "/status").catch(() => false));
    base += `/session/${(await send("POST", "/session", { capabilities: {} })).sessionId}`;
  });
  after(async () => {
    await send("DELETE", "").catch(() => {});
    process.kill(-driver.pid);
  });

  const evaluate = (run, ...args) => send("POST", "/execute/sync", { script: `return (${run})(...arguments)`, args });
  const waitFor = (selector) =>
    eventually(selector, () => evaluate((selector) => !!document.querySelector(selector), selector));
  const find = async (value) =>
    `/element/${Object.values(await send("POST", "/element", { using: "css selector", value }))[0]}`;

  return {
    evaluate,
    waitFor,
    /** Puppeteer's, so that the helpers of browser.js can read this window too. */
    $$eval: (selector, run) => evaluate(`(selector) => (${run})([...document.querySelectorAll(selector)])`, selector),
    click: async (selector) => send("POST", `${await find(selector)}/click`, {}),
    screenshot: async () => Buffer.from(await send("GET", "/screenshot"), "base64"),
    async open(url) {
      await send("POST", "/url", { url });
      await waitFor('main:is([data-state="empty"], [data-state="done"])');
    },
    async add(path) {
      const count = await evaluate(() => document.querySelectorAll("#files > li").length);
      await send("POST", `${await find("#file-picker")}/value`, { text: path });
      await waitFor(`main[data-state="done"] #files > li:nth-child(${count + 1})`);
    },
  };
}
