// Tells a file that git has overwritten with a commit's version from one that was edited and staged.
import type { Repository } from '../../git/repository';
import { RepositoryGit } from '../../git/repository-git';
import type { GitOptions } from '../../git/runner';
import { bytes, joinBytes, type Bytes } from '../../system/bytes';

const MAX_COMMITS = 200;
const MAX_FILES = 50;

/** The files whose content is exactly their version in a recent commit, or at the tip of a local branch. */
export async function checkedOutFiles(
  repository: Repository,
  blobs: ReadonlyMap<Bytes, string>,
  options: GitOptions,
): Promise<Bytes[]> {
  const names = [...blobs.keys()].filter((name) => !name.includes('\n')).slice(0, MAX_FILES);
  if (names.length === 0) return [];
  const git = new RepositoryGit(repository, options);
  const listed = await Promise.all(
    [['--all'], ['--no-walk', '--branches']].map((from) =>
      git.attempt(['rev-list', `--max-count=${MAX_COMMITS}`, ...from]),
    ),
  );
  const commits = [...new Set(listed.flatMap(({ stdout }) => stdout.split('\n').filter(Boolean)))];
  const input = joinBytes(
    names.flatMap((name) => commits.map((commit) => bytes`${commit}:${name}`)),
    '\n',
  );
  const found = (await git.attempt(['cat-file', '--batch-check=%(objectname)'], { input })).stdout.split(
    '\n',
  );
  return names.filter((name, index) =>
    found.slice(index * commits.length, (index + 1) * commits.length).some((id) => id === blobs.get(name)),
  );
}
