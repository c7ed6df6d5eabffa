// The checkout that a command works on, and where its copies are.
import type { ScanOptions } from '../at-risk/look';
import { CheckoutCopies } from '../safety/checkout/copies';
import { checkoutTop } from '../safety/checkout/top';
import { knownAddress, locate, type Whereabouts } from '../safety/checkout/whereabouts';
import { scanOptions, type Console } from './console';
import { destinationOption } from './values';

export interface LocatedFolder extends Whereabouts {
  options: ScanOptions;
}

/** The checkout that holds `folder`, which need not exist. */
export async function checkoutAt(
  folder: string,
  io: Pick<Console, 'env' | 'signal'>,
): Promise<LocatedFolder> {
  const given = await scanOptions([folder], io);
  const [root = ''] = given.place.roots;
  const top = checkoutTop(root, given.place);
  const options = top === root ? given : await scanOptions([top], io);
  return { ...(await locate(top, options)), options };
}

/** A checkout with the destination that `--from` names, or else with the one that it uses, if any. */
export function openCopies(checkout: LocatedFolder, from?: string): Promise<CheckoutCopies> {
  const { top, options } = checkout;
  const named = destinationOption('--from', from, options.place);
  return CheckoutCopies.open(top, named ?? knownAddress(checkout, options), () => options);
}
