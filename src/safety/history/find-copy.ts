// Finds the copy that a name or a time means, among the histories that one folder has.
import type { Histories } from './histories';
import type { Copy, Listing } from './listing';
import { wayBackOf } from './offers';
import { copyAt } from './rows';

export interface ListedCopy {
  listing: Listing;
  copy: Copy;
}

/** The listing of the checkout itself, as against those of the folders around it. */
export const ownListing = (listings: readonly Listing[]): Listing =>
  listings.find(({ scope }) => scope === '') as Listing;

/** The destination may have newer work than this machine, so it is waited for, unless the named copy is whole here. */
export async function listingsForRestore(histories: Histories, name: string | undefined): Promise<Listing[]> {
  for (const listing of name !== undefined && histories.hasMore ? await histories.listHere() : []) {
    const copy = await listing.find(String(name).trim());
    if (copy && (await listing.hasAllOf(copy))) return histories.list();
  }
  return histories.list(Infinity);
}

/** A copy is read through the history of the folder that made it, since its paths start at that folder. */
export async function copyNamed(listings: readonly Listing[], name: string): Promise<ListedCopy> {
  for (const listing of listings) {
    const copy = await listing.find(name.trim());
    if (copy && listing.isOfThisFolder(copy.series)) return { listing, copy };
  }
  const listing = ownListing(listings);
  return { listing, copy: await listing.require(name) };
}

/** The newest copy that was made at or before `time`. `absence` is what to say where there is none. */
export async function newestAt(
  listings: readonly Listing[],
  time: number,
  absence: string,
): Promise<ListedCopy> {
  const found = await Promise.all(
    listings.map(async (listing) => ({ listing, copy: await copyAt(listing, time) })),
  );
  const [newest] = found
    .filter((one): one is ListedCopy => one.copy !== undefined)
    .sort((a, b) => b.copy.time - a.copy.time);
  const own = ownListing(listings);
  if (!newest) throw own.failure ?? new Error([absence, ...own.othersSentences()].join('. '));
  return newest;
}

export const latestCopy = (listings: readonly Listing[]): Promise<ListedCopy> =>
  newestAt(listings, Infinity, `There is no copy of this project in ${ownListing(listings).label}`);

/** The same, unless a wipe came just before it. */
export async function latestBeforeWipe(listings: readonly Listing[]): Promise<ListedCopy> {
  const { listing, copy } = await latestCopy(listings);
  return {
    listing,
    copy: (copy.record?.summary.wayBack && (await wayBackOf(listing, copy.series))?.copy) || copy,
  };
}
