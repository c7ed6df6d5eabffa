import type { DestinationAddress } from '../../place/config/values';
import { ComputerDestination, type ClientStore } from './computer';
import type { Destination, Surroundings } from './destination';
import { FolderDestination } from './folder';
import { GitDestination } from './git';
import { RcloneDestination } from './rclone';

/** `store` is given only in a remote window, since elsewhere the user's computer is this machine. */
export async function openDestination(
  { kind, where }: DestinationAddress,
  root: string,
  surroundings: Surroundings,
  store?: ClientStore,
): Promise<Destination> {
  if (kind === 'folder') return new FolderDestination(where, surroundings);
  if (kind === 'git') return GitDestination.open(where, root, surroundings);
  if (kind === 'rclone') return new RcloneDestination(where, surroundings);
  if (store) return new ComputerDestination(store);
  throw new Error(
    '"computer" works only in a remote window of the editor. Name a folder, a bucket or git+URL',
  );
}
