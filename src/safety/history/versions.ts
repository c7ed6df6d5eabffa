// What files were at the moment of a copy: as the copy holds them, or else as its commit had them.
import { lstatSync, readlinkSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { repositoryAt, type Repository } from '../../git/repository';
import { RepositoryGit } from '../../git/repository-git';
import { readList, type RescuedSite } from '../../rescue/restore/contents';
import { joinBytes, pathIn, type Bytes } from '../../system/bytes';
import { attemptOr, unlessAbsent } from '../../system/fault';
import { hashFile, shortHash } from '../../system/file-hash';
import { pathInCopy, pathOnDisk } from '../checkout/paths';
import type { Copy, OpenedCopy } from './listing';

export interface Version {
  file: string | Buffer;
  /** The target, for a symlink. */
  link?: string | Buffer;
  size: number;
  mode: number;
  sha256: string;
}

/** By their paths in the copy. A file that was not there has none. */
export type Versions = Map<string, Version>;

/** Null when nothing is there, and `other` for a folder or a special file. */
export async function versionAt(file: string | Buffer): Promise<Version | 'other' | null> {
  const stats = unlessAbsent(null, () => lstatSync(file));
  if (!stats) return null;
  const link = stats.isSymbolicLink() ? readlinkSync(file, 'buffer') : undefined;
  if (!link && !stats.isFile()) return 'other';
  return {
    file,
    link,
    size: stats.size,
    mode: stats.mode & 0o777,
    sha256: link ? shortHash(link) : await hashFile(file),
  };
}

const hasSameContent = (a: Version, b: Version): boolean => a.sha256 === b.sha256 && !a.link === !b.link;

/** Git knows only whether a file can be run, so no other bit of the mode counts. */
export const isSameVersion = (a: Version, b: Version): boolean =>
  hasSameContent(a, b) && (Boolean(a.link) || ((a.mode ^ b.mode) & 0o100) === 0);

/** The commits of one repository in this checkout. Objects from a copy are added in a scratch folder, never to it. */
export class Commits {
  private readonly git: RepositoryGit;
  private env: Record<string, string> = {};

  constructor(
    readonly repository: Repository,
    private readonly top: string,
    private readonly scratch: string,
    { git }: ScanOptions,
  ) {
    this.git = new RepositoryGit(repository, git);
  }

  static at(folder: string, top: string, scratch: string, options: ScanOptions): Commits | undefined {
    const repository = attemptOr(null, () => repositoryAt(folder));
    return repository ? new Commits(repository, top, scratch, options) : undefined;
  }

  /** Whether `commit` can be read, with the help of the site's bundle where the repository lacks it. */
  async reach(commit: string, { parts }: RescuedSite): Promise<boolean> {
    const has = async () =>
      (await this.git.attempt(['cat-file', '-e', commit], { env: this.env })).code === 0;
    const bundle = parts.get('commits.bundle');
    if ((await has()) || !bundle) return has();
    this.env = {
      GIT_OBJECT_DIRECTORY: await mkdtemp(join(this.scratch, 'objects-')),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: join(this.repository.commonDir, 'objects'),
    };
    await this.git.attempt(['bundle', 'unbundle', bundle.file], { env: this.env, timeoutMs: 0 });
    return has();
  }

  /** The paths of the files that differ between `commit` and HEAD. */
  async changedSince(commit: string): Promise<string[]> {
    const { stdout } = await this.git.attempt(
      ['diff-tree', '-r', '-z', '--name-only', commit, 'HEAD', '--'],
      { env: this.env },
    );
    return stdout
      .split('\0')
      .filter(Boolean)
      .map((name) => this.pathOf(name));
  }

  /** The wanted files of a commit, as a checkout would write them. */
  async versions(commit: string, wants: (path: string) => boolean): Promise<Versions> {
    const folder = await mkdtemp(join(this.scratch, 'commit-'));
    const env = { ...this.env, GIT_INDEX_FILE: `${folder}.index` };
    const nameIn = (line: Bytes) => line.slice(line.indexOf('\t') + 1);
    const { stdout } = await this.git.attempt(['ls-tree', '-r', '-z', commit], { env });
    const lines = stdout
      .split('\0')
      .filter((line) => / blob /.test(line.slice(0, 12)) && wants(this.pathOf(nameIn(line))));
    const found: Versions = new Map();
    if (lines.length === 0) return found;
    await this.git.run(['update-index', '-z', '--index-info'], { env, input: joinBytes(lines, '\0') });
    await this.git.run(['checkout-index', '-a', `--prefix=${folder}/`], { env, timeoutMs: 0 });
    for (const name of lines.map(nameIn))
      found.set(this.pathOf(name), (await versionAt(pathIn(folder, name))) as Version);
    return found;
  }

  private pathOf(name: Bytes): string {
    return pathInCopy(this.top, this.repository.top, name);
  }
}

/** One repository or folder of a copy, with where it is in this checkout. */
export interface PlacedSite {
  site: RescuedSite;
  folder: string;
  pathOf: (name: Bytes) => string;
  /** Undefined where this checkout has no repository there. */
  commits?: Commits;
}

/** The folder that the paths of a copy started from, on the machine that made it. */
export const originOf = (copy: Copy, { sites }: OpenedCopy): string =>
  copy.record?.summary.folder ?? sites[0]?.entry.path ?? '';

export function placeSites(copy: Copy, opened: OpenedCopy, top: string, options: ScanOptions): PlacedSite[] {
  const origin = originOf(copy, opened);
  return opened.sites.map((site) => {
    const folder = join(pathOnDisk(top, pathInCopy(origin, site.entry.path)).toString(), '.');
    const pathOf = (name: Bytes) => pathInCopy(origin, site.entry.path, name);
    return { site, folder, pathOf, commits: Commits.at(folder, top, opened.scratch, options) };
  });
}

export interface Moment {
  versions: Versions;
  /** The commits that the copy builds on and that are not to be had here, so that only the files it holds are known. */
  missingCommits: string[];
}

export async function versionsIn(
  sites: readonly PlacedSite[],
  { lacking }: OpenedCopy,
  wants: (path: string) => boolean,
): Promise<Moment> {
  const moment: Moment = { versions: new Map(), missingCommits: [] };
  for (const { site, pathOf, commits } of sites) {
    const { head } = site.entry;
    const notAsCommitted = new Set([
      ...[...readList(site, 'deleted'), ...site.files.keys()].map(pathOf),
      ...lacking,
    ]);
    const isReached = head !== null && (await commits?.reach(head, site));
    if (head && !isReached) moment.missingCommits.push(head);
    const committed = isReached
      ? await commits?.versions(head, (path) => wants(path) && !notAsCommitted.has(path))
      : [];
    const held = Array.from(site.files, ([name, file]) => [pathOf(name), file] as const);
    for (const [path, version] of [...(committed ?? []), ...held])
      if (wants(path)) moment.versions.set(path, version);
  }
  return moment;
}
