import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readOptionalConfig } from '../git/config';
import { repositoryAt, type Repository } from '../git/repository';
import { toText, trimAsciiEnd } from '../system/bytes';
import { attemptOr } from '../system/fault';
import { realPath } from '../system/paths';
import { readSmallFile } from '../system/read-file';

/** Every work tree that shares this repository's refs and still exists. */
export function worktreesOf({ commonDir }: Repository): string[] {
  const admin = join(commonDir, 'worktrees');
  const main = () => repositoryAt(basename(commonDir) === '.git' ? dirname(commonDir) : commonDir)?.workTree;
  const linked = attemptOr([], () => readdirSync(admin)).map((name) => () => {
    const dotGit = toText(trimAsciiEnd(readSmallFile(join(admin, name, 'gitdir')) ?? ''));
    return dirname(realPath(resolve(admin, name, dotGit)));
  });
  return [main, ...linked].flatMap((find) => attemptOr(null, find) ?? []);
}

/** Submodule names by path. A restore needs the name to find the URL. */
export function submoduleNames(workTree: string): Map<string | null, string> {
  const entries = attemptOr([], () => readOptionalConfig(join(workTree, '.gitmodules')));
  return new Map(
    entries.flatMap(({ key, value }) => {
      const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
      return name === undefined ? [] : [[value, name] as const];
    }),
  );
}
