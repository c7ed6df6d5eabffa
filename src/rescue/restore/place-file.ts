// Puts files into a folder without ever replacing one, and without following a symlink.

import {
  constants,
  linkSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  type Stats,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { hashFile } from '../../system/file-hash';
import {
  bytes,
  isAtOrBelow,
  NO_BYTES,
  pathIn,
  relativeBytes,
  toBytes,
  toText,
  type Bytes,
} from '../../system/bytes';
import { attempt, Fault, unlessAbsent } from '../../system/fault';
import { publishExclusively } from '../../system/publish-file';
import { FILE_SUFFIX } from './names';

export const SUFFIX = toBytes(FILE_SUFFIX);
/** One name is enough, since files are placed in turn. The next run removes what a killed one left under it. */
const DRAFT = bytes`.run-context-file.partial`;
const NAME_LIMIT = 255;

export interface Content {
  file: string | Buffer;
  /** The target, for a symlink. */
  link?: string | Buffer;
  size: number;
  sha256?: string;
}

export async function hasContent(path: string | Buffer, stats: Stats, content: Content): Promise<boolean> {
  const { file, link, size, sha256 } = content;
  if (link !== undefined)
    return stats.isSymbolicLink() && readlinkSync(path, 'buffer').equals(Buffer.from(link));
  return (
    stats.isFile() && stats.size === size && (await hashFile(path)) === (sha256 ?? (await hashFile(file)))
  );
}

export const isRunnable = ({ mode }: { mode: number }): boolean => (mode & 0o100) !== 0;

/** Linux counts the bytes of a name, and other systems its characters. */
export function isTooLong(folder: string, path: Bytes): boolean {
  const name: string = process.platform === 'linux' ? path : toText(path);
  const pathLimit = { linux: 4095, darwin: 1023 }[process.platform as string] ?? 32_000;
  if (Buffer.byteLength(folder) + 1 + path.length > pathLimit) return true;
  return name.length > NAME_LIMIT && name.split('/').some(({ length }) => length > NAME_LIMIT);
}

const below = (folder: Bytes, name: Bytes) => (folder ? bytes`${folder}/${name}` : name);

export class FilePlacer {
  /** The folders that were asked for, each with the one that is used in its place. */
  private readonly folders = new Map<Bytes, Bytes>([[NO_BYTES, NO_BYTES]]);
  private readonly offLimits: Set<Bytes>;

  /** `gitFolders` may lie inside `top` under any name, and count as taken. The paths in `gone` count as free. */
  constructor(
    private readonly top: string,
    gitFolders: readonly string[] = [],
    private readonly gone: ReadonlySet<Bytes> = new Set(),
  ) {
    this.offLimits = new Set(gitFolders.map((folder) => relativeBytes(top, folder)));
  }

  statsOf(path: Bytes): Stats | undefined {
    if (isTooLong(this.top, path) || (this.gone.size > 0 && isAtOrBelow(this.gone, path))) return undefined;
    return unlessAbsent(undefined, () => lstatSync(pathIn(this.top, path), { throwIfNoEntry: false }));
  }

  /** What is at `path`, unless that is a folder or lies behind a symlink. */
  fileAt(path: Bytes): Stats | undefined {
    const stats = this.inParent(path) === path ? this.statsOf(path) : undefined;
    return stats?.isDirectory() ? undefined : stats;
  }

  /** Whether `path` is a folder of the work tree that no symlink leads to. */
  isFolder(path: Bytes): boolean {
    return this.statsOf(path)?.isDirectory() === true && this.folderFor(path) === path;
  }

  /** The folder that stands for `wanted`: itself, unless a file or a symlink is in the way. */
  folderFor(wanted: Bytes): Bytes {
    const known = this.folders.get(wanted);
    if (known !== undefined) return known;
    let path = this.inParent(wanted);
    while (this.offLimits.has(path) || this.statsOf(path)?.isDirectory() === false)
      path = bytes`${path}${SUFFIX}`;
    this.folders.set(wanted, path);
    return path;
  }

  /** Where `content` belongs: the first name that is free, or that holds the same already. */
  async locate(wanted: Bytes, content?: Content): Promise<{ path: Bytes; isThere: boolean }> {
    for (let path = this.inParent(wanted); ; path = bytes`${path}${SUFFIX}`) {
      const stats = this.statsOf(path);
      if (!stats || (content && (await hasContent(pathIn(this.top, path), stats, content))))
        return { path, isThere: Boolean(stats) };
    }
  }

  makeFolder(wanted: Bytes): void {
    mkdirSync(pathIn(this.top, this.folderFor(wanted)), { recursive: true });
  }

  /** Resolves to the path that the content is at. A file appears whole or not at all. */
  async place(wanted: Bytes, content: Content): Promise<Bytes> {
    const { path, isThere } = await this.locate(wanted, content);
    const [target, parent] = [pathIn(this.top, path), path.slice(0, Math.max(0, path.lastIndexOf('/')))];
    const draft = pathIn(this.top, below(parent, DRAFT));
    rmSync(draft, { force: true });
    if (isThere) return path;
    mkdirSync(pathIn(this.top, parent), { recursive: true });
    if (content.link !== undefined) {
      symlinkSync(content.link, target);
    } else if (attempt(() => linkSync(content.file, target)) instanceof Fault) {
      // The content is on another file system, or on one with no hard links.
      await copyFile(content.file, draft, constants.COPYFILE_EXCL);
      publishExclusively(draft, target);
    }
    return path;
  }

  private inParent(path: Bytes): Bytes {
    const slash = path.lastIndexOf('/');
    return slash < 0 ? path : below(this.folderFor(path.slice(0, slash)), path.slice(slash + 1));
  }
}
