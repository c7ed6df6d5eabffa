// Finds the work that waits in a destination for this checkout.
import { existsSync, readdirSync } from 'node:fs';
import pMap from 'p-map';
import { findRepository } from '../../git/repository';
import { inputLines, RepositoryGit } from '../../git/repository-git';
import { DamagedRescue } from '../../rescue/manifest';
import { unfinishedRestore } from '../../rescue/restore/journal';
import { attemptOr } from '../../system/fault';
import { isRecord, parseJson } from '../../system/json';
import { readContent } from '../store/assemble';
import type { ListedSeries } from '../store/catalog';
import { DESCRIPTION } from '../store/record';
import { candidateSeries, isWorthNaming, wayBackAmong, type WayBack } from './choose';
import type { Copy, Listing, OpenedCopy } from './listing';

export const AT_ONCE = { concurrency: 4 };

export interface Choice {
  /** The series that a restore takes. Undefined when the newest one is settled, or there is none. */
  taken?: ListedSeries;
  /** The way back of every other series that is not settled, the newest first. */
  waiting: Copy[];
}

/** The newest record mostly is the way back, so the others are read only when it is not. */
export async function wayBackOf(
  listing: Listing,
  series: ListedSeries,
  unreadable?: ReadonlySet<string>,
): Promise<WayBack | undefined> {
  const newest = wayBackAmong(await listing.copiesOf(series, (records) => records.slice(0, 1)), unreadable);
  return newest && !newest.copy.record?.summary.lacksCommits
    ? newest
    : wayBackAmong(await listing.copiesOf(series), unreadable);
}

const newestOf = async (listing: Listing, series: ListedSeries) =>
  (await listing.copiesOf(series, (records) => records.slice(0, 1)))[0];

function isSibling({ copies, ownId }: Listing, copy: Copy | undefined): boolean {
  return copy?.series.id !== ownId && copy?.record?.summary.repository === copies.identity.repository;
}

/** Another worktree of this repository that is still there has its work itself. */
async function waitingIn(listing: Listing, series: ListedSeries): Promise<Copy[]> {
  const newest = await newestOf(listing, series);
  if (!newest || (isSibling(listing, newest) && existsSync(newest.record?.summary.folder ?? ''))) return [];
  const copy = (await wayBackOf(listing, series))?.copy ?? (isWorthNaming(newest) && newest);
  return copy ? [copy] : [];
}

function candidatesIn(listing: Listing): ListedSeries[] {
  const { identity, root } = listing.copies;
  const isEmptyFolder = attemptOr([], () => readdirSync(root)).length === 0;
  const resumes = attemptOr(null, () => unfinishedRestore(identity.top))?.source?.slice(-12);
  return candidateSeries(listing.series, { ...identity, isEmptyFolder, resumes });
}

/** The way back of each series that is not settled, but for this checkout's own and those in `passedOver`. */
export async function waitingWork(
  listing: Listing,
  passedOver: readonly ListedSeries[] = [],
): Promise<Copy[]> {
  const open = candidatesIn(listing).filter(
    (series) => !series.isSettled && series.id !== listing.ownId && !passedOver.includes(series),
  );
  return (await pMap(open, (series) => waitingIn(listing, series), AT_ONCE)).flat();
}

export async function chooseSeries(listing: Listing): Promise<Choice> {
  for (const series of candidatesIn(listing)) {
    if (isSibling(listing, await newestOf(listing, series))) continue;
    if (series.isSettled) break;
    const hasWayBack = (await wayBackOf(listing, series)) !== undefined;
    if (hasWayBack) return { taken: series, waiting: await waitingWork(listing, [series]) };
  }
  return { waiting: await waitingWork(listing) };
}

/** Opens a series' way back for `use`. A copy whose content turns out to be damaged gives way to the one before. */
export async function withWayBack<T>(
  listing: Listing,
  series: ListedSeries,
  use: (opened: OpenedCopy, wayBack: WayBack) => Promise<T>,
): Promise<T> {
  const unreadable = new Set<string>();
  let damage = new DamagedRescue('Every copy of that checkout is damaged. Nothing was changed');
  for (let found; (found = await wayBackOf(listing, series, unreadable)); unreadable.add(found.copy.name)) {
    const wayBack = found;
    try {
      return await listing.open(wayBack.copy, (opened) => use(opened, wayBack));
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
  const entry = record && (await reader.readEntries(record)).find(({ name }) => name === DESCRIPTION);
  const description = entry && parseJson((await readContent(reader, entry)).toString());
  const [first] = (isRecord(description) ? description.repositories : []) as {
    history?: { landmarks: string[] };
  }[];
  return first?.history?.landmarks ?? [];
}

/** The waiting work of other workspace ids that shares commits with this checkout, as a sandbox's behind a proxy does. */
export async function relatedWork(listing: Listing): Promise<Copy[]> {
  const { identity, options } = listing.copies;
  const repository = findRepository(identity.top);
  const others = listing.series.filter(
    (series) =>
      !series.isSettled &&
      series.id !== listing.ownId &&
      listing.isOfThisOwner(series) &&
      !listing.isOfThisWorkspace(series),
  );
  const sharesCommits = async (copy: Copy) => {
    const landmarks = await landmarksOf(listing, copy).catch(() => []);
    if (!repository || landmarks.length === 0) return false;
    const present = ['rev-list', '--no-walk', '--ignore-missing', '--stdin'];
    return (
      (await new RepositoryGit(repository, options.git).lines(present, inputLines(landmarks))).length > 0
    );
  };
  const copies = (await pMap(others, (series) => waitingIn(listing, series), AT_ONCE)).flat();
  return (await pMap(copies, async (copy) => ((await sharesCommits(copy)) ? [copy] : []), AT_ONCE)).flat();
}
