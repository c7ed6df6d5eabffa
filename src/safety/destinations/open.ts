import type { DestinationAddress } from '../../place/config/values';
import { ComputerDestination, type ClientStore } from './computer';
import { DISK_LIMITS, type Destination, type Surroundings } from './destination';
import { FolderDestination } from './folder';
import { GIT_LIMITS, GitDestination } from './git';
import { RcloneDestination } from './rclone';

/** A URL may hold a password, so it is named only once it has been opened. */
export function labelBeforeOpening({ kind, where }: DestinationAddress): string {
  return kind === 'computer' ? 'your computer' : kind === 'git' ? 'the repository' : where;
}

/** Stands for a destination that could not be opened, which must not keep copies out of the local history. */
function unusable(address: DestinationAddress, error: Error): Destination {
  const [label, fail] = [labelBeforeOpening(address), () => Promise.reject(error)];
  const limits = address.kind === 'git' ? GIT_LIMITS : DISK_LIMITS;
  const calls = { prepare: fail, list: fail, get: fail, put: fail, remove: fail };
  return { kind: address.kind, label, address: label, limits, ...calls };
}

/** `store` is given only in a remote window, since elsewhere the user's computer is this machine. */
export async function openDestination(
  address: DestinationAddress,
  root: string,
  surroundings: Surroundings,
  store?: ClientStore,
): Promise<Destination> {
  const { kind, where } = address;
  if (kind === 'folder') return new FolderDestination(where, surroundings);
  if (kind === 'rclone') return new RcloneDestination(where, surroundings);
  if (kind === 'git')
    return GitDestination.open(where, root, surroundings).catch((error: Error) => unusable(address, error));
  const cure = 'Name a folder, a bucket or git+URL';
  return store
    ? new ComputerDestination(store)
    : unusable(address, new Error(`"computer" works only in a remote window of the editor. ${cure}`));
}
