import { basename } from 'node:path';
import { readHead, type Head } from '../git/head';
import { perform, type GitOptions } from '../git/runner';
import type { Task } from '../git/task';
import type { Workspace, WorkspaceIdentity } from '../snapshot';
import { attempt, Fault } from '../system/fault';
import { absolutePath } from '../system/paths';
import { readRemote } from './remote';
import { createSalt, isSparse, readSalt, readSaltFromIndex, saltPath } from './salt';
import { xxh3 } from './xxh3';

export interface Identity {
  workspace: Workspace;
  problem?: string;
  /** The file that this very call made to hold the id. */
  createdFile?: string;
}

/** Where the salt lives: the work tree's root, or the folder itself outside a repository. */
export function saltRoot(root: string, { folder, repository }: Head): string {
  if (repository === null || repository instanceof Fault) return folder ?? absolutePath(root);
  return repository.workTree ?? repository.top;
}

/** `create` is for an explicit request alone: opening a folder writes nothing. */
export function* readIdentity(root: string, head: Head, create: boolean): Task<Identity> {
  const { repository } = head;
  const folder = saltRoot(root, head);
  const name = basename(folder) || folder;
  const unknown = (problem: string): Identity => ({ workspace: { id: null, name, source: null }, problem });

  if (repository instanceof Fault) return unknown(repository.message);
  const remote = repository && (yield* readRemote(repository));
  if (remote instanceof Fault) return unknown(`The remote could not be read. ${remote.message}`);
  if (remote) {
    return {
      workspace: {
        id: xxh3(remote.url),
        name: remote.url.split('/').findLast((part) => /[^.]/.test(part)) ?? name,
        source: 'remote',
      },
    };
  }

  let salt = attempt(() => readSalt(folder));
  if (salt === 'absent' && repository && isSparse(repository)) salt = yield* readSaltFromIndex(folder);
  const creates = salt === 'absent' && create;
  if (creates) salt = attempt(() => createSalt(folder, repository));
  if (salt instanceof Fault) return unknown(salt.message);
  if (salt === 'absent') return unknown('With no remote, the id is made when you first copy it');
  if (salt === 'unwritable') return { workspace: { id: xxh3(folder), name, source: 'path' } };
  return {
    workspace: { id: xxh3(salt.text), name, source: 'salt' },
    ...(creates && { createdFile: saltPath(folder) }),
  };
}

/** The id and the name alone, as a rescue or a safety copy records them. It creates no salt. */
export async function readWorkspace(root: string, git: GitOptions): Promise<WorkspaceIdentity> {
  const head = await perform(readHead(root, git.env), git);
  const { id, name } = (await perform(readIdentity(root, head, false), git)).workspace;
  return { id, name };
}
