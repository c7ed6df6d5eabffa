// Where copies of a window's work may be. An earlier machine's settings went with it, so more than one place is looked at.
import { stat } from 'node:fs/promises';
import type { ScanOptions } from '../../at-risk/look';
import { mountAnswers } from '../../git/reach';
import type { DestinationAddress } from '../../place/config/values';
import { localHistoryFolder } from '../../system/state-folder';
import { knownAddress, locate } from '../checkout/whereabouts';
import { readKey } from '../store/key';
import type { ClientStore } from './computer';
import { hasOrigin, isOrigin, ORIGIN } from './own-remote';
import { proposeFolders } from './proposals';

async function isThere(folder: string, { place, git }: ScanOptions): Promise<boolean> {
  const mount = place.foreignMountOf(folder);
  return (mount === undefined || (await mountAnswers(mount, git))) && stat(folder).then(Boolean, () => false);
}

/** `chosen` are the places that the user picked before. A network is used only where work does not last, or copies go there. */
export async function knownDestinations(
  root: string,
  chosen: readonly DestinationAddress[],
  options: ScanOptions,
  inUse: DestinationAddress | undefined,
  store?: ClientStore,
): Promise<{ address: DestinationAddress; isMirror: boolean }[]> {
  const { place, git } = options;
  const { allow } = place.facts.declared.safetyCopies;
  const own = inUse ?? knownAddress(await locate(root, options), options);
  const folders = [...(await proposeFolders(options)), localHistoryFolder(git.env)];
  const hasKey = async () => (await readKey(place).catch(() => null)) !== null;
  const usesOrigin = place.losesWork && hasOrigin(root) && (chosen.some(isOrigin) || (await hasKey()));
  const guesses: DestinationAddress[] = [
    ...chosen.filter((one) => one.kind === 'folder' || (place.losesWork && !isOrigin(one))),
    ...folders.map((where) => ({ kind: 'folder' as const, where })),
    ...(usesOrigin ? [ORIGIN] : []),
    { kind: 'computer', where: '' },
  ];
  const found = own ? [own] : [];
  for (const guess of guesses) {
    const { kind, where } = guess;
    if (found.some((other) => other.kind === kind && other.where === where)) continue;
    const hasCopies =
      kind === 'computer'
        ? store?.keys().some((key) => key.startsWith('safetyCopy:'))
        : kind === 'folder'
          ? await isThere(where, options)
          : allow.includes(kind);
    if (hasCopies) found.push(guess);
  }
  const isLocal = ({ where }: DestinationAddress) => where === localHistoryFolder(git.env);
  return found
    .filter((address) => address === own || !own || !isLocal(address))
    .map((address) => ({ address, isMirror: address === own }));
}
