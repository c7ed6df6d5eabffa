// Remembers the disk that a folder of copies was on, so that no copy goes to the disk underneath it.
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readMounts } from '../../place/facts';
import { mountLineOf } from '../../place/mounts';
import { whenAbsent } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { nearestRealPath } from '../../system/paths';
import { stateFolder } from '../../system/state-folder';
import type { Env } from '../../system/variables';
import { isSeriesFolder } from '../store/names';

const CURE = 'To start afresh there, choose it again in Turn On Safety Copies, or add --force to a rescue';

/** The table is read anew, since an unmount raises no event. */
function mountSignature(folder: string): string {
  const mounts = readMounts('/proc/self/mountinfo', []);
  const line = mounts && mountLineOf(mounts, nearestRealPath(folder));
  return shortHash(JSON.stringify([line?.point, line?.type, line?.source, line?.root]), 16);
}

/** Makes the folder on its first use. From then on it must be there, and be on the same mount if it is empty. */
export async function requireSameFolder(folder: string, env: Env, isChosenAgain: boolean): Promise<void> {
  const record = join(stateFolder(env), 'folders', `${shortHash(folder, 16)}.json`);
  const known = isChosenAgain ? undefined : readJsonFile<string>(record);
  if (known === undefined) await mkdir(folder, { recursive: true });
  const names = await readdir(folder).catch(whenAbsent(null));
  if (!names) throw new Error(`${folder} is gone: it was deleted, or its disk is not mounted. ${CURE}`);
  const mount = mountSignature(folder);
  if (mount === known) return;
  if (known !== undefined && !names.some(isSeriesFolder))
    throw new Error(`${folder} is empty and on another disk than before: was it unmounted? ${CURE}`);
  writeJsonFile(record, mount);
}
