// The line on safety copies in the command's first answer. It uses no network.
import { isBeingCopied, knownAddress } from '../safety/checkout/whereabouts';
import { proposeFolders } from '../safety/destinations/proposals';
import type { LocatedFolder } from './checkout';

export async function copiesLine(checkout: LocatedFolder): Promise<string> {
  const { options } = checkout;
  const address = knownAddress(checkout, options);
  const state = isBeingCopied(checkout, options)
    ? 'Safety copies are on.'
    : `${knownAddress(checkout, options, true) ? 'No copier is running' : 'Safety copies are off'} (run-context start).`;
  if (address && address.kind !== 'folder') return `${state} See if work is waiting: run-context status`;
  const folder = address?.where ?? (options.place.losesWork ? (await proposeFolders(options))[0] : undefined);
  if (folder === undefined) return state;
  const { waitingLine } = await import('./waiting-line');
  return `${state} ${await waitingLine(folder, checkout)}`.trimEnd();
}
