// The copier that `start` leaves running: one process for a checkout and its linked worktrees.
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { ScanOptions } from '../../at-risk/look';
import type { Scan } from '../../at-risk/model';
import { attemptOr } from '../../system/fault';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { nearestExisting } from '../../system/paths';
import { hasBirthTimes, inodeOf } from '../checkout/folder-ids';
import { knownFolderAt, pathOfInode } from '../checkout/known-folders';
import { Presence } from '../checkout/presence';
import { locate } from '../checkout/whereabouts';
import { copyBeforeWatching, WatchedCheckout, type WatchRequest } from './watched-checkout';

/** Kubernetes and Slurm wait 30 s after SIGTERM. */
export const LAST_COPY_MS = 25_000;
const LOOK_AROUND_MS = 500;
/** A folder that is being cloned again is gone, or looks like another project, for a moment. */
const GRACE_MS = 5000;
const FIRST_COPIES_AT_ONCE = 4;
/** The watches begin after this long, even if the destination has not yet taken the first copies. */
const FIRST_SENDS_MS = 3000;
const WAIT_MS = 25;
const STOP_REQUEST = 'stop';
const LAST_WORDS = 'stopped.json';

export const isInBackground = (presence: Presence): boolean =>
  presence.living().some(({ role }) => role === 'background');

export interface BackgroundRequest extends Pick<WatchRequest, 'root' | 'address' | 'flags'> {
  probe: (root: string, signal?: AbortSignal) => Promise<ScanOptions>;
  /** Gives the listeners that tell of one checkout's copies. */
  report: (root: string) => Pick<WatchRequest, 'onStatus' | 'onOutcome'>;
  signal: AbortSignal;
}

/** Where a folder is now. It is found if a hook or a command has met it there, or if it or a folder above it was only renamed. */
function newPathOf(path: string, inode: string, { place, git }: ScanOptions): string | undefined {
  if (!hasBirthTimes() || inodeOf(path, place) === inode) return undefined;
  const parent = nearestExisting(dirname(path));
  const [, ...below] = relative(parent, path).split(sep);
  const siblings = attemptOr([], () => readdirSync(parent, { withFileTypes: true }))
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(parent, name, ...below));
  return [pathOfInode(inode, git.env) ?? path, ...siblings].find((other) => inodeOf(other, place) === inode);
}

/** A failure is passed over here, since the watch that follows meets it too, and reports it. */
async function makeFirstCopies(requests: WatchRequest[], signal: AbortSignal): Promise<void> {
  const sends: Promise<unknown>[] = [];
  const ignore = () => undefined;
  const copy = async (request: WatchRequest) => {
    const { sending } = await copyBeforeWatching(request, signal);
    if (sending) sends.push(sending.catch(ignore));
  };
  await pMap(requests, copy, { concurrency: FIRST_COPIES_AT_ONCE, stopOnError: false }).catch(ignore);
  await Promise.race([Promise.all(sends), sleep(FIRST_SENDS_MS, undefined, { ref: false })]);
}

class BackgroundCopier {
  /** By path. The first that was started is `main`. */
  private readonly watched = new Map<string, WatchedCheckout>();
  private main!: WatchedCheckout;
  private worktrees: readonly string[] = [];
  /** Where the main checkout was before it was moved, the latest first. */
  private readonly formerPaths: string[] = [];
  private troubledSince?: number;

  constructor(private readonly request: BackgroundRequest) {}

  /** Resolves to why it has ended. */
  async run(): Promise<string> {
    this.main = await this.watchMain(this.request.root);
    let reason: string | undefined;
    while (!(reason = await this.lookAround())) await sleep(LOOK_AROUND_MS);
    const checkouts = [...this.watched.values()];
    const statuses = await Promise.all(checkouts.map((checkout) => checkout.copyLast(LAST_COPY_MS)));
    const problems = statuses.flatMap((status) => (status.state === 'failed' ? [status.problem] : []));
    const asked = checkouts.filter(isAskedToStop);
    for (const checkout of asked.length > 0 ? checkouts : []) checkout.markStopped();
    for (const { presence } of asked) writeJsonFile(join(presence.folder, LAST_WORDS), problems);
    for (const checkout of checkouts) checkout.dispose();
    return reason;
  }

  private requestFor(root: string): WatchRequest {
    const { address, flags, probe, report } = this.request;
    return {
      root,
      role: 'background',
      address,
      flags,
      probe: (signal) => probe(root, signal),
      ...report(root),
    };
  }

  private async watch(request: WatchRequest): Promise<WatchedCheckout> {
    const checkout = await WatchedCheckout.start(request);
    this.watched.set(request.root, checkout);
    return checkout;
  }

  private watchMain(root: string): Promise<WatchedCheckout> {
    const onScan = ({ sites }: Scan) => (this.worktrees = sites[0]?.git?.worktrees ?? []);
    return this.watch({ ...this.requestFor(root), onScan });
  }

  private drop(checkout: WatchedCheckout): void {
    this.watched.delete(checkout.root);
    checkout.dispose();
  }

  /** Follows what has become of the folders. Resolves to the reason to end, if there is one. */
  private async lookAround(): Promise<string | undefined> {
    if (this.request.signal.aborted) return 'it got a signal';
    if ([...this.watched.values()].some(isAskedToStop)) return 'it was asked to stop';
    const before = this.main;
    const movedTo = newPathOf(before.root, before.inode, before.options) ?? (await this.successor());
    if (movedTo !== undefined) {
      this.main = await this.watchMain(movedTo);
      this.formerPaths.unshift(before.root);
      this.drop(before);
      // The list still has the old place, where any other project may be by now.
      this.worktrees = this.worktrees.filter((path) => path !== before.root);
    }
    for (const checkout of this.watched.values()) {
      const isGone = !existsSync(checkout.root) || checkout.holdsAnotherProject;
      if (isGone && checkout !== this.main) this.drop(checkout);
      else checkout.keepUp();
    }
    await this.takeUpWorktrees();
    return this.lastingTrouble();
  }

  /** It takes two scans to begin watching, so among many worktrees the copies come in half the time if they go first. */
  private async takeUpWorktrees(): Promise<void> {
    const roots = this.worktrees.filter((path) => this.needsCopier(path));
    const requests = roots.map((root) => this.requestFor(root));
    if (requests.length === 0) return;
    await makeFirstCopies(requests, this.request.signal);
    await Promise.all(
      requests.filter(({ root }) => this.needsCopier(root)).map((request) => this.watch(request)),
    );
  }

  /** After `mv app old`, a new clone at `app` and `rm -r old`, the copier goes back to `app`. */
  private async successor(): Promise<string | undefined> {
    const { root, inode } = this.main;
    for (const path of existsSync(root) ? [] : this.formerPaths.filter((one) => this.needsCopier(one))) {
      const { lives, chosen } = (await locate(path, await this.request.probe(path))).folder;
      if (lives.some((life) => life.inode === inode) && !chosen?.isStopped) return path;
    }
    return undefined;
  }

  private needsCopier(path: string): boolean {
    const { options } = this.main;
    if (this.watched.has(path) || !existsSync(join(path, '.git'))) return false;
    const known = knownFolderAt(path, options);
    return !known || !isInBackground(new Presence(known, options.git.env));
  }

  private lastingTrouble(): string | undefined {
    const { root, holdsAnotherProject } = this.main;
    const trouble = !existsSync(root)
      ? `${root} is gone`
      : holdsAnotherProject
        ? `${root} holds another project now`
        : undefined;
    this.troubledSince = trouble === undefined ? undefined : (this.troubledSince ?? performance.now());
    return performance.now() - (this.troubledSince ?? Infinity) > GRACE_MS ? trouble : undefined;
  }
}

const isAskedToStop = ({ presence }: WatchedCheckout) => existsSync(join(presence.folder, STOP_REQUEST));

/** Copies until it is asked to stop, gets a signal, or its project is gone. Resolves to which of those it was. */
export const copyInBackground = (request: BackgroundRequest): Promise<string> =>
  new BackgroundCopier(request).run();

/** Resolves to whether `condition` came to hold in time. */
export async function waitUntil(condition: () => boolean, withinMs: number): Promise<boolean> {
  const end = performance.now() + withinMs;
  while (!condition() && performance.now() < end) await sleep(WAIT_MS);
  return condition();
}

/** A request that nobody answered must not end the next copier. */
export function clearStopRequest({ folder }: Presence): void {
  for (const name of [STOP_REQUEST, LAST_WORDS]) rmSync(join(folder, name), { force: true });
}

/** Asks by a file, since a process id may be another's by now. Resolves to what went wrong with the last copy. */
export async function stopBackground(presence: Presence): Promise<string[] | undefined> {
  clearStopRequest(presence);
  writeFileSync(join(presence.folder, STOP_REQUEST), '');
  await waitUntil(() => !isInBackground(presence), 2 * LAST_COPY_MS);
  const problems = readJsonFile<string[]>(join(presence.folder, LAST_WORDS));
  clearStopRequest(presence);
  return problems;
}
