import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { mountAnswers } from '../git/reach';
import type { GitOptions } from '../git/runner';
import type { Place } from '../place/place';
import { pathIn, toText, type Bytes } from '../system/bytes';
import { Fault, toFault, whenAbsent } from '../system/fault';
import { warningAbout, type Warning } from '../system/warning';
import type { RemoteAnswer } from './model';

export interface ScanOptions {
  git: GitOptions;
  place: Place;
  /**
   * False runs no clean filter, which could write into `.git` as LFS does. A filtered file that was only
   * touched then counts as changed: harmless in a rescue, but a false alarm in a list.
   */
  filters?: boolean;
  /** Asks each repository's remotes what they have. Without it, a scan uses no network. */
  verify?: boolean;
  /** Passes over a repository's other worktrees, and the branches that they have checked out. */
  ownWorktreeOnly?: boolean;
  /** Does not look into the repository's worktrees that lie outside the folders. Their branches still count. */
  skipsOuterWorktrees?: boolean;
  /** What remotes have answered in this process. A scan that asks them adds to it. */
  answers?: Map<string, RemoteAnswer>;
}

export interface FolderEntry {
  name: Bytes;
  isFolder: boolean;
}

/** One look at the disk. What can't be read becomes a problem, and never reads as absent. */
export class Look {
  readonly problems: Warning[] = [];
  private readonly mounts = new Map<string, Promise<boolean>>();

  constructor(readonly options: ScanOptions) {}

  report(path: string, predicate: string): void {
    const problem = warningAbout(path, 'unchecked', predicate);
    if (!this.problems.some(({ sentence }) => sentence === problem.sentence)) this.problems.push(problem);
  }

  /** Runs `read`, unless `path` is on a dead mount. Any fault costs only that path. */
  async orReport<T>(path: string, fallback: T, read: () => T | Promise<T>): Promise<T> {
    try {
      await this.requireAnswer(path);
      return await read();
    } catch (error) {
      this.options.git.signal?.throwIfAborted();
      this.report(path, `could not be checked: ${toFault(error).message}`);
      return fallback;
    }
  }

  /** The entries of `base`/`folder`; none when it is absent. */
  list(base: string, folder: Bytes): Promise<FolderEntry[]> {
    this.options.git.signal?.throwIfAborted();
    return this.orReport(join(base, toText(folder)), [], async () => {
      const options = { withFileTypes: true, encoding: 'latin1' } as const;
      const entries = await readdir(pathIn(base, folder), options).catch(whenAbsent([]));
      return entries.map((entry) => ({ name: entry.name as Bytes, isFolder: entry.isDirectory() }));
    });
  }

  /** Null for anything but a regular file. */
  sizeOf(base: string, file: Bytes): Promise<number | null> {
    return this.orReport(join(base, toText(file)), null, async () => {
      const stats = await lstat(pathIn(base, file)).catch(whenAbsent(null));
      return stats?.isFile() ? stats.size : null;
    });
  }

  private async requireAnswer(path: string): Promise<void> {
    const point = this.options.place.foreignMountOf(path);
    if (point === undefined) return;
    if (!this.mounts.has(point)) this.mounts.set(point, mountAnswers(point, this.options.git));
    if (!(await this.mounts.get(point))) throw new Fault('unreadable', 'its mount does not answer');
  }
}
