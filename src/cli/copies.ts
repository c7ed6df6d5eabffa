// What the commands that read safety copies share: the listing, and the copy or path that is meant.
import { basename, dirname, join, resolve } from 'node:path';
import { CheckoutCopies } from '../safety/checkout/copies';
import { Copier } from '../safety/copying/copier';
import { pathInCopy } from '../safety/checkout/paths';
import { Listing, type Copy } from '../safety/history/listing';
import { parseMoment } from '../safety/history/moment';
import { copyAt } from '../safety/history/rows';
import { isInside, nearestRealPath } from '../system/paths';
import { UsageError, type Values } from './arguments';
import { sourceAddress, type Checkout } from './checkout';

export function openCopies(from: string | undefined, checkout: Checkout): Promise<CheckoutCopies> {
  const address = sourceAddress(from, checkout);
  if (!address)
    throw new UsageError(
      'No destination is known for this folder. Name one with --from DEST, or turn copies on with run-context start',
    );
  return CheckoutCopies.open(checkout.top, address, () => checkout.options);
}

/** What a hook has captured may still be on its way, and is sent first so that it is listed. */
export async function readListing(from: string | undefined, checkout: Checkout): Promise<Listing> {
  const copies = await openCopies(from, checkout);
  await Promise.resolve()
    .then(() => new Copier(copies).send())
    .catch(() => undefined);
  return Listing.read(copies);
}

/** A path that a person typed, as a copy names it. The file itself may be a symlink, or be gone. */
export function pathOption(given: string, top: string): string {
  const typed = resolve(given);
  const whole = nearestRealPath(typed);
  const path = whole === top ? top : join(nearestRealPath(dirname(typed)), basename(typed));
  if (!isInside(top, path)) throw new UsageError(`${given} is outside ${top}`);
  return pathInCopy(top, path);
}

/** The copy that a name or `--at` means. Undefined when neither is given. */
export async function namedCopy(
  listing: Listing,
  name: string | undefined,
  { at }: Values,
): Promise<Copy | undefined> {
  if (name !== undefined && at !== undefined) throw new UsageError("--at can't go with the name of a copy");
  if (at === undefined) return name === undefined ? undefined : listing.require(name);
  const time = parseMoment(at, Date.now());
  if (time === undefined) throw new UsageError('--at takes ISO 8601, HH:MM, or a span ago such as 20m');
  const copy = await copyAt(listing, time);
  if (!copy)
    throw new Error(
      [`No copy is as old as ${at}. See run-context history`, ...listing.othersSentences()].join('. '),
    );
  return copy;
}

export async function latestCopy(listing: Listing): Promise<Copy> {
  const copy = await copyAt(listing, Infinity);
  if (!copy)
    throw new Error(
      [
        `${listing.copies.destination.label} has no copy of this workspace`,
        ...listing.othersSentences(),
      ].join('. '),
    );
  return copy;
}
