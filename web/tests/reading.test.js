// Many threads, on screen and on paper.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { add, example, openPage, root, scratch, sharedBrowser, textOf, texts } from "./browser.js";
import { run, tombstone, write } from "./fixtures.js";

const browser = sharedBrowser("chromium");

function withThreads(count, pid) {
  const threads = Array.from({ length: count }, (_, thread) => {
    const addresses = Array.from({ length: 30 }, (_, n) => 0x100000 + 0x1000 * thread + 16 * n);
    const frames = tombstone({ addresses }).split("backtrace:")[1];
    const heading = `pid: ${pid}, tid: ${pid + thread + 1}, name: w${thread}  >>> org.fernway.atlas <<<`;
    return `${"--- ".repeat(15)}---\n${heading}\nbacktrace:${frames}`;
  });
  return write(`tombstone_${pid}`, tombstone({ addresses: [0x1234, 0x5678], pid }) + threads.join(""));
}

test("a thread is rendered when it is opened, and a lock leads to its holder", async (t) => {
  const page = await openPage(t, browser());
  await add(page, withThreads(300, 1000));
  assert.ok((await page.$$eval("main *", (all) => all.length)) < 3000);
  await page.click(".more > details:has(.thread) > summary");
  await page.click(".thread:last-child > summary");
  await (await page.waitForSelector(".thread .frame:last-child summary")).click();
  await page.waitForSelector(".thread .frame-details");
  assert.match(await textOf(page, ".thread .frame-details"), /In the log\s?0x22b1d0/);

  const anr = `----- pid 11 at 2031-09-08 07:06:05 -----
"main" prio=5 tid=1 Blocked
  at org.fernway.Cart.pay(Cart.java:12)
  - waiting to lock <0x05ec0bad> (a org.fernway.Lock) held by thread 12
"saver" prio=5 tid=12 Native
  native: #00 pc 00012340  /data/app/libmine.so (mine::work()+8)
  - locked <0x05ec0bad> (a org.fernway.Lock)
`;
  await add(page, write("anr.txt", anr));
  await page.click('.stack > p [data-action="reveal"]');
  assert.match(await textOf(page, ".thread[open] > summary:focus"), /saver/);

  await add(page, ...example);
  for (const width of [1400, 800, 400]) {
    await page.setViewport({ width, height: 800 });
    const lines = await page.$$eval(".place, .whole", (places) =>
      places.map((place) => {
        const range = new Range();
        range.selectNodeContents(place);
        return range.getClientRects().length;
      }),
    );
    assert.ok(lines.length > 3 && lines.every((count) => count === 1), `at ${width} px: ${lines}`);
  }
});

test("on paper, other threads are a line each, and a group's later crashes have their stacks", async (t) => {
  const folder = scratch();
  const logs = [withThreads(80, 1000), withThreads(80, 2000)];
  run(folder, join(root, "bin/epitaph"), ...logs, "--format", "html", "-o", "report.html");
  const page = await browser().newPage();
  t.after(() => page.close());
  await page.goto(pathToFileURL(join(folder, "report.html")).href);
  assert.equal((await texts(page, ".later .thread .frame")).length, 0, "the threads repeat the first crash's");

  await page.emulateMediaType("print");
  assert.ok(await page.$eval(".later .frame", (frame) => frame.checkVisibility()));
  const pages = Buffer.from(await page.pdf())
    .toString("latin1")
    .match(/\/Type \/Page\b/g).length;
  assert.ok(pages <= 4, `it takes ${pages} pages`);
});
