// What the user has added and chosen. The page keeps it, not the engine, so an
// engine can be ended and another started with nothing lost.

import { Engine } from "./engine";
import type { Choices, Drop } from "./protocol";
import { showNotice, showProgress, showResults, showState } from "./view";
import { say } from "./words";

export class Session {
  engine = this.startEngine();
  private readonly drops = new Map<string, Drop>();
  private readonly choices: Choices = {};
  /** Drops that the engine has not finished with. */
  private readonly unread = new Set<Drop>();
  private setAside: Drop[] = [];
  private work = new AbortController();
  private jobs = 0;
  private faults = 0;

  get isEmpty(): boolean {
    return this.drops.size === 0;
  }

  /** Adds drops that may take a while to gather, such as a folder's files. */
  gather(source: (signal: AbortSignal) => Drop[] | Promise<Drop[]>): void {
    this.job(async (signal) => {
      const drops = await source(signal);
      if (!signal.aborted && drops.length > 0) this.change(drops, []);
    });
  }

  /** Removes the named drops, then adds others. */
  change(drops: Drop[], removed: string[]): void {
    for (const name of removed) this.drops.delete(name);
    if (this.isEmpty) for (const kind of Object.keys(this.choices)) delete this.choices[kind];
    const added = drops.map((drop) => this.keep(drop));
    this.faults = 0;
    if (this.setAside.length === 0) showNotice("");
    this.update(added, removed);
  }

  clear(): void {
    this.change([], [...this.drops.keys()]);
  }

  /** Records a choice, or with an empty value forgets it. */
  choose(kind: string, library: string, value: string): void {
    const { [library]: _, ...others } = this.choices[kind] ?? {};
    this.choices[kind] = value ? { ...others, [library]: value } : others;
    this.change([], []);
  }

  cancel(): void {
    const aside = this.setUnreadAside();
    this.restart();
    showNotice(say("script.cancelled", aside), aside !== "");
  }

  retry(): void {
    this.change(this.setAside.splice(0), []);
  }

  dismiss(): void {
    this.setAside = [];
    showNotice("");
  }

  /** Two builds of a library share a name, so the second is put in a folder "(2)". */
  private keep(drop: Drop): Drop {
    let prefix = "";
    for (let n = 2; this.drops.has(prefix + drop.name); n++) prefix = `(${n})/`;
    const kept = { name: prefix + drop.name, files: drop.files.map((file) => ({ ...file, name: prefix + file.name })) };
    this.drops.set(kept.name, kept);
    this.unread.add(kept);
    return kept;
  }

  private update(added: Drop[], removed: string[]): void {
    this.job(async () => {
      showResults(await this.engine.call("update", { added, removed, choices: JSON.stringify(this.choices) }));
      for (const drop of added) this.unread.delete(drop);
    });
  }

  private async job(run: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = this.work;
    this.jobs++;
    showState("working");
    await run(signal).catch((error: Error) => showNotice(error.message));
    if (!signal.aborted && --this.jobs === 0) this.settle();
  }

  private settle(): void {
    if (this.faults > 1) showState("failed");
    else showState(this.isEmpty ? "empty" : "done");
  }

  private startEngine(): Engine {
    return new Engine({
      ready: () => this.jobs === 0 && this.settle(),
      progress: showProgress,
      fault: (cause) => this.recover(cause),
    });
  }

  /** Tries the same files again, then without the newest ones, then gives up. */
  private recover(cause: string): void {
    this.faults++;
    if (this.faults > 2) {
      this.stop();
      showState("failed");
      showNotice(say("script.cannot-run", cause));
      return;
    }
    const aside = this.faults > 1 ? this.setUnreadAside() : "";
    this.restart();
    showNotice(say("script.restarted", cause, aside), aside !== "");
  }

  private setUnreadAside(): string {
    for (const drop of this.unread) if (this.drops.delete(drop.name)) this.setAside.push(drop);
    this.unread.clear();
    const names = this.setAside.map(({ name }) => name);
    if (names.length === 0) return "";
    const key = names.length > 3 ? "script.set-aside-more" : "script.set-aside";
    return say(key, names.slice(0, 3).join(", "), names.length - 3);
  }

  private stop(): void {
    this.engine.stop();
    this.work.abort();
    this.work = new AbortController();
    this.jobs = 0;
  }

  private restart(): void {
    this.stop();
    this.engine = this.startEngine();
    this.update([...this.drops.values()], []);
  }
}
