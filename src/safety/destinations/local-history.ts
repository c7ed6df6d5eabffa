import { mkdirSync, readdirSync, readFileSync, rmdirSync, statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, unlessAbsent } from '../../system/fault';
import { nearestExisting } from '../../system/paths';
import { isDataFolderTemporary, localHistoryFolder } from '../../system/state-folder';
import { forEachInSlices } from '../../system/time-slices';
import type { Files, ListedFile, Surroundings } from './destination';
import { FolderDestination } from './folder';

/** Below this much free space, the work itself needs the disk more than its history does. */
const LOW_BYTES = 2e9;

/** The folder on this machine that every copy goes to first. It is made when it is first written to. */
export class LocalHistory extends FolderDestination {
  protected override readonly atOnce = { concurrency: 8 };

  constructor(surroundings: Surroundings) {
    super(localHistoryFolder(surroundings().git.env), surroundings);
  }

  /** The names of the series' folders. */
  get seriesFolders(): string[] {
    return unlessAbsent([], () => readdirSync(this.folder));
  }

  /** The names of the files in one of those. */
  filesIn(folder: string): string[] {
    return unlessAbsent([], () => readdirSync(join(this.folder, folder)));
  }

  /** An empty folder would still count as a history, and the next undo would copy the forgotten files into it again. */
  removeIfEmpty(folder: string): void {
    attempt(() => rmdirSync(join(this.folder, folder)));
  }

  async takesLargeFiles(): Promise<boolean> {
    return !isDataFolderTemporary(this.surroundings().git.env) && (await this.freeBytes()) >= LOW_BYTES;
  }

  override prepare(): Promise<void> {
    return this.guarded(() => Promise.resolve().then(() => void mkdirSync(this.folder, PRIVATE)));
  }

  /** A hook waits for this, and a blocking call costs a tenth of one that takes a turn of the thread pool. */
  override list(prefix: string, detailed?: string): Promise<ListedFile[]> {
    const describe = (folder: string, file: string): ListedFile[] => {
      const name = `${folder}/${file}`;
      if (folder !== detailed) return [{ name, isLocal: true }];
      const stats = statSync(join(this.folder, name), { throwIfNoEntry: false });
      return stats ? [{ name, isLocal: true, bytes: stats.size, stamp: String(stats.ctimeMs) }] : [];
    };
    const read = () =>
      (prefix === detailed ? [prefix] : this.seriesFolders.filter((name) => name.startsWith(prefix))).flatMap(
        (folder) => this.filesIn(folder).flatMap((file) => describe(folder, file)),
      );
    return this.guarded(() => Promise.resolve().then(read));
  }

  /** A long history is thousands of small files, so these are read with blocking calls too. */
  override get(names: readonly string[]): Promise<Files> {
    const files = new Map<string, Buffer>();
    const read = (name: string) =>
      unlessAbsent(undefined, () => files.set(name, readFileSync(join(this.folder, name))));
    return this.guarded(() => forEachInSlices(names, read).then(() => files));
  }

  override async put(...groups: Files[]): Promise<void> {
    await this.prepare();
    await super.put(...groups);
  }

  /** Nothing is kept in reserve, since large files stay out long before the disk is full. */
  override freeBytes(): Promise<number> {
    const { bavail, bsize, blocks } = statfsSync(nearestExisting(this.folder));
    return Promise.resolve(blocks === 0 ? Infinity : bavail * bsize);
  }

  /** The threads that other folders leave free are for this one, so its calls take no turns. */
  protected override inTurn<T>(call: () => Promise<T>): Promise<T> {
    return call();
  }
}

const PRIVATE = { recursive: true, mode: 0o700 };
