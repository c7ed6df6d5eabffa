// Says whether a folder of safety copies holds work for this checkout.
import { plural } from '../present/words';
import { CheckoutCopies } from '../safety/checkout/copies';
import { DestinationMissing } from '../safety/destinations/destination';
import { Listing } from '../safety/history/listing';
import { waitingWork } from '../safety/history/offers';
import type { LocatedFolder } from './checkout';
import { shellWord } from './rescue-words';

export async function waitingLine(where: string, { top, options }: LocatedFolder): Promise<string> {
  try {
    const listing = await Listing.ofDestination(
      await CheckoutCopies.open(top, { kind: 'folder', where }, () => options),
    );
    const { length } = await waitingWork(listing);
    if (length > 0)
      return `Work from ${plural(length, 'other checkout')} is waiting: run-context restore --from ${shellWord(where)}`;
    return listing.series.some((series) => listing.isLocked(series))
      ? 'Some copies need a key: run-context status'
      : 'No work is waiting.';
  } catch (error) {
    return error instanceof DestinationMissing ? '' : "Can't tell if work is waiting: run-context status";
  }
}
