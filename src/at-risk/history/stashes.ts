import { readStateFile } from '../../git/operation';
import { isObjectId } from '../../git/refs/loose';
import { resolveRef } from '../../git/refs/resolve';
import type { Repository } from '../../git/repository';
import type { RepositoryGit } from '../../git/repository-git';
import { bytes, toText } from '../../system/bytes';
import type { Commit, Ref } from '../model';
import { LOG } from './graph';

/** With the stash that a rebase or merge set aside by itself, which no list shows. `top` is `refs/stash`. */
export async function readStashes(
  git: RepositoryGit,
  repository: Repository,
  top: Ref | undefined,
): Promise<Commit[]> {
  const automatic = [
    readStateFile(repository, 'rebase-merge/autostash'),
    readStateFile(repository, 'rebase-apply/autostash'),
    resolveRef(repository, bytes`MERGE_AUTOSTASH`).id ?? '',
  ]
    .filter(isObjectId)
    .map((id) => ({ id, subject: 'autostash', source: 'autostash' }));
  if (!top) return automatic;
  const listed: Omit<Commit, 'source'>[] = [];
  await git.records([...LOG, '--format=tformat:%H%n%gs', '--walk-reflogs', 'refs/stash', '--'], (record) => {
    const [id = '', subject = ''] = toText(record).split('\n');
    listed.push({ id, subject });
  });
  const stashes = listed.length > 0 ? listed : [{ id: top.id, subject: 'stash' }];
  return [...automatic, ...stashes.map((stash, index) => ({ ...stash, source: `stash@{${index}}` }))];
}

/** The branch that a stash was made on, going by the message that git gives it. */
export const branchOfStash = (subject: string): string | undefined =>
  /^(?:WIP on|On) (\S+):/.exec(subject)?.[1];
