// Which files each stash holds. A stash never changes, so each is read once, and any number of them with three gits.
import type { Commit } from '../../at-risk/model';
import { inputLines, type RepositoryGit } from '../../git/repository-git';
import { joinBytes, type Bytes } from '../../system/bytes';
import type { Ledger } from '../store/ledger';

export type StashedFiles = NonNullable<Ledger['stashes']>;

const DIFF = ['diff-tree', '--stdin', '-r', '-z', '--root', '--raw', '--diff-filter=d'];

/** By commit, the files that it adds or changes. Each line names a commit, and the parent to compare it with. */
async function changedBy(git: RepositoryGit, lines: readonly string[]): Promise<Map<string, Bytes[]>> {
  const changed = new Map<string, Bytes[]>();
  const records = (await git.run(DIFF, { input: inputLines(lines) })).stdout.split('\0');
  for (let [at, names] = [0, [] as Bytes[]]; at < records.length - 1; at++) {
    if (records[at]?.startsWith(':')) names.push(records[++at] as Bytes);
    else changed.set(records[at] as string, (names = []));
  }
  return changed;
}

export async function readStashes(
  git: RepositoryGit,
  stashes: readonly Commit[],
  known: StashedFiles = {},
): Promise<StashedFiles> {
  const found = Object.fromEntries(stashes.flatMap(({ id }) => (known[id] ? [[id, known[id]]] : [])));
  const fresh = stashes.map(({ id }) => id).filter((id) => !known[id]);
  if (fresh.length === 0) return found;
  // A stash's parents are its commit and its index. A third, which most stashes lack, holds its untracked files.
  const families = (
    await git.lines(['rev-list', '--no-walk', '--parents', '--stdin'], inputLines(fresh))
  ).map((line) => line.split(' ') as string[]);
  const changed = await changedBy(git, [
    ...new Set(families.flatMap(([id, base, ...others]) => [`${id} ${base}`, ...others])),
  ]);
  const namesIn = (commit = '') => changed.get(commit) ?? [];
  const input = joinBytes(
    families.flatMap(([, , , untracked]) => namesIn(untracked)),
    '\0',
  );
  const ignored = new Set(
    input ? (await git.attempt(['check-ignore', '-z', '--stdin'], { input })).stdout.split('\0') : [],
  );
  for (const [id = '', , index, untracked] of families)
    found[id] = {
      changed: [untracked, id, index].flatMap(namesIn),
      ignored: namesIn(untracked).filter((name) => ignored.has(name)),
    };
  return found;
}
