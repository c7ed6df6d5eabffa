import { join } from 'node:path';
import pLimit from 'p-limit';
import { nameUnder } from '../git/refs/resolve';
import { Pacer, type Pace } from '../system/pacer';
import { ANY_ENTRY, PathWatcher } from '../system/path-watcher';
import type { RemoteAnswer } from './history/verify';
import type { ScanOptions } from './look';
import type { Scan, Site } from './model';
import { canChangeCount, rescanPaths } from './rescan';
import { scanAtRisk } from './scan';

/** For the paths that a watcher named. Under endless edits this and the sweep stay below a tenth of a core. */
const EDIT_PACE: Pace = { settleMs: 100, minRestMs: 1500, restFactor: 20, quietMs: 300 };
/** For a change in `.git`, which can alter anything. */
const FULL_PACE: Pace = { settleMs: 100, minRestMs: 500, restFactor: 16, maxRestMs: 30_000, quietMs: 300 };
/** Some time after an edit, for the sizes of ignored folders and for whatever no watcher reported. */
const SWEEP_PACE: Pace = { settleMs: 60_000, minRestMs: 60_000, restFactor: 100, maxRestMs: 300_000 };
/** A push or a commit elsewhere than in these and the current branch's folders waits for a sweep or for focus. */
const MAX_REF_FOLDERS = 50;

/** Any ref can change what is at risk: a push moves only a remote-tracking one. */
function pathsToWatch({ path, git }: Site): string[] {
  if (!git) return [join(path, '.git', 'HEAD')];
  const { gitDir, commonDir } = git.repository;
  const branch = nameUnder('refs/heads/', git.headRef ?? undefined) ?? 'HEAD';
  const ownRefs = ['heads', ...git.remotes.map(({ name }) => `remotes/${name}`)].map(
    (folder) => `refs/${folder}/${branch}`,
  );
  const own = ['HEAD', 'index', 'FETCH_HEAD', 'reftable/tables.list'].map((name) => join(gitDir, name));
  const shared = [
    'packed-refs',
    'config',
    'info/exclude',
    'reftable/tables.list',
    'logs/refs/stash',
    `worktrees/${ANY_ENTRY}`,
  ];
  return [
    ...own,
    ...[...ownRefs, ...shared].map((name) => join(commonDir, name)),
    ...git.refFolders.slice(0, MAX_REF_FOLDERS).map((folder) => join(folder, ANY_ENTRY)),
  ];
}

/** Tells one state of the work from another. */
function workIn({ sites }: Scan): string {
  return JSON.stringify(
    sites.map(({ path, files, commits, stashes }) => [
      path,
      files.map((file) => file.state + file.path).sort(),
      [...commits, ...stashes].map(({ id }) => id),
    ]),
  );
}

/** Keeps a scan of some folders current. */
export class AtRiskMonitor {
  /** Undefined until the first scan has answered. */
  scan?: Scan;

  /** When the look that gave `scan` began, in milliseconds since 1970. */
  private lookedAt = 0;
  private edited = new Set<string>();
  /** Looks take turns, so that an older one never replaces a newer. */
  private readonly oneAtATime = pLimit(1);
  private unanswered = { edits: false, everything: true };
  private pokes = 0;
  private readonly answers = new Map<string, RemoteAnswer>();
  private readonly abort = new AbortController();
  private readonly edits = new Pacer(() => this.inTurn(() => this.lookAtEdits()), EDIT_PACE);
  private readonly fullScans = new Pacer(() => this.inTurn(() => this.lookAtAll()), FULL_PACE);
  private readonly sweeps = new Pacer(() => this.inTurn(() => this.lookAtAll()), SWEEP_PACE);
  private readonly watcher = new PathWatcher(() => this.poke());

  /** `onChange` is called after each look, and when one becomes due. `onEdit` is called for each sign of a change. */
  constructor(
    private readonly roots: readonly string[],
    private readonly options: () => ScanOptions,
    private readonly onChange: () => void,
    private readonly onEdit?: (canChangeCount: boolean) => void,
  ) {
    this.fullScans.request();
  }

  /** A change has been reported that the scan does not show yet. */
  get isPending(): boolean {
    return this.unanswered.edits || this.unanswered.everything;
  }

  /** Something changed at a real path in a work tree. */
  pathChanged(path: string): void {
    this.sweeps.request();
    const matters = !this.scan || canChangeCount(this.scan, path);
    this.onEdit?.(matters);
    if (!matters) return;
    this.edited.add(path);
    this.edits.request();
    this.expect('edits');
  }

  /** Anything may have changed. */
  poke(): void {
    this.pokes++;
    this.onEdit?.(true);
    this.fullScans.request();
    this.expect('everything');
  }

  /** The scan once it shows every change that has been reported, so that a safety copy needs none of its own. */
  async current(isAfresh: boolean): Promise<{ scan: Scan; lookedAt: number } | undefined> {
    if (isAfresh) this.fullScans.request();
    await this.edits.flush();
    await this.fullScans.flush();
    return this.scan && { scan: this.scan, lookedAt: this.lookedAt };
  }

  refresh(): Promise<void> {
    return this.fullScans.runNow();
  }

  /** Asks the remotes what they have. Their answers hold for later scans too. */
  verify(): Promise<void> {
    this.expect('everything');
    return this.inTurn(() => this.lookAtAll(true));
  }

  dispose(): void {
    this.abort.abort();
    for (const part of [this.edits, this.fullScans, this.sweeps, this.watcher]) part.dispose();
  }

  private expect(what: 'edits' | 'everything'): void {
    const wasPending = this.isPending;
    this.unanswered[what] = true;
    if (!wasPending) this.onChange();
  }

  private inTurn(look: () => Promise<void>): Promise<void> {
    return this.oneAtATime(look).catch((error: unknown) => {
      if (!this.abort.signal.aborted) throw error;
    });
  }

  private scanOptions(): ScanOptions {
    const options = this.options();
    return { ...options, answers: this.answers, git: { ...options.git, signal: this.abort.signal } };
  }

  private async lookAtEdits(): Promise<void> {
    const [paths, began] = [[...this.edited], Date.now()];
    this.edited = new Set();
    const scan = this.scan && (await rescanPaths(this.scan, paths, this.scanOptions()));
    if (scan) this.lookedAt = began;
    else this.poke();
    this.unanswered.edits = this.edited.size > 0;
    this.accept(scan ?? this.scan);
  }

  private async lookAtAll(verify = false): Promise<void> {
    const [pokesBefore, began] = [this.pokes, Date.now()];
    const scan = await scanAtRisk(this.roots, { ...this.scanOptions(), verify });
    if (await this.watcher.watch(scan.sites.flatMap(pathsToWatch))) this.fullScans.request();
    this.lookedAt = began;
    // A sweep that finds what no watcher reported is the copies' only sign of it.
    if (this.scan && !this.isPending && workIn(scan) !== workIn(this.scan)) this.onEdit?.(true);
    this.unanswered.everything = this.pokes !== pokesBefore;
    this.accept(scan);
  }

  private accept(scan: Scan | undefined): void {
    this.scan = scan;
    if (!this.abort.signal.aborted) this.onChange();
  }
}
