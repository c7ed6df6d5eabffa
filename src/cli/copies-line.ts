// The line on safety copies in the command's first answer. It uses no network.
import { proposeFolders } from '../safety/destinations/proposals';
import { Presence } from '../safety/checkout/presence';
import { sourceAddress, type Checkout } from './checkout';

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
  if (folder === undefined) return state;
  const { waitingLine } = await import('./waiting-line');
  return `${state} ${await waitingLine(folder, checkout)}`.trimEnd();
}
