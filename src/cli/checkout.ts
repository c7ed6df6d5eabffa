// The checkout that a command works on, and where its copies are.
import { existsSync } from 'node:fs';
import type { ScanOptions } from '../at-risk/look';
import type { DestinationAddress } from '../place/config/values';
import { checkoutTop } from '../safety/checkout/top';
import { knownAddress } from '../safety/checkout/presence';
import { localCopiesFolder } from '../system/state-folder';
import { scanOptions, type Console } from './console';
import { destinationOption } from './values';

export interface Checkout {
  top: string;
  options: ScanOptions;
}

/** The checkout that holds `folder`, which need not exist. */
export async function checkoutAt(folder: string, io: Pick<Console, 'env' | 'signal'>): Promise<Checkout> {
  const options = await scanOptions([folder], io);
  const [root = ''] = options.place.roots;
  const top = checkoutTop(root, options.place);
  return { top, options: top === root ? options : await scanOptions([top], io) };
}

/** Where copies are read from: what `--from` names, what the checkout uses, or the folder that a laptop is offered. */
export function sourceAddress(
  from: string | undefined,
  { top, options }: Checkout,
): DestinationAddress | undefined {
  const local = localCopiesFolder(options.git.env);
  return (
    destinationOption('--from', from, options.place) ??
    knownAddress(top, options) ??
    (existsSync(local) ? { kind: 'folder', where: local } : undefined)
  );
}
