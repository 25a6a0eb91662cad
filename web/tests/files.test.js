// Getting files in and out of the page.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import {
  add,
  assertAccessible,
  drop,
  example,
  offlineCopy,
  openPage,
  paste,
  root,
  scratch,
  serve,
  settled,
  sharedBrowser,
  shownPlaces,
  textOf,
  texts,
} from "./browser.js";
import { compile, crashIn, expectedPlaces, run, tombstone, write } from "./fixtures.js";

const browser = sharedBrowser("chromium");
// Its debug data lies beyond what is read to identify a file.
const { library, addresses, log, places } = crashIn(compile("-Wl,-z,max-page-size=0x100000,-z,separate-code"));

async function click(page, selector) {
  await page.$eval(selector, (element) => element.click());
  return settled(page);
}

test("the example gives llvm-symbolizer's lines with the network off", async (t) => {
  const page = await openPage(t, browser());
  await page.setOfflineMode(true);
  assert.equal(await click(page, '[data-action="example"]'), "done");
  const pcs = readFileSync(example[0], "utf8").matchAll(/pc (\w+) .*libatlas/g);
  const expected = expectedPlaces(
    example[1],
    Array.from(pcs, ([, pc]) => Number.parseInt(pc, 16)),
  );
  assert.deepEqual((await shownPlaces(page)).slice(0, expected.length), expected);
  assert.match(await textOf(page, ".crash-head h2"), /SIGSEGV Null pointer dereference/);
});

test("a pasted log meets a library that came first, and removing it takes the lines away", async (t) => {
  const page = await openPage(t, browser());
  await add(page, library);
  assert.match(await textOf(page), /No crash yet/);
  await paste(page, readFileSync(log, "utf8"));
  assert.deepEqual(await shownPlaces(page), places);
  await click(page, '[aria-label="Remove libatlas.so"]');
  assert.deepEqual((await shownPlaces(page)).flat(), []);
  assert.equal(await click(page, '[data-action="clear"]'), "empty");
});

test("a dropped folder is read to any depth, also when it links to itself", async (t) => {
  const folder = join(scratch(), "build");
  mkdirSync(join(folder, "obj/arm64-v8a"), { recursive: true });
  for (let n = 0; n < 150; n++) write(`a${n}.d`, "a.o: a.c\n", join(folder, "obj/arm64-v8a"));
  copyFileSync(library, join(folder, "obj/arm64-v8a/libatlas.so"));
  copyFileSync(log, join(folder, "tombstone_03"));
  symlinkSync(".", join(folder, "loop"));
  for (const url of [offlineCopy(), await serve(t)]) {
    const page = await openPage(t, browser(), { url });
    await drop(page, folder);
    assert.deepEqual(await shownPlaces(page), places, url);
    assert.equal(await page.$("#groups"), null);
  }
});

// A command that makes each form from libatlas.so, and the files to add.
const forms = {
  "zip -q9 symbols.zip libatlas.so": ["symbols.zip"],
  "tar czf symbols.tar.gz libatlas.so": ["symbols.tar.gz"],
  "tar cf a.tar libatlas.so && split -b 100000 a.tar part && gzip part?? && cat part??.gz > members.gz": ["members.gz"],
  "xz -k libatlas.so": ["libatlas.so.xz"],
  "llvm-objcopy-19 --compress-debug-sections=zstd libatlas.so packed": ["packed"],
  "aarch64-linux-gnu-objcopy --compress-debug-sections=zlib-gnu libatlas.so old.so": ["old.so"],
  "llvm-objcopy-19 --only-keep-debug libatlas.so a.dbg && llvm-strip-19 libatlas.so -o a.so": ["a.so", "a.dbg"],
  "llvm-objcopy-19 --compress-debug-sections=zlib libatlas.so z.so && zip -q z.zip z.so": ["z.zip"],
};

test("each form of a library gives the same lines", async (t) => {
  const page = await openPage(t, browser());
  for (const [command, names] of Object.entries(forms)) {
    run(dirname(library), "sh", "-c", command);
    await add(page, log, ...names.map((name) => join(dirname(library), name)));
    assert.deepEqual(await shownPlaces(page), places, command);
    await click(page, '[data-action="clear"]');
  }
  const split = crashIn(compile("-gsplit-dwarf", "-fno-split-dwarf-inlining"));
  await add(page, split.log, split.library, join(dirname(split.library), "tiles.dwo"));
  assert.deepEqual(await shownPlaces(page), split.places, "split DWARF");
  await click(page, '[aria-label="Remove tiles.dwo"]');
  run(dirname(split.library), "llvm-dwp-19", "tiles.dwo", "-o", "package");
  await add(page, join(dirname(split.library), "package"));
  assert.deepEqual(await shownPlaces(page), split.places, "a package");
});

test("bad files are named, and the others still work", async (t) => {
  const bad = [
    write("empty.txt", ""),
    write("shot.png", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex")),
    write("libcut.so", readFileSync(library).subarray(0, 40)),
    write("notes.txt", "It crashed again this morning.\n"),
  ];
  const page = await openPage(t, browser());
  await add(page, ...bad, library, log);
  const problems = await texts(page, ".problems p");
  assert.deepEqual(
    problems.map((problem) => problem.match(/^\w+\.\w+/)?.[0]),
    ["empty.txt", "shot.png", "libcut.so", "notes.txt"],
  );
  assert.deepEqual(await shownPlaces(page), places);
});

test("a file that vanishes after it was added gets a message", async (t) => {
  const folder = join(scratch(), "symbols");
  mkdirSync(folder);
  copyFileSync(library, join(folder, "libatlas.so"));
  const page = await openPage(t, browser());
  await drop(page, folder);
  rmSync(folder, { recursive: true });
  await add(page, log);
  assert.match(await textOf(page), /changed or vanished/);
});

test("a load address typed on the page resolves absolute addresses", async (t) => {
  const pc = (0x7f3a41c00000 + addresses[0]).toString(16).padStart(16, "0");
  const page = await openPage(t, browser());
  await add(page, write("gdb.txt", `#0  0x${pc} in ?? () from /opt/libatlas.so\n`));
  await click(page, '[data-action="reveal"]');
  await page.type('[data-choice="bases"] input', "0x7f3a41c00000\n");
  await settled(page);
  await add(page, library);
  assert.deepEqual(await shownPlaces(page), places.slice(0, 1));
  await click(page, '[aria-label="Remove gdb.txt"]');
  assert.equal(await page.$(".problems"), null);
});

test("markup and Chinese in a log or a file name are shown as text", async (t) => {
  const markup = '<img src="http://127.0.0.1/x" onerror="alert(1)">';
  const text = tombstone({ addresses, module: "地图<i>.so", thread: "渲染<b>", message: markup });
  const page = await openPage(t, browser());
  await add(page, write("崩溃<img src=x>.txt", text));
  assert.equal(await page.$("main :is(img, i, b)"), null);
  const shown = await textOf(page);
  for (const part of [markup, "地图<i>.so", "渲染<b>", "崩溃<img src=x>.txt"]) assert.ok(shown.includes(part), part);
});

test("an Ascend fault shows its cores together, each with both pcs", async (t) => {
  const page = await openPage(t, browser());
  await add(page, join(root, "internal/input/logs/testdata/ascend/vllm-prefixed-stderr.txt"));
  assert.match(await textOf(page, ".frame .function"), /^demo_cache_write_200000000\+0x31c missing$/);
  const cores = await texts(page, ".core");
  assert.equal(cores.length, 2);
  assert.match(cores[0], /vector core 17.*unit MTE.*offset 0x2b0.*offset 0x31c/);
  assert.match(cores[1], /vector core 18.*unit MTE.*offset 0x5a4.*offset 0x31c/);
  await assertAccessible(page);
});
