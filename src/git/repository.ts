import { existsSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, sep } from 'node:path';
import { NO_BYTES, toText, type Bytes } from '../system/bytes';
import { attempt, attemptOr, Fault, orThrow } from '../system/fault';
import { absolutePath, realPath } from '../system/paths';
import { readSmallFile } from '../system/read-file';
import { isOverrideOn, type Env } from '../system/variables';
import { isOn, lastEntry, readConfig, readOptionalConfig, type ConfigEntry } from './config';
import { refFormat, type RefFormat } from './refs/format';
import { readRefFile } from './refs/loose';

interface GitFolders {
  gitDir: string;
  /** Differs from `gitDir` in a linked worktree. */
  commonDir: string;
  headFile: Bytes | Fault;
}

/** What was on disk at one moment. It is read again for every capture, so it can't be stale. */
export interface Repository extends GitFolders {
  /** The folder that holds `.git`, or the git folder itself. Git is run here. */
  top: string;
  /** Null in a bare repository, and when the opened folder is inside `.git`. */
  workTree: string | null;
  config: ConfigEntry[] | Fault;
  format: RefFormat | Fault;
}

/** Not `path.resolve`: it would fold `..` before the system has followed the symlinks. */
function follow(base: string, pointer: string): string {
  return realPath(isAbsolute(pointer) ? pointer : base + sep + pointer);
}

function readPointer(file: string, prefix: string): string {
  const text = readSmallFile(file);
  const pointer = text?.startsWith(prefix) && toText(text.slice(prefix.length).replace(/[\r\n]{1,8}$/, ''));
  const target = pointer && attemptOr(null, () => follow(dirname(file), pointer));
  if (!target) throw new Fault('damaged', `${file} does not point to a git folder`);
  return target;
}

/** Null when `gitDir` is no git folder. One whose HEAD is bad is returned with that fault. */
function inspect(gitDir: string): GitFolders | null {
  const pointer = `${gitDir}${sep}commondir`;
  const commonDir = existsSync(pointer) ? readPointer(pointer, '') : gitDir;
  if (!existsSync(`${commonDir}${sep}objects`) || !existsSync(`${commonDir}${sep}refs`)) return null;
  const path = `${gitDir}${sep}HEAD`;
  const text = attempt(() => readRefFile(path) ?? NO_BYTES);
  const valid = text instanceof Fault || /^(ref:[ \t\r\n]*refs\/|[0-9a-f]{40})/i.test(text);
  const headFile = valid ? text : new Fault('damaged', `${path} is damaged: it names no branch or commit`);
  return { gitDir, commonDir, headFile };
}

function open(top: string, folders: GitFolders, hasWorkTree: boolean): Repository {
  const { gitDir, commonDir, headFile } = folders;
  const shared = attempt(() => readConfig(`${commonDir}${sep}config`));
  const format = attempt(() => refFormat(orThrow(shared)));
  const perWorktree = isOn(shared, 'extensions.worktreeconfig');
  const config = perWorktree
    ? attempt(() => [...orThrow(shared), ...readOptionalConfig(`${gitDir}${sep}config.worktree`)])
    : shared;

  let workTree = hasWorkTree ? top : null;
  // A linked worktree does not inherit `core.bare` or `core.worktree` from the main one.
  if (!(config instanceof Fault) && (gitDir === commonDir || perWorktree)) {
    const elsewhere = lastEntry(config, 'core.worktree')?.value;
    if (isOn(config, 'core.bare')) workTree = null;
    else if (elsewhere) workTree = attemptOr(null, () => follow(gitDir, elsewhere));
  }
  return { top, gitDir, commonDir, headFile, workTree, config, format };
}

/** The repository whose top is exactly `folder`. */
export function repositoryAt(folder: string): Repository | null {
  const dotGit = folder.endsWith(sep) ? `${folder}.git` : `${folder}${sep}.git`;
  const stats = statSync(dotGit, { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) {
    const folders = inspect(readPointer(dotGit, 'gitdir: '));
    if (!folders) throw new Fault('damaged', `${dotGit} does not point to a git folder`);
    return open(folder, folders, true);
  }
  const inner = stats && inspect(dotGit);
  if (inner) return open(folder, inner, true);
  // A `.git` that this user may not enter is still a repository, whose id must not slip to a salt.
  if (stats) statSync(`${dotGit}${sep}HEAD`, { throwIfNoEntry: false });
  const bare = existsSync(`${folder}${sep}HEAD`) && inspect(folder);
  return bare ? open(folder, bare, false) : null;
}

/** A repository that is named outright, as a bare one of dotfiles is, and that no search would find. */
export interface GitLocation {
  gitDir: string;
  workTree: string;
}

/** The location that `GIT_DIR` and `GIT_WORK_TREE` name, if both are set. */
export function locationIn({ GIT_DIR, GIT_WORK_TREE }: Env): GitLocation | undefined {
  return GIT_DIR && GIT_WORK_TREE
    ? { gitDir: absolutePath(GIT_DIR), workTree: absolutePath(GIT_WORK_TREE) }
    : undefined;
}

export function repositoryIn({ gitDir, workTree }: GitLocation): Repository {
  const folders = inspect(statSync(gitDir).isFile() ? readPointer(gitDir, 'gitdir: ') : realPath(gitDir));
  if (!folders) throw new Fault('damaged', `GIT_DIR names ${gitDir}, which is no git folder`);
  const top = realPath(workTree);
  // The variable outranks `core.bare` and `core.worktree`.
  return { ...open(top, folders, true), workTree: top };
}

function mayClimb(from: string, to: string, env: Env): boolean {
  if (from === to) return false;
  const ceilings = env.GIT_CEILING_DIRECTORIES?.split(delimiter).filter((path) => isAbsolute(path));
  if (ceilings?.some((ceiling) => attemptOr(ceiling, () => realPath(ceiling)) === to)) return false;
  return isOverrideOn(env.GIT_DISCOVERY_ACROSS_FILESYSTEM) || statSync(from).dev === statSync(to).dev;
}

/**
 * Finds the repository as git does, from a real path upwards. Git climbs past a `.git` with a damaged
 * HEAD; so do we, but with nothing above it we return it, as its remote can still be read.
 */
export function findRepository(realFolder: string, env: Env = process.env): Repository | null {
  let damaged: Repository | null = null;
  for (let folder = realFolder, more = true; more; folder = dirname(folder)) {
    const found = repositoryAt(folder);
    if (found && !(found.headFile instanceof Fault && found.headFile.kind === 'damaged')) return found;
    damaged ??= found;
    more = mayClimb(folder, dirname(folder), env);
  }
  return damaged;
}

/** The first file that git would wait on for ever. */
export function specialFile(repository: Repository): Fault | undefined {
  return [repository.headFile, repository.config].find(
    (read): read is Fault => read instanceof Fault && read.kind === 'special',
  );
}
