import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { lastEntry, readOptionalConfig } from '../git/config';
import { resolveRef } from '../git/refs/resolve';
import { repositoryAt, type Repository } from '../git/repository';
import { bytes, toText, trimAsciiEnd } from '../system/bytes';
import { attemptOr, unlessAbsent } from '../system/fault';
import { realPath } from '../system/paths';
import { readSmallFile } from '../system/read-file';
import type { Look } from './look';
import type { Site } from './model';
import type { Head } from '../git/head';

export interface Worktrees {
  /** Every work tree that shares the repository's refs and can be reached, the main one first. */
  paths: string[];
  /** The detached HEADs of the others: nothing else may reach their commits. */
  strandedHeads: string[];
  /** What git calls the HEAD of each, for reading their reflogs. */
  headNames: string[];
  /** The branches that the other work trees have checked out. */
  busyRefs: string[];
}

async function foldersIn(look: Look, folder: string): Promise<string[]> {
  const entries = await look.list(folder, bytes``);
  return entries.filter(({ isFolder }) => isFolder).map(({ name }) => join(folder, toText(name)));
}

/** Null when the work tree was moved or deleted. One that can't be reached is a problem too. */
async function linkedWorkTree(look: Look, admin: string): Promise<string | null> {
  const pointer = await look.orReport(admin, null, () => readSmallFile(join(admin, 'gitdir')));
  if (!pointer) return null;
  const dotGit = resolve(admin, toText(trimAsciiEnd(pointer)));
  return look.orReport(dirname(dotGit), null, () => unlessAbsent(null, () => dirname(realPath(dotGit))));
}

function headIn(repository: Repository, gitDir: string) {
  const headFile = attemptOr(null, () => readSmallFile(join(gitDir, 'HEAD'))) ?? bytes``;
  return resolveRef({ ...repository, gitDir, headFile }, bytes`HEAD`);
}

const branchIn = (repository: Repository, gitDir: string): string[] =>
  gitDir === repository.gitDir ? [] : headIn(repository, gitDir).chain.slice(1).map(toText);

function detachedHead(repository: Repository, gitDir: string): string[] {
  const { chain, id } = headIn(repository, gitDir);
  return chain.length === 1 && id ? [id] : [];
}

export async function worktreesOf(look: Look, repository: Repository): Promise<Worktrees> {
  const { commonDir } = repository;
  const top = basename(commonDir) === '.git' ? dirname(commonDir) : commonDir;
  const main = top === repository.top ? repository : await look.orReport(top, null, () => repositoryAt(top));
  const found: Worktrees = {
    paths: main?.workTree ? [main.workTree] : [],
    strandedHeads: [],
    headNames: ['main-worktree/HEAD'],
    busyRefs: main?.workTree ? branchIn(repository, commonDir) : [],
  };
  for (const admin of await foldersIn(look, join(commonDir, 'worktrees'))) {
    const path = await linkedWorkTree(look, admin);
    found.headNames.push(`worktrees/${basename(admin)}/HEAD`);
    if (path) found.busyRefs.push(...branchIn(repository, admin));
    if (path) found.paths.push(path);
    else found.strandedHeads.push(...detachedHead(repository, admin));
  }
  return found;
}

/** Tells the refs that are not one worktree's business. A linked one has only its branch, and the main one all that no other has. */
export function refsOfOthers(
  { gitDir, commonDir }: Repository,
  head: Head,
  others: readonly string[],
): (ref: string) => boolean {
  if (gitDir !== commonDir) return (ref) => !head.chain.map(toText).includes(ref);
  const taken = others.flatMap((path) => {
    const repository = attemptOr(null, () => repositoryAt(path));
    return repository ? resolveRef(repository, bytes`HEAD`).chain.map(toText) : [];
  });
  return (ref) => taken.includes(ref);
}

/** The git folders of submodules, which stay when a submodule is no longer checked out. */
export async function storedSubmodules(look: Look, folder: string): Promise<string[]> {
  const found: string[] = [];
  for (const inner of await foldersIn(look, folder))
    found.push(...(existsSync(join(inner, 'HEAD')) ? [inner] : await storedSubmodules(look, inner)));
  return found;
}

/** What `.gitmodules` says, by path. */
export function submodulesOf(workTree: string): Map<string | null, Site['submodule']> {
  const entries = attemptOr([], () => readOptionalConfig(join(workTree, '.gitmodules')));
  return new Map(
    entries.flatMap(({ key, value }) => {
      const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
      if (name === undefined) return [];
      return [[value, { name, url: lastEntry(entries, `submodule.${name}.url`)?.value ?? '' }] as const];
    }),
  );
}
