import { join } from 'node:path';
import { toText } from '../system/bytes';
import { specialFile, type Repository } from './repository';
import { RepositoryGit } from './repository-git';
import type { GitOptions } from './runner';

/** With `matching`, git names a folder only if a pattern covers it, and not one that merely holds ignored files. */
const LIST_IGNORED = [
  ...['status', '-z', '--porcelain=v2', '--no-renames', '--ignore-submodules'],
  ...['--ignored=matching', '--untracked-files=normal'],
];

/** The outermost folders in which no edit can matter to git. Null when git can't tell. */
export async function readIgnoredFolders(
  repository: Repository,
  options: GitOptions,
): Promise<Set<string> | null> {
  const { workTree } = repository;
  if (!workTree || specialFile(repository)) return null;
  const folders = new Set<string>();
  const listed = new RepositoryGit(repository, options).records(LIST_IGNORED, (record) => {
    if (record.startsWith('! ') && record.endsWith('/'))
      folders.add(join(workTree, toText(record.slice(2, -1))));
  });
  return listed.then(
    () => folders,
    () => null,
  );
}
