// What the user has added. The page keeps it too, so that an engine which faults can be replaced with nothing lost.

import { Engine } from "./engine";
import type { Drop, Results } from "./protocol";
import { openParts, rewordNotice, showNotice, showProgress, showResults, showState, showStopping } from "./view";
import { language, say } from "./words";

const forEngine = ({ name, files, listed }: Drop) => ({
  name,
  files,
  listed: listed?.map((file) => file.name).join("\0"),
});

export class Session {
  engine = this.startEngine();
  /** Called after new results are shown. */
  readonly onResults: (() => void)[] = [];
  /** A drop that "Remove all" leaves: the symbols that this page came with. */
  builtIn: Drop | undefined;

  private readonly drops = new Map<string, Drop>();
  private choices: string | undefined;
  /** Drops that the engine has not finished with. */
  private readonly unread = new Set<Drop>();
  private setAside: Drop[] = [];
  /** The jobs that are under way, each with what cancels it. */
  private readonly jobs = new Set<AbortController>();
  private faults = 0;
  private readonly warming = new AbortController();
  /** The engine for which folders are being read. */
  private readingFor: Engine | undefined;

  /** Whether leaving the page would lose anything. */
  get hasWork(): boolean {
    return this.added.length > 0;
  }

  /** Has the engine run on these files in private, until the user gives any. */
  warmUp(added: Omit<Drop, "listed">[]): void {
    this.engine.call("warmUp", { added, removed: [], open: [] }, this.warming.signal);
  }

  /** Adds drops that may take a while to gather, such as a folder's files. */
  gather(source: (signal: AbortSignal) => Drop[] | Promise<Drop[]>): void {
    this.job(async (signal) => {
      const drops = await source(signal);
      if (signal.aborted) this.tellCancelled();
      else if (drops.length > 0) this.change(drops, []);
    });
  }

  /** Removes the named drops, then adds those that are not here already. */
  change(drops: Drop[], removed: string[]): void {
    this.warming.abort();
    for (const name of removed) this.drops.delete(name);
    const added = drops.filter((drop) => !this.holds(drop));
    for (const drop of added) this.keep(drop);
    this.faults = 0;
    if (this.setAside.length === 0) showNotice(() => "");
    this.update(added, removed);
  }

  holds(drop: Drop): boolean {
    return this.drops.get(drop.name) === drop;
  }

  clear(): void {
    this.setAside = [];
    const names = this.added.map(({ name }) => name);
    this.change([], names);
  }

  /** Records a choice for a library of the crash on screen, or with an empty value undoes it. */
  choose(kind: string, library: string, value: string): void {
    this.job(async () => this.show(await this.engine.call("choose", { kind, library, value, open: openParts() })));
  }

  /** Asks the jobs to stop. Asked again while they go on, it ends the engine, which has to read everything anew. */
  cancel(): void {
    const running = [...this.jobs].filter(({ signal }) => !signal.aborted);
    for (const job of running) job.abort();
    showStopping();
    if (running.length > 0) return;
    this.putAside([...this.unread]);
    this.restart();
    this.tellCancelled();
  }

  /** Shows the results in the language that the page has now. */
  reword(): void {
    rewordNotice();
    this.job(async () => {
      const results = await this.engine.call("language", { language: language(), open: openParts() });
      if (results) this.show(results);
    });
  }

  retry(): void {
    this.change(this.setAside.splice(0), []);
  }

  dismiss(): void {
    this.setAside = [];
    showNotice(() => "");
  }

  private get added(): Drop[] {
    return [...this.drops.values()].filter((drop) => drop !== this.builtIn);
  }

  /** Two builds of a library share a name, so the second is put in a folder "(2)". */
  private keep(drop: Drop): void {
    let prefix = "";
    for (let n = 2; this.drops.has(prefix + drop.name); n++) prefix = `(${n})/`;
    for (const named of [drop, ...drop.files, ...(drop.listed ?? [])]) named.name = prefix + named.name;
    this.drops.set(drop.name, drop);
    this.unread.add(drop);
  }

  private update(added: Drop[], removed: string[], choices?: string): void {
    this.job(async (signal) => {
      const update = { added: added.map(forEngine), removed, choices, open: openParts() };
      const results = await this.engine.call("update", update, signal);
      for (const drop of added) if (!drop.listed) this.unread.delete(drop);
      this.show(results);
      if (signal.aborted && this.hasUnreadFolder) this.tellPaused();
      else this.readFolders();
      if (results.unread.length === 0) return;
      const cut = new Set(results.unread);
      this.putAside(added.filter(({ name }) => cut.has(name)));
      this.tellCancelled();
    });
  }

  private get hasUnreadFolder(): boolean {
    return [...this.unread].some((drop) => drop.listed && this.holds(drop));
  }

  /** Opens the files of large folders as the engine asks for them. Other calls get in between the turns. */
  private readFolders(): void {
    const { engine } = this;
    if (!this.hasUnreadFolder || this.readingFor === engine) return;
    this.readingFor = engine;
    this.job(async (signal) => {
      try {
        await this.takeTurns(engine, signal);
      } finally {
        if (this.readingFor === engine) this.readingFor = undefined;
      }
      if (!signal.aborted) return;
      this.show(await engine.call("update", { added: [], removed: [], open: openParts() }));
      this.tellPaused();
    });
  }

  private async takeTurns(engine: Engine, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const given = [...this.unread];
      const turn = await engine.call("nextTurn", {});
      if (!turn) {
        for (const drop of given) if (drop.listed) this.unread.delete(drop);
        return;
      }
      const listed = this.drops.get(turn.folder)?.listed ?? [];
      const files = await Promise.all(turn.indexes.map((index) => listed[index]?.open() ?? { name: "", problem: "" }));
      const results = await engine.call("takeTurn", { ...turn, files, open: openParts() }, signal);
      if (results) this.show(results);
    }
  }

  private tellPaused(): void {
    showNotice(() => say("script.paused"), true);
  }

  private show(results: Results): void {
    this.choices = results.choices;
    showResults(results);
    for (const listener of this.onResults) listener();
  }

  /** Keeps the page in the state "working" until `run` has ended. */
  async job(run: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const job = new AbortController();
    this.jobs.add(job);
    showState("working");
    await run(job.signal).catch((error: Error) => showNotice(() => error.message));
    if (this.jobs.delete(job)) this.settle();
  }

  private settle(): void {
    if (this.jobs.size > 0) return;
    if (this.faults > 1) showState("failed");
    else showState(this.drops.size === 0 ? "empty" : "done");
  }

  private startEngine(): Engine {
    const engine = new Engine({
      ready: () => this.settle(),
      progress: showProgress,
      fault: (cause) => this.recover(cause),
    });
    engine.call("language", { language: language(), open: [] });
    return engine;
  }

  /** Tries the same files again, then without the newest ones, then gives up. */
  private recover(cause: string): void {
    // The same files would only fill the memory again.
    const lacksMemory = cause.includes("out of memory") && this.unread.size > 0;
    this.faults = Math.max(this.faults + 1, lacksMemory ? 2 : 0);
    if (this.faults > 2) {
      this.stop();
      showState("failed");
      showNotice(() => say("script.cannot-run", cause));
      return;
    }
    if (this.faults > 1) this.putAside([...this.unread]);
    this.restart();
    showNotice(
      () => say(lacksMemory ? "script.out-of-memory" : "script.restarted", cause, this.asideSentence),
      this.setAside.length > 0,
    );
  }

  private putAside(drops: Drop[]): void {
    for (const drop of drops) {
      this.unread.delete(drop);
      if (this.holds(drop) && this.drops.delete(drop.name)) this.setAside.push(drop);
    }
  }

  private tellCancelled(): void {
    showNotice(() => say("script.cancelled", this.asideSentence), this.setAside.length > 0);
  }

  private get asideSentence(): string {
    const names = this.setAside.map(({ name }) => name);
    if (names.length === 0) return "";
    const key = names.length > 3 ? "script.set-aside-more" : "script.set-aside";
    return say(key, names.slice(0, 3).join(", "), names.length - 3);
  }

  private stop(): void {
    this.engine.stop();
    for (const job of this.jobs) job.abort();
    this.jobs.clear();
  }

  private restart(): void {
    this.stop();
    this.engine = this.startEngine();
    this.update([...this.drops.values()], [], this.choices);
  }
}
