import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readIgnoredFolders } from '../git/ignored-folders';
import { repositoryAt } from '../git/repository';
import { attemptOr } from '../system/fault';
import { Pacer, type Pace } from '../system/pacer';
import { PathWatcher } from '../system/path-watcher';
import { TreeWatcher } from '../system/tree-watcher';
import type { CaptureInputs } from './capture';

/** Asking git what it ignores costs as much as a status, and is less urgent than one. */
const REVIEW_PACE: Pace = { settleMs: 300, minRestMs: 500, restFactor: 14 };
/** Writing one large file gives thousands of events, which need only one report. */
const REPORT_PACE: Pace = { settleMs: 0, minRestMs: 40, restFactor: 0 };
/** So many new folders may be an install or a build, which git is likely to ignore. */
const GROWTH_WORTH_A_REVIEW = 200;
/** Where git does not say what is ignored, these are passed over. */
const DEPENDENCIES = ['node_modules', '__pycache__', '.venv', '.cache'];

type IgnoredFolders = Set<string> | null;

/** The editor's own watcher needs as many watches again, from the same limit. */
function halfOfTheWatchLimit(): number {
  return attemptOr(Infinity, () => Number(readFileSync('/proc/sys/fs/inotify/max_user_watches', 'utf8')) / 2);
}

/** Reports edits below a folder, with a watch on each folder that git does not ignore. It needs no scan for work. */
export class EditWatcher {
  /** What each repository at or below the root ignores, by its top folder. */
  private readonly ignored = new Map<string, Promise<IgnoredFolders>>();
  private readonly abort = new AbortController();
  private readonly reviews = new Pacer(() => this.review(), REVIEW_PACE);
  private readonly unreported = new Set<string | undefined>();
  private readonly reports = new Pacer(() => this.report(), REPORT_PACE);
  /** The index is among these, since a folder stops being ignored when a file in it gets tracked. */
  private readonly gitFiles = new PathWatcher(() => this.reviews.request());
  private readonly tree: TreeWatcher;
  private reviewedWatchCount = 0;

  /** `onChange` gets no path when anything may have changed. */
  constructor(
    private readonly root: string,
    private readonly inputs: () => Pick<CaptureInputs, 'place' | 'git'>,
    private readonly onChange: (path?: string) => void,
    maxWatches = halfOfTheWatchLimit(),
  ) {
    this.tree = new TreeWatcher(
      root,
      { onChange: (path) => this.handle(path), mayHoldWork: (folder) => this.mayHoldWork(folder) },
      maxWatches,
    );
    this.tree.renew(root);
  }

  /** No watch was left for some folder. */
  get isIncomplete(): boolean {
    return this.tree.isIncomplete;
  }

  /** Whether a change at `path` is reported. */
  covers(path: string): boolean {
    return this.tree.isWatching(dirname(path));
  }

  dispose(): void {
    this.abort.abort();
    for (const part of [this.reviews, this.reports, this.gitFiles, this.tree]) part.dispose();
  }

  private get hasGrown(): boolean {
    return this.tree.watchCount > this.reviewedWatchCount + GROWTH_WORTH_A_REVIEW;
  }

  private handle(path: string | undefined): void {
    if (path === undefined) this.reviewedWatchCount ||= this.tree.watchCount;
    if (this.hasGrown || ['.gitignore', '.git'].includes(basename(path ?? ''))) this.reviews.request();
    this.unreported.add(path);
    this.reports.request();
  }

  private report(): Promise<void> {
    const paths = [...this.unreported];
    this.unreported.clear();
    for (const path of paths) this.onChange(path);
    return Promise.resolve();
  }

  private async mayHoldWork(folder: string): Promise<boolean> {
    // A watch on a mount that does not answer would block the whole process.
    if (this.inputs().place.facts.foreignMounts.includes(folder)) return false;
    let top = dirname(folder);
    if (!this.ignored.has(top) && existsSync(join(top, '.git'))) {
      this.ignored.set(top, this.askGit(top));
      await this.watchGitFiles();
    }
    while (!this.ignored.has(top) && top !== this.root) top = dirname(top);
    const ignored = await this.ignored.get(top);
    return ignored ? !ignored.has(folder) : !DEPENDENCIES.includes(basename(folder));
  }

  private async askGit(top: string): Promise<IgnoredFolders> {
    const repository = attemptOr(null, () => repositoryAt(top));
    return repository && readIgnoredFolders(repository, { ...this.inputs().git, signal: this.abort.signal });
  }

  private watchGitFiles(): Promise<boolean> {
    const filesOf = (top: string) => {
      const repository = attemptOr(null, () => repositoryAt(top));
      return repository
        ? [join(repository.gitDir, 'index'), join(repository.commonDir, 'info', 'exclude')]
        : [join(top, '.git', 'index')];
    };
    return this.gitFiles.watch([...this.ignored.keys()].flatMap(filesOf));
  }

  /** Renews the watches of each folder that git has begun or ceased to ignore. */
  private async review(): Promise<void> {
    const { hasGrown, tree, root } = this;
    const outdated: string[] = [];
    await this.watchGitFiles();
    for (const [top, answer] of this.ignored) {
      const before = await answer;
      // With no folder passed over, no edit can be missed, and a process is saved.
      if (before?.size === 0 && !hasGrown) continue;
      const now = await this.askGit(top);
      this.ignored.set(top, Promise.resolve(now));
      if (top !== root && !existsSync(join(top, '.git'))) this.ignored.delete(top);
      if (!before !== !now) outdated.push(top);
      for (const folder of new Set([...(before ?? []), ...(now ?? [])]))
        if (before?.has(folder) !== now?.has(folder)) outdated.push(folder);
    }
    // The watches that are let go may be enough for the folders that had none.
    for (const folder of tree.isIncomplete && outdated.length > 0 ? [root] : outdated) tree.renew(folder);
    if (hasGrown || tree.watchCount < this.reviewedWatchCount) this.reviewedWatchCount = tree.watchCount;
    if (!tree.isWatching(root) && existsSync(root)) tree.renew(root);
  }
}
