// The line on safety copies in the command's first answer. It uses no network.
import { plural } from '../present/words';
import { CheckoutCopies } from '../safety/checkout-copies';
import { DestinationMissing } from '../safety/destinations/destination';
import { proposeFolders } from '../safety/destinations/proposals';
import { Listing } from '../safety/history/listing';
import { waitingWork } from '../safety/history/offers';
import { Presence } from '../safety/presence';
import { sourceAddress, type Checkout } from './copies';
import { shellWord } from './rescue-words';

async function waitingIn(where: string, { top, options }: Checkout): Promise<string> {
  try {
    const listing = await Listing.read(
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

export async function copiesLine(checkout: Checkout): Promise<string> {
  const address = sourceAddress(undefined, checkout);
  const isOn = new Presence(checkout.top, checkout.options.git.env).living().length > 0;
  const state = isOn
    ? 'Safety copies are on.'
    : `Safety copies are ${address ? 'not running' : 'off'} (run-context start).`;
  if (address && address.kind !== 'folder') return `${state} See if work is waiting: run-context status`;
  const folder =
    address?.where ??
    (checkout.options.place.losesWork ? (await proposeFolders(checkout.options))[0] : undefined);
  return `${state} ${folder === undefined ? '' : await waitingIn(folder, checkout)}`.trimEnd();
}
