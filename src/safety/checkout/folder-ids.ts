// Tells one folder from another by what the file system knows of it. Nothing is stored in the folder.
import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { upperFolderOf } from '../../place/mount-kinds';
import { mountLineOf } from '../../place/mounts';
import type { Place } from '../../place/place';
import { attemptOr } from '../../system/fault';
import { shortHash } from '../../system/file-hash';

/** With no `statx`, Node gives a Linux file's change time as its birth time. No file in /proc has a real one. */
export const hasBirthTimes = (): boolean =>
  process.platform !== 'linux' || attemptOr(0, () => statSync('/proc').birthtimeMs) === 0;

/** A folder that came with an image is the same on every machine made from that, so the machine's own layer counts too. */
function factsOf(folder: string, { facts }: Place) {
  const stats = attemptOr(null, () => statSync(folder));
  const line = facts.mounts && mountLineOf(facts.mounts, folder);
  const layer = line?.point === '/' ? [upperFolderOf(line)] : [];
  return { inode: stats?.ino, bornAt: hasBirthTimes() && stats?.birthtimeMs, layer };
}

/** The same for as long as a folder lasts, wherever it is moved on its disk. Empty for one that is not there. */
export function inodeOf(folder: string, place: Place): string {
  const facts = factsOf(folder, place);
  return facts.inode === undefined ? '' : shortHash(JSON.stringify(facts), 16);
}

/**
 * The id that a folder gets when it is first seen. A machine that has forgotten a folder on a volume finds the same id
 * again, and so goes on with its series. Machines that were made from one image differ at least in their names.
 */
export function firstIdOf(folder: string, place: Place): string {
  const { inode, bornAt, layer } = factsOf(folder, place);
  const ofMachine = layer.length > 0 ? [...layer, attemptOr('', hostname)] : [];
  return shortHash(JSON.stringify([folder, inode, bornAt, ofMachine]), 12);
}
