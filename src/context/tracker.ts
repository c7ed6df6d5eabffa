import { basename, join } from 'node:path';
import { readHead } from '../git/head';
import type { Repository } from '../git/repository';
import { perform, type GitOptions } from '../git/runner';
import { readDirty, type Dirty } from '../git/status';
import { pathsToWatch, refPaths } from '../git/watch-list';
import { saltPath } from '../identity/salt';
import { readIdentity, saltRoot, type Identity } from '../identity/workspace';
import type { Place, PlaceFields } from '../place/place';
import type { Snapshot } from '../snapshot';
import { Fault } from '../system/fault';
import { Pacer, type Pace } from '../system/pacer';
import { PathWatcher } from '../system/path-watcher';
import { absolutePath } from '../system/paths';
import { POLL_SECONDS, StatPoller } from '../system/stat-poller';
import type { CaptureInputs } from './capture';
import { readCheckout, type CodeFields } from './checkout';
import { composeSnapshot, DIRTY_NOT_TRACKED } from './compose';
import { DirtyTracker } from './dirty-tracker';
import { CiClaims, readCiClaims } from '../place/ci-run';

const READ_PACE: Pace = { settleMs: 0, minRestMs: 5, restFactor: 1 };
const POLLING = `This mount may report no changes, so the branch is checked every ${POLL_SECONDS} seconds`;

function repositoryOf(checkout: CodeFields | undefined): Repository | undefined {
  const repository = checkout?.head.repository;
  return repository instanceof Fault ? undefined : (repository ?? undefined);
}

function positionOf(checkout: CodeFields | undefined): string {
  return [repositoryOf(checkout)?.gitDir, checkout?.head.commitSha, checkout?.head.branch].join('\n');
}

/** Keeps one folder's snapshot current. An event is only a request to read again. */
export class Tracker {
  /** Undefined until the first read. */
  snapshot?: Snapshot;

  private checkout?: CodeFields;
  private identity?: Identity;
  private described?: { place: Place; fields: PlaceFields };
  private claims?: CiClaims;
  private lastTop?: string;
  private published = '';
  private readonly abort = new AbortController();
  private readonly reads = new Pacer(() => this.read(), READ_PACE);
  private readonly mark = new DirtyTracker(
    () => this.readDirty(),
    () => this.publish(),
  );
  private readonly poller = new StatPoller(() => this.reads.request());
  private readonly watcher = new PathWatcher((name, folder) =>
    name === 'index' && folder === this.repository?.gitDir ? this.filesChanged() : this.reads.request(),
  );

  constructor(
    readonly root: string,
    private readonly inputs: () => CaptureInputs,
    private readonly onChange: (snapshot: Snapshot) => void,
  ) {
    this.reads.request();
  }

  /** Where edits can make the repository dirty, which can be above the folder. */
  get workTree(): string | null {
    return this.repository?.workTree ?? null;
  }

  /** The name of a linked worktree's folder, which tells it from the clone that it belongs to. */
  get linkedWorktree(): string | null {
    const { repository } = this;
    return repository && repository.gitDir !== repository.commonDir ? basename(repository.top) : null;
  }

  /** The dirty mark may be out of date. */
  get isChecking(): boolean {
    return this.mark.isChecking;
  }

  /** Something in the work tree changed. */
  filesChanged(): void {
    this.mark.filesChanged();
  }

  /** Reads the files again, and asks for a status at the usual pace. */
  poke(): void {
    this.reads.request();
  }

  /**
   * A folder that is on screen takes the new place at once, so that no view mixes it with the old.
   * Any other waits for its own turn, so that fifty folders never add up to one long block.
   */
  placeChanged(isOnScreen: boolean): void {
    if (isOnScreen) this.publish();
    this.poke();
  }

  /** The snapshot once everything that is pending has been read. */
  async current(): Promise<Snapshot> {
    await this.reads.flush();
    await this.mark.flush();
    return this.snapshot as Snapshot;
  }

  /** Commit, branch and id as they are now, without waiting for a status. */
  async reread(): Promise<Snapshot> {
    await this.reads.runNow();
    return this.snapshot as Snapshot;
  }

  /** The one call that may write: it creates the salt of a folder with no remote. */
  async requestIdentity(): Promise<Identity> {
    const git = this.git();
    const head = await perform(readHead(this.root, git.env), git);
    const identity = await perform(readIdentity(this.root, head, true), git);
    await this.reread();
    return identity;
  }

  dispose(): void {
    this.abort.abort();
    for (const part of [this.reads, this.mark, this.watcher, this.poller]) part.dispose();
  }

  /** Why an edit in the work tree may go unreported, for an owner that watches it. */
  protected get editWatchFailure(): string | undefined {
    return undefined;
  }

  private get repository(): Repository | undefined {
    return repositoryOf(this.checkout);
  }

  private git(): GitOptions {
    return { ...this.inputs().git, signal: this.abort.signal };
  }

  private async read(): Promise<void> {
    const git = this.git();
    this.claims ??= readCiClaims(this.inputs().place.facts.variable);
    let checkout = await perform(readCheckout(this.root, git.env, this.claims), git);
    // The first result counts only once its watches are live, so no early change is missed.
    if (!this.checkout && (await this.moveWatches(checkout))) {
      checkout = await perform(readCheckout(this.root, git.env, this.claims), git);
    }
    // The id may need git, which the branch should not wait for.
    if (this.checkout && repositoryOf(checkout)?.gitDir === this.repository?.gitDir) this.adopt(checkout);
    this.identity = await perform(readIdentity(this.root, checkout.head, false), git);
    if (await this.moveWatches(checkout)) this.reads.request();
    this.adopt(checkout);
    this.mark.request();
  }

  private moveWatches(checkout: CodeFields): Promise<boolean> {
    const { head, defaultBranchRefs } = checkout;
    const folder = head.folder ?? absolutePath(this.root);
    const repository = repositoryOf(checkout);
    this.lastTop = repository?.top ?? this.lastTop;
    const isSilent = (path: string) => !this.abort.signal.aborted && this.inputs().place.givesNoEvents(path);
    this.poller.watch(
      repository && [repository.gitDir, repository.commonDir].some(isSilent)
        ? [...refPaths(repository, head.chain), join(repository.gitDir, 'index')]
        : [],
    );
    return this.watcher.watch([
      ...pathsToWatch(folder, head, defaultBranchRefs, this.lastTop ?? folder),
      saltPath(saltRoot(this.root, head)),
    ]);
  }

  private adopt(checkout: CodeFields): void {
    if (positionOf(checkout) !== positionOf(this.checkout))
      this.mark.headMoved(repositoryOf(checkout)?.gitDir !== this.repository?.gitDir);
    this.checkout = checkout;
    this.publish();
  }

  private async readDirty(): Promise<Dirty> {
    if (!this.checkout) return this.mark.dirty;
    return this.inputs().trackDirty ? readDirty(this.checkout.head, this.git()) : DIRTY_NOT_TRACKED;
  }

  private publish(): void {
    const { checkout, identity } = this;
    if (!checkout || !identity || this.abort.signal.aborted) return;
    const { place, trackDirty } = this.inputs();
    if (this.described?.place !== place) this.described = { place, fields: place.describe(this.root) };
    const message = this.poller.isPolling ? POLLING : (this.watcher.failure ?? this.editWatchFailure);
    const snapshot = composeSnapshot(absolutePath(this.root), {
      checkout: {
        git: checkout.git,
        problems: [...checkout.problems, ...(message ? [{ field: 'watch', message }] : [])],
      },
      identity,
      dirty: trackDirty ? this.mark.dirty : DIRTY_NOT_TRACKED,
      place: this.described.fields,
    });
    const text = JSON.stringify(snapshot);
    if (text === this.published) return;
    this.published = text;
    this.snapshot = snapshot;
    this.onChange(snapshot);
  }
}
