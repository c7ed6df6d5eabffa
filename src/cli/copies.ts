// What the commands that read safety copies share: the listings, and the copy or path that is meant.
import { basename, dirname, join, resolve } from 'node:path';
import { pathInCopy } from '../safety/checkout/paths';
import { Histories } from '../safety/history/histories';
import type { Copy, Listing } from '../safety/history/listing';
import { parseMoment } from '../safety/history/moment';
import { copyAt } from '../safety/history/rows';
import { isInside, nearestRealPath } from '../system/paths';
import { UsageError, type Values } from './arguments';
import { checkoutAt, openCopies } from './checkout';
import { warn, type Console } from './console';
import { shellWord } from './rescue-words';

export async function historiesAt(folder: string, { from }: Values, io: Console): Promise<Histories> {
  const copies = await openCopies(await checkoutAt(folder, io), from);
  return Histories.around(copies, { isAlone: from !== undefined, patienceMs: io.patienceMs });
}

export function warnOfFailures({ failures, own }: Histories, io: Console): void {
  const cure = `To read it, add --from ${shellWord(own.destination.address)}`;
  for (const failure of failures) warn(io, `Only this machine's history was read, as ${failure}. ${cure}`);
}

/** The flag that a printed command needs to reach the same destination. */
export const fromFlag = (from: string | undefined, { copies }: Pick<Listing, 'copies'>): string =>
  from === undefined ? '' : ` --from ${shellWord(copies.destination.address)}`;

/** A path that a person typed, as a copy names it. The file itself may be a symlink, or be gone. */
export function pathOption(given: string, { copies }: Listing): string {
  const { top } = copies.identity;
  const typed = resolve(given);
  const whole = nearestRealPath(typed);
  const path = whole === top ? top : join(nearestRealPath(dirname(typed)), basename(typed));
  if (!isInside(top, path)) throw new UsageError(`${given} is outside ${top}`);
  return pathInCopy(top, path);
}

export interface ListedCopy {
  listing: Listing;
  copy: Copy;
}

function noCopy(listing: Listing, sentence: string): Error {
  return listing.failure ?? new Error([sentence, ...listing.othersSentences()].join('. '));
}

/** Of the newest copies that several histories had at a time, the newest. */
async function newestAt(listings: readonly Listing[], time: number): Promise<ListedCopy | undefined> {
  const found = await Promise.all(
    listings.map(async (listing) => ({ listing, copy: await copyAt(listing, time) })),
  );
  return found
    .filter((one): one is ListedCopy => one.copy !== undefined)
    .sort((a, b) => b.copy.time - a.copy.time)[0];
}

/** The history whose own copy it is reads it, since paths in a copy start at its own folder. */
export async function copyNamed(listings: readonly Listing[], name: string): Promise<ListedCopy> {
  for (const listing of listings) {
    const copy = await listing.find(name.trim());
    if (copy && listing.isOfThisFolder(copy.series)) return { listing, copy };
  }
  const listing = listings.find(({ scope }) => scope === '') as Listing;
  return { listing, copy: await listing.require(name) };
}

/** The copy that a name or `--at` means. Undefined when neither is given. */
export async function namedCopy(
  listings: readonly Listing[],
  name: string | undefined,
  { at }: Values,
): Promise<ListedCopy | undefined> {
  if (name !== undefined && at !== undefined) throw new UsageError("--at can't go with the name of a copy");
  if (at === undefined) return name === undefined ? undefined : copyNamed(listings, name);
  const time = parseMoment(at, Date.now());
  if (time === undefined) throw new UsageError('--at takes ISO 8601, HH:MM, or a span ago such as 20m');
  const found = await newestAt(listings, time);
  if (!found) throw noCopy(listings[0] as Listing, `No copy is as old as ${at}. See run-context history`);
  return found;
}

export async function latestCopy(listings: readonly Listing[]): Promise<ListedCopy> {
  const [first, found] = [listings[0] as Listing, await newestAt(listings, Infinity)];
  if (!found) throw noCopy(first, `There is no copy of this project in ${first.label}`);
  return found;
}
