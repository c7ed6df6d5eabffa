// What a window shows until it is dealt with: the work that waits for it, and a fresh loss of its own.
import { existsSync } from 'node:fs';
import { isAlreadyThere } from '../../rescue/restore/restore';
import type { CheckoutCopies } from '../checkout/copies';
import { foldersAt } from '../checkout/known-folders';
import { readLineage } from '../checkout/lineage';
import { Presence } from '../checkout/presence';
import { localReader } from '../checkout/unclaimed-series';
import { canOpen } from '../store/key';
import { isWithin } from '../store/ledger';
import { copyName, type SeriesName } from '../store/names';
import type { Loss } from '../store/record';
import { bytesIn } from '../store/room';
import { whenDamaged } from '../store/series-reader';
import type { Copy, Listing } from './listing';
import { lossesLeft, type ListedLoss } from './open-losses';
import { relatedWork, waitingWork } from './offers';

const LOSS_SHOWN_MS = 10 * 60_000;
const PINS_SEARCHED = 100;
/** A larger series is offered without being fetched first, to see whether its work is here already. */
const COMPARED_BYTES = 50e6;
/** Only so many checkouts are compared with the files here, since each comparison costs calls of the destination. */
const COMPARED_CHECKOUTS = 3;

/** Another checkout on this machine that someone still works in, or that a lasting disk keeps, needs no restore. */
function isStillThere({ copies: { identity, options } }: Listing, { record }: Copy): boolean {
  const { machine, folder = '' } = record?.summary ?? {};
  const isInUse = () =>
    foldersAt(folder, options.git.env).some(
      (known) => new Presence(known, options.git.env).living().length > 0,
    );
  return (
    folder !== identity.top &&
    existsSync(folder) &&
    (!options.place.losesWork || (machine === identity.machine && isInUse()))
  );
}

async function isLacking(listing: Listing, copy: Copy, mayCompare: boolean): Promise<boolean> {
  const { identity, options } = listing.copies;
  if (readLineage(identity.top)?.restoredFrom.includes(copy.name) || isStillThere(listing, copy))
    return false;
  if (!mayCompare) return true;
  // No folder shows whether unsaved editors are back, so a copy with any waits until it is answered.
  if (copy.record?.summary.counts.unsaved || bytesIn(copy.series.parts) > COMPARED_BYTES) return true;
  const isThere = listing.open(
    copy,
    async (opened) =>
      opened.unsaved.length === 0 && isAlreadyThere(opened, { into: [identity.top], options }),
  );
  return !(await isThere.catch(whenDamaged(false)));
}

/** The copy to restore from each other checkout whose work this one lacks. Those of this workspace id come first. */
export async function unrestoredWork(listing: Listing): Promise<Copy[]> {
  const found: Copy[] = [];
  for (const copy of new Map(
    [...(await waitingWork(listing)), ...(await relatedWork(listing))].map((one) => [one.name, one]),
  ).values())
    if (await isLacking(listing, copy, found.length < COMPARED_CHECKOUTS)) found.push(copy);
  return found;
}

/** What other checkouts lost and nobody has brought back, except what a restore of the `waiting` work would bring. */
export async function earlierLosses(listing: Listing, waiting: readonly Copy[]): Promise<ListedLoss[]> {
  const back = new Set([
    ...(readLineage(listing.copies.identity.top)?.restoredFrom ?? []),
    ...waiting.flatMap(({ name, record }) => [name, ...(record?.summary.restoredFrom ?? [])]),
  ]);
  // Taking back one's only edit in the editor counts as a wipe of no lines.
  const wasTyped = ({ isMinor, lines }: Loss) => isMinor && lines === 0;
  const found: ListedLoss[] = [];
  for (const one of await lossesLeft(listing)) {
    if (listing.isOfThisFolder(one.series) || back.has(one.name) || wasTyped(one.loss)) continue;
    if (!isStillThere(listing, await listing.require(one.name))) found.push(one);
  }
  return found;
}

/** A loss that a restore caused raises no alarm, since the user asked for that restore. */
export const isAlarming = ({ isMinor, cause }: Loss): boolean =>
  !isMinor && (cause === 'loss' || cause === 'wipe');

/** `copy` names the copy from before it. */
export type FreshLoss = Loss & { copy: string };

/** The folder's latest loss that is not minor and that nobody has undone. Undefined if it is not fresh. */
export async function freshLoss(copies: CheckoutCopies): Promise<FreshLoss | undefined> {
  const openIn = async (series: SeriesName) => {
    const reader = localReader(copies, series);
    const pinned = reader.parts.filter(({ kind }) => kind === 'pin').map(({ time }) => time);
    const recent = pinned.sort((a, b) => b - a).slice(0, PINS_SEARCHED);
    return (await reader.readPins(new Set(recent)))
      .filter(({ isUndone }) => !isUndone)
      .map(({ loss, part }) => ({ ...loss, copy: copyName(series.id, part.time) }));
  };
  return (await Promise.all(copies.localSeries.filter((series) => canOpen(copies.key, series)).map(openIn)))
    .flat()
    .filter((loss) => isAlarming(loss) && isWithin(LOSS_SHOWN_MS, loss.at))
    .sort((a, b) => b.at - a.at)[0];
}
