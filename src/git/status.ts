import { Fault } from '../system/fault';
import type { Head } from './head';
import { runGit, type GitOptions } from './runner';

export const STATUS_TIMEOUT_MS = 60_000;

export type Dirty = { value: boolean; problem?: undefined } | { value: null; problem?: string };

/** One `git status`, ended at its first byte of output. */
export async function readDirty({ repository, fault }: Head, git: GitOptions): Promise<Dirty> {
  if (repository === null) return { value: null, problem: 'This folder is not in a git repository' };
  if (repository instanceof Fault) return { value: null, problem: repository.message };
  if (fault?.kind === 'special' || fault?.kind === 'oversized')
    return { value: null, problem: fault.message };
  if (!repository.workTree) return { value: null, problem: 'There is no work tree here' };

  // On one thread, the time that a status takes bounds the processor time that it costs.
  const args = [
    '-c',
    'core.preloadIndex=false',
    '-c',
    'index.threads=1',
    'status',
    '--porcelain',
    '--no-renames',
  ];
  const { failure, stdout } = await runGit(
    { cwd: repository.top, args, timeoutMs: STATUS_TIMEOUT_MS, onOutput: () => 'enough' },
    git,
  );
  return failure === null ? { value: stdout !== '' } : { value: null, problem: failure };
}
