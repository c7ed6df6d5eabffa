import {
  lstat,
  mkdir,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  statfs,
  truncate,
  writeFile,
} from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import pMap from 'p-map';
import { mountAnswers } from '../../git/reach';
import { draftPath, removeAbandonedDrafts } from '../../system/drafts';
import { errorCode, errorMessage, isAbsence, isSystemError, toFault, whenAbsent } from '../../system/fault';
import {
  DestinationFull,
  DestinationMissing,
  DISK_LIMITS,
  type Destination,
  type Files,
  type ListedFile,
  type Surroundings,
} from './destination';
import { requireSameFolder } from './same-folder';

const CAUSES: Record<string, string> = {
  ENOSPC: 'is full',
  EDQUOT: 'is over its quota',
  EROFS: 'is read-only',
  EACCES: 'may not be used by this user',
  EPERM: 'may not be used by this user',
  ENOENT: 'does not exist. Is its disk mounted?',
  ENOTDIR: 'is not a folder',
  EEXIST: 'is not a folder',
};
const FAILURES: Record<string, typeof Error> = {
  ENOSPC: DestinationFull as typeof Error,
  EDQUOT: DestinationFull as typeof Error,
  ENOENT: DestinationMissing as typeof Error,
};
/** Other programs need the disk too, so this much of it is left free. */
const RESERVE = { share: 0.05, most: 100e6 };
const STICKY = 0o1000;
/** Colab uploads each write later, and keeps a deleted file's bytes for 30 days. */
const COLAB_DRIVE = /^\/content\/g?drive\//;

const queuesByFolder = new Map<string, LimitFunction>();

/**
 * A folder that outlasts the workspace. A disk that hangs keeps each thread that waits for it, and Node has only four
 * for all files. So calls take turns, and each uses two threads at most, which leaves the others to the local history.
 */
export class FolderDestination implements Destination {
  readonly kind = 'folder';
  readonly limits = DISK_LIMITS;
  label: string;
  readonly address: string;
  readonly prunesLate: boolean;
  readonly minIntervalMs: number;
  protected readonly atOnce = { concurrency: 2 };

  constructor(
    readonly folder: string,
    protected readonly surroundings: Surroundings,
  ) {
    this.address = folder;
    this.prunesLate = COLAB_DRIVE.test(folder);
    this.minIntervalMs = this.prunesLate ? 60_000 : 0;
    this.label = this.prunesLate ? `${folder} (Drive uploads it later)` : folder;
  }

  prepare(isChosenAgain: boolean): Promise<void> {
    return this.guarded(() => requireSameFolder(this.folder, this.surroundings().git.env, isChosenAgain));
  }

  list(prefix: string, detailed?: string): Promise<ListedFile[]> {
    return this.guarded(async () => {
      const folders = (await readdir(this.folder)).filter((name) => name.startsWith(prefix));
      const isShared = prefix !== detailed && ((await stat(this.folder)).mode & STICKY) !== 0;
      const listFolder = async (folder: string): Promise<ListedFile[]> => {
        if (folder === detailed) return this.listInDetail(folder);
        const path = join(this.folder, folder);
        const isForeign =
          isShared && (await lstat(path).catch(whenAbsent(null)))?.uid !== process.geteuid?.();
        // Another user's folder mostly can't be read, and holds nothing of ours.
        const isOthers = async () => (await lstat(path)).uid !== process.geteuid?.();
        const files = await readdir(path).catch(async (error: unknown) => {
          if (isAbsence(error) || (await isOthers())) return [];
          throw error;
        });
        return files.map((file) => ({ name: `${folder}/${file}`, isForeign }));
      };
      return (await pMap(folders, listFolder, this.atOnce)).flat();
    });
  }

  get(names: readonly string[]): Promise<Files> {
    const read = (name: string) =>
      readFile(join(this.folder, name)).then((data) => [[name, data] as const], whenAbsent([]));
    return this.guarded(async () => new Map((await pMap(names, read, this.atOnce)).flat()));
  }

  put(...groups: Files[]): Promise<void> {
    return this.guarded(async () => {
      const names = groups.flatMap((group) => [...group.keys()]);
      for (const folder of new Set(names.map((name) => dirname(join(this.folder, name))))) {
        // This is not recursive, so a destination that was unmounted a moment ago is not made again.
        await mkdir(folder, { mode: 0o700 }).catch(() => stat(folder).catch(() => mkdir(folder)));
        await removeAbandonedDrafts(folder);
      }
      for (const group of groups)
        await pMap(group, ([name, data]) => this.write(join(this.folder, name), data), {
          ...this.atOnce,
          stopOnError: false,
        }).catch(({ errors }: AggregateError) => Promise.reject(errors[0] as Error));
    });
  }

  remove(names: readonly string[]): Promise<void> {
    return this.guarded(async () => {
      for (const name of names) {
        if (this.prunesLate) await truncate(join(this.folder, name)).catch(toFault);
        await rm(join(this.folder, name), { force: true });
      }
    });
  }

  async freeBytes(): Promise<number> {
    const { bavail, bsize, blocks } = await this.guarded(() => statfs(this.folder));
    // Some network file systems report no size at all.
    return blocks === 0 ? Infinity : bavail * bsize - Math.min(RESERVE.most, blocks * bsize * RESERVE.share);
  }

  protected async listInDetail(folder: string): Promise<ListedFile[]> {
    const describe = async (file: string) => {
      const stats = await stat(join(this.folder, folder, file)).catch(whenAbsent(null));
      return stats ? [{ name: `${folder}/${file}`, bytes: stats.size, stamp: String(stats.ctimeMs) }] : [];
    };
    return (await pMap(await readdir(join(this.folder, folder)), describe, this.atOnce)).flat();
  }

  /** A file gets its name only once it is whole, on the disk and read back. */
  private async write(target: string, data: Buffer): Promise<void> {
    const draft = draftPath(dirname(target));
    const exclusive = { flag: 'wx', mode: 0o600, flush: true };
    try {
      await writeFile(draft, data, exclusive);
      if (!data.equals(await readFile(draft)))
        throw new Error(`${this.folder} gave back other bytes than were written`);
      // A mounted bucket can't rename. There a file appears only when it is closed, so it needs no draft.
      await rename(draft, target).catch(() => writeFile(target, data, exclusive));
    } finally {
      await rm(draft, { force: true }).catch(toFault);
    }
  }

  protected inTurn<T>(call: () => Promise<T>): Promise<T> {
    const queue = queuesByFolder.get(this.folder) ?? pLimit(1);
    queuesByFolder.set(this.folder, queue);
    return queue(call);
  }

  protected async guarded<T>(use: () => Promise<T>): Promise<T> {
    const { place, git } = this.surroundings();
    const mount = place.foreignMountOf(this.folder);
    if (mount !== undefined && !(await mountAnswers(mount, git)))
      throw new Error(`${this.folder} does not answer`);
    return this.inTurn(use).catch((error: unknown) => {
      if (!isSystemError(error)) throw error;
      const code = String(errorCode(error));
      const message = `${this.folder} ${CAUSES[code] ?? `failed: ${errorMessage(error)}`}`;
      throw new (FAILURES[code] ?? Error)(message, { cause: error });
    });
  }
}
