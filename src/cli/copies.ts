// What the commands that read safety copies share: the listings, and the copy or path that is meant.
import { basename, dirname, join, resolve } from 'node:path';
import { pathInCopy } from '../safety/checkout/paths';
import { copyNamed, newestAt, type ListedCopy } from '../safety/history/find-copy';
import { Histories } from '../safety/history/histories';
import type { Listing } from '../safety/history/listing';
import { parseMoment } from '../safety/history/moment';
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
  return newestAt(listings, time, `No copy is as old as ${at}. See run-context history`);
}
