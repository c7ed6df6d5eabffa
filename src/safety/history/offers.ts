// Finds the work that waits in a destination for this checkout.
import { existsSync, readdirSync } from 'node:fs';
import pMap from 'p-map';
import { findRepository } from '../../git/repository';
import { inputLines, RepositoryGit } from '../../git/repository-git';
import { DamagedRescue } from '../../rescue/manifest';
import { unfinishedRestore } from '../../rescue/restore/journal';
import { attemptOr } from '../../system/fault';
import type { ListedSeries } from '../store/catalog';
import { isRecord } from '../store/names';
import { readDescription } from '../store/read-content';
import { candidateSeries, hasSomethingToShow, wayBackAmong, type WayBack } from './choose';
import { madeAt, type Copy, type CopyRequest, type Listing, type OpenedCopy } from './listing';

export interface Choice {
  /** The series that a restore takes. Undefined when the newest one is settled, or there is none. */
  taken?: ListedSeries;
  /** For each other series whose work still waits, the copy that a restore would take. The newest comes first. */
  waiting: Copy[];
}

/** A restore mostly takes the newest record, so the older ones are read only when it does not. */
export async function wayBackOf(
  listing: Listing,
  series: ListedSeries,
  unreadable?: ReadonlySet<string>,
): Promise<WayBack | undefined> {
  const newest = wayBackAmong(await listing.copiesOf(series, (records) => records.slice(0, 1)), unreadable);
  if (newest && !newest.copy.record?.summary.lacksCommits) return newest;
  const isDone = listing.readerOf(series).records[0]?.kind === 'clean' && unreadable === undefined;
  return isDone ? undefined : wayBackAmong(await listing.copiesOf(series), unreadable);
}

const newestOf = async (listing: Listing, series: ListedSeries) =>
  (await listing.copiesOf(series, (records) => records.slice(0, 1)))[0];

const isCurrentSeries = ({ copies }: Listing, { id }: ListedSeries) => id === copies.identity.series.id;

function isSibling(listing: Listing, copy: Copy | undefined): boolean {
  const isOther = copy !== undefined && !listing.isOfThisFolder(copy.series);
  return isOther && copy.record?.summary.repository === listing.copies.identity.repository;
}

/** Work is not offered while it is still in its own checkout: a worktree of this repository, or a folder on this machine. */
function isStillThere(listing: Listing, copy: Copy | undefined): boolean {
  const isOnlyHere =
    copy?.series.parts.every(({ listed }) => listed.isLocal) && !listing.isOfThisFolder(copy.series);
  return Boolean(isSibling(listing, copy) || isOnlyHere) && existsSync(copy?.record?.summary.folder ?? '');
}

async function waitingIn(listing: Listing, series: ListedSeries): Promise<Copy[]> {
  const newest = await newestOf(listing, series);
  if (!newest || isStillThere(listing, newest)) return [];
  const copy = (await wayBackOf(listing, series))?.copy ?? (hasSomethingToShow(newest) && newest);
  return copy ? [copy] : [];
}

/** Reads that are asked for together share one call of the destination, however many series they are about. */
const waitingAmong = async (listing: Listing, series: readonly ListedSeries[]) =>
  (await Promise.all(series.map((one) => waitingIn(listing, one)))).flat();

/** A name from the future comes from a clock that was wrong, there or on a machine that the work came through. */
async function byRealTime(listing: Listing, candidates: ListedSeries[]): Promise<ListedSeries[]> {
  const now = Date.now();
  const early = await Promise.all(
    candidates.filter(({ time }) => time > now).map((one) => newestOf(listing, one)),
  );
  const times = new Map<ListedSeries, number>();
  // They come newest first by name, and a checkout's names are later than those of the one that it was restored from.
  for (const copy of early.flatMap((one) => one ?? [])) {
    const heir = early.find((other) => other?.record?.summary.restoredFrom.includes(copy.name));
    times.set(
      copy.series,
      Math.min(madeAt(copy), now, (times.get(heir?.series as ListedSeries) ?? Infinity) - 1),
    );
  }
  return times.size > 0
    ? candidates.sort((a, b) => (times.get(b) ?? b.time) - (times.get(a) ?? a.time))
    : candidates;
}

async function candidatesIn(listing: Listing): Promise<ListedSeries[]> {
  const { identity, root } = listing.copies;
  const isEmptyFolder = attemptOr([], () => readdirSync(root)).length === 0;
  const resumes = attemptOr(null, () => unfinishedRestore(identity.top))?.source?.slice(-12);
  const { folderSeries } = listing;
  const candidates = candidateSeries(listing.series, {
    isOwned: (series) => listing.isOfThisOwner(series) || folderSeries.includes(series),
    workspaces: [...identity.workspaces, ...folderSeries.map(({ workspace }) => workspace)],
    isEmptyFolder,
    resumes,
  });
  return resumes ? candidates : byRealTime(listing, candidates);
}

/** The copy to restore from each series whose work still waits, except this checkout's own and those in `passedOver`. */
export async function waitingWork(
  listing: Listing,
  passedOver: readonly ListedSeries[] = [],
): Promise<Copy[]> {
  const isOpen = (series: ListedSeries) =>
    !series.isSettled && !isCurrentSeries(listing, series) && !passedOver.includes(series);
  return waitingAmong(listing, (await candidatesIn(listing)).filter(isOpen));
}

/** The newest series with work, unless a newer one is settled. A main checkout takes a main checkout's work first. */
export async function chooseSeries(listing: Listing): Promise<Choice> {
  const candidates = await candidatesIn(listing);
  const newest = new Map(
    await Promise.all(candidates.map(async (one) => [one, await newestOf(listing, one)] as const)),
  );
  let own = candidates.filter(
    (series) => !isSibling(listing, newest.get(series)) && !isStillThere(listing, newest.get(series)),
  );
  const current = own.find((series) => isCurrentSeries(listing, series) && !series.isSettled);
  // A copy that is equal to the files here, such as the one that a refused restore made, is not newer work.
  if (current && newest.get(current)?.record?.summary.wayBack === undefined) {
    const sent = current.parts
      .filter((part) => isRecord(part) && !part.listed.isLocal)
      .map(({ time }) => time);
    const newer = own.filter((series) => series !== current && series.time > Math.max(0, ...sent));
    own = [...newer, ...own.filter((series) => !newer.includes(series))];
  }
  const { isLinkedWorktree } = listing.copies.identity;
  const isOfMain = (series: ListedSeries) =>
    isLinkedWorktree || !newest.get(series)?.record?.summary.isLinkedWorktree;
  const untilSettled = (among: ListedSeries[]) =>
    among.slice(0, (among.findIndex(({ isSettled }) => isSettled) + 1 || among.length + 1) - 1);
  for (const series of [
    ...untilSettled(own.filter(isOfMain)),
    ...(current ? [current] : []),
    ...untilSettled(own),
  ])
    if (await wayBackOf(listing, series))
      return { taken: series, waiting: await waitingWork(listing, [series]) };
  return { waiting: await waitingWork(listing) };
}

/** Opens the copy that a restore takes from a series. If its content turns out to be damaged, the one before is taken. */
export async function withWayBack<T>(
  listing: Listing,
  series: ListedSeries,
  use: (opened: OpenedCopy, wayBack: WayBack) => Promise<T>,
  request: CopyRequest = {},
): Promise<T> {
  const unreadable = new Set<string>();
  let damage = new DamagedRescue('Every copy of that checkout is damaged. Nothing was changed');
  for (let found; (found = await wayBackOf(listing, series, unreadable)); unreadable.add(found.copy.name)) {
    const wayBack = found;
    try {
      return await listing.open(wayBack.copy, (opened) => use(opened, wayBack), {
        ...request,
        takesOlder: true,
      });
    } catch (error) {
      if (!(error instanceof DamagedRescue)) throw error;
      damage = error;
    }
  }
  throw damage;
}

/** The commits that a copy says its project has. */
async function landmarksOf(listing: Listing, { series, record }: Copy): Promise<string[]> {
  const reader = listing.readerOf(series);
  const found = record && (await readDescription(reader, await reader.readEntries(record), record.summary));
  return found?.description?.repositories[0]?.history?.landmarks ?? [];
}

/** The waiting work of other workspace ids that shares commits with this checkout, as a sandbox's behind a proxy does. */
export async function relatedWork(listing: Listing): Promise<Copy[]> {
  const { identity, options } = listing.copies;
  const repository = findRepository(identity.top);
  const others = listing.series.filter(
    (series) => !series.isSettled && listing.isOfThisOwner(series) && !listing.isOfThisWorkspace(series),
  );
  const sharesCommits = async (landmarks: readonly string[]) => {
    if (!repository || landmarks.length === 0) return false;
    const present = ['rev-list', '--no-walk', '--ignore-missing', '--stdin'];
    return (
      (await new RepositoryGit(repository, options.git).lines(present, inputLines(landmarks))).length > 0
    );
  };
  const copies = await waitingAmong(listing, others);
  const landmarks = await Promise.all(copies.map((copy) => landmarksOf(listing, copy).catch(() => [])));
  const shares = await pMap(landmarks, sharesCommits, { concurrency: 4 });
  return copies.filter((_, index) => shares[index]);
}
