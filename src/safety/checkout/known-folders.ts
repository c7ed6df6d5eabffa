// The index that lets a folder's history, destination and copier follow it through moves and new clones.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ScanOptions } from '../../at-risk/look';
import { inputLines } from '../../git/repository-git';
import { runGit } from '../../git/runner';
import type { DestinationAddress } from '../../place/config/values';
import { attemptOr } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { dataFolder, stateFolder } from '../../system/state-folder';
import type { Env } from '../../system/variables';
import { firstIdOf, hasBirthTimes, inodeOf } from './folder-ids';
import { repositoryOf } from './top';

const COMMITS_SAMPLED = { among: 2000, every: 100, kept: 60 };

/** What the user last chose for a folder. */
export interface Chosen {
  /** The last destination that a command can reach. Its copies can still be read after copying has been stopped. */
  address?: DestinationAddress;
  /** Hooks send their copies there. */
  isOn: boolean;
  /** The user has stopped copies, so hooks make none. */
  isStopped?: boolean;
  /** When copies were turned on or stopped. */
  at?: number;
  /** The flags that came with the destination. */
  flags?: { include?: readonly string[]; exclude?: readonly string[]; maxSize?: number };
}

export interface KnownFolder {
  /** Names its locks, its ledgers and its copiers. */
  id: string;
  path: string;
  /** One for each time that the folder was made anew, the latest first. Each has a series of its own. */
  lives: { series: string; inode: string }[];
  /** The workspace id of its remote, and some of its commits, by which another project in its place is told. */
  project: { remote: string | null; commits: string[] };
  chosen?: Chosen;
  /** Set until it is saved, for one that was found under another path. */
  movedFrom?: string;
}

const indexFile = (env: Env, by: 'path' | 'inode' | 'series' | 'move', name: string) =>
  join(dataFolder(env), 'folders', `by-${by}`, by === 'path' || by === 'move' ? shortHash(name, 16) : name);

/** The file that changes whenever what is known of a path does. */
const recordFileOf = (path: string, env: Env): string => indexFile(env, 'path', path);

/** The private folder for a folder's locks and copiers. */
export const runFolderOf = ({ id }: Pick<KnownFolder, 'id'>, env: Env): string =>
  join(dataFolder(env), 'folders', id);

/** The private folder for a folder's ledgers. */
export const cacheFolderOf = ({ id }: Pick<KnownFolder, 'id'>, env: Env): string =>
  join(stateFolder(env), 'ledgers', id);

/** The projects that have been at a path, the latest first. */
export const foldersAt = (path: string, env: Env): KnownFolder[] =>
  attemptOr(undefined, () => readJsonFile<KnownFolder[]>(recordFileOf(path, env))) ?? [];

export const pathOfInode = (inode: string, env: Env): string | undefined =>
  attemptOr(undefined, () => readJsonFile<string>(indexFile(env, 'inode', inode)));

/** The ids of the series that belong to some known folder. */
export const claimedSeries = (env: Env): Set<string> =>
  new Set(attemptOr([], () => readdirSync(indexFile(env, 'series', ''))));

const hasInode = ({ lives }: KnownFolder, inode: string) => lives.some((life) => life.inode === inode);

/** The folder as it was known before it was moved here. Without birth times, a new folder can look like a deleted one. */
function movedTo(path: string, inode: string, { place, git: { env } }: ScanOptions): KnownFolder | undefined {
  const from = inode && hasBirthTimes() ? pathOfInode(inode, env) : undefined;
  if (from === undefined || inodeOf(from, place) === inode) return undefined;
  const known = foldersAt(from, env).find((folder) => hasInode(folder, inode));
  const lives = known?.lives.slice(known.lives.findIndex((life) => life.inode === inode)) ?? [];
  // The id stays behind where it is that of a later clone.
  const isIdFree = known?.lives.every((life) => life.series !== known.id || lives.includes(life));
  return (
    known && {
      ...known,
      id: isIdFree ? known.id : String(lives.at(-1)?.series),
      path,
      lives,
      movedFrom: from,
    }
  );
}

/** What is known of a folder, with no look at the project that is in it now. */
export function knownFolderAt(path: string, options: ScanOptions): KnownFolder | undefined {
  const [inode, here] = [inodeOf(path, options.place), foldersAt(path, options.git.env)];
  return here.find((folder) => hasInode(folder, inode)) ?? movedTo(path, inode, options) ?? here[0];
}

async function commitsAmong(path: string, args: string[], input: string[], { git }: ScanOptions) {
  const { stdout } = await runGit({ cwd: path, args: ['rev-list', ...args], input: inputLines(input) }, git);
  return stdout.split('\n').filter(Boolean) as string[];
}

/** Whether the repository at `path` has the remote of a known project, or one of its commits. */
async function isRelated(
  path: string,
  remote: string | null,
  { project }: KnownFolder,
  options: ScanOptions,
) {
  if (remote !== null && remote === project.remote) return true;
  const present = ['--no-walk', '--ignore-missing', '--stdin'];
  return (
    project.commits.length > 0 && (await commitsAmong(path, present, project.commits, options)).length > 0
  );
}

/** A repository with another remote and no commit in common is another project. */
async function isSameProject(known: KnownFolder, remote: string | null, inode: string, options: ScanOptions) {
  if (remote === null || (known.project.commits.length === 0 && hasInode(known, inode))) return true;
  return isRelated(known.path, remote, known, options);
}

async function projectOf({ path, project }: KnownFolder, remote: string | null, options: ScanOptions) {
  const isKnown = project.commits.length > 0 && (remote ?? project.remote) === project.remote;
  if (isKnown || repositoryOf(path)?.workTree !== path) return project;
  const { among, every, kept } = COMMITS_SAMPLED;
  const all = await commitsAmong(
    path,
    [`--max-count=${among}`, '--ignore-missing', '--stdin'],
    ['HEAD'],
    options,
  );
  const sample = all.filter((_, index) => index % every === 0 || index === all.length - 1);
  return {
    remote: remote ?? project.remote,
    commits: [...new Set([...sample, ...project.commits])].slice(0, kept),
  };
}

/** The folders that were moved away from `path` and then deleted, as an old clone is once the new one works. */
function setAsideAndDeleted(path: string, { place, git: { env } }: ScanOptions): KnownFolder[] {
  const places = attemptOr(undefined, () => readJsonFile<string[]>(indexFile(env, 'move', path))) ?? [];
  const deleted = places.filter((other) => !place.givesNoEvents(other) && !existsSync(other));
  const hasTurnedUp = (folder: KnownFolder) =>
    ![path, folder.path].includes(pathOfInode(folder.lives[0]?.inode ?? '', env) ?? path);
  return deleted.flatMap((other) => foldersAt(other, env).slice(0, 1)).filter((one) => !hasTurnedUp(one));
}

/** An id that no earlier series at this path has. */
function unusedId(wanted: string, others: readonly KnownFolder[]): string {
  const isUsed = others.some(({ lives }) => lives.some(({ series }) => series === wanted));
  return isUsed ? unusedId(shortHash(wanted, 12), others) : wanted;
}

/** The folder at `path`, as it is known or will be once it is saved. `remote` is the workspace id of its remote. */
export async function findFolder(
  path: string,
  remote: string | null,
  options: ScanOptions,
): Promise<KnownFolder> {
  const [inode, here] = [inodeOf(path, options.place), foldersAt(path, options.git.env)];
  const same = here.filter((folder) => hasInode(folder, inode));
  const moved = same.length > 0 ? undefined : movedTo(path, inode, options);
  let known: KnownFolder | undefined;
  for (const candidate of new Set([...same, ...(moved ? [moved] : []), ...here]))
    if (!known && (await isSameProject(candidate, remote, inode, options))) known = candidate;

  const life = { series: unusedId(firstIdOf(path, options.place), here), inode };
  const folder = known ?? { id: life.series, path, lives: [life], project: { remote, commits: [] } };
  const lives = inode === '' || hasInode(folder, inode) ? folder.lives : [life, ...folder.lives];
  // A new clone that was moved into the place of an earlier one has that one's history too.
  const replaced = here.filter(({ project }) => known === moved && remote && project.remote === remote);
  for (const old of inode === '' ? [] : setAsideAndDeleted(path, options))
    // A stop in the old clone was not meant for this one.
    if (await isRelated(path, remote, old, options))
      replaced.push({ ...old, chosen: old.chosen && { ...old.chosen, isStopped: false } });
  const all = [...lives, ...replaced.flatMap((other) => other.lives)];
  return {
    ...folder,
    lives: all.filter((one, index) => index === all.findIndex(({ series }) => series === one.series)),
    chosen: folder.chosen ?? replaced[0]?.chosen,
    project: await projectOf(folder, remote, options),
  };
}

function writeIndex({ path, lives }: KnownFolder, folders: KnownFolder[], env: Env): void {
  writeJsonFile(recordFileOf(path, env), folders);
  mkdirSync(indexFile(env, 'series', ''), { recursive: true, mode: 0o700 });
  for (const { series, inode } of lives) {
    writeFileSync(indexFile(env, 'series', series), '');
    if (inode) writeJsonFile(indexFile(env, 'inode', inode), path);
  }
}

/** What has been made at a path since a folder moved away from it goes on as a folder of its own. */
function leave(from: string, moved: KnownFolder, env: Env): void {
  const left = foldersAt(from, env).flatMap((other) => {
    const lives = other.lives.filter(({ series }) => !moved.lives.some((life) => life.series === series));
    const id = other.id === moved.id ? lives.at(-1)?.series : other.id;
    return lives.length > 0 ? [{ ...other, lives, id: id as string }] : [];
  });
  if (left.length > 0) writeJsonFile(recordFileOf(from, env), left);
  else rmSync(recordFileOf(from, env), { force: true });
  const moves = indexFile(env, 'move', from);
  writeJsonFile(moves, [...new Set([moved.path, ...(readJsonFile<string[]>(moves) ?? [])])]);
}

/** `chosen` replaces what was chosen before. Returns whether the folder was not known until now. */
export function saveFolder(folder: KnownFolder, env: Env, chosen?: Chosen): boolean {
  const here = foldersAt(folder.path, env);
  const isIt = ({ lives }: KnownFolder) =>
    lives.some(({ series }) => folder.lives.some((own) => own.series === series));
  const stored = here.find(isIt);
  if (folder.movedFrom !== undefined) leave(folder.movedFrom, folder, env);
  delete folder.movedFrom;
  folder.chosen = chosen ?? (stored?.id === folder.id ? stored.chosen : undefined) ?? folder.chosen;
  const folders = [
    JSON.parse(JSON.stringify(folder)) as KnownFolder,
    ...here.filter((other) => !isIt(other)),
  ];
  if (!isDeepStrictEqual(folders, here)) writeIndex(folder, folders, env);
  return stored === undefined;
}
