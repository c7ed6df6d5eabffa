// Where a restore will put the work, and what it meant once it has.
import { join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { runGit } from '../../git/runner';
import { Checkout } from '../../rescue/restore/checkout';
import { Refusal } from '../../rescue/restore/refusal';
import type { RestoreRequest } from '../../rescue/restore/restore';
import type { RestoreResult } from '../../results';
import { NO_BYTES, toText } from '../../system/bytes';

export type Restore = (request: RestoreRequest) => Promise<RestoreResult>;

/** The work's own branch is taken here, so it gets another. */
export interface OtherBranch {
  from: string;
  to: string;
  /** Another worktree has `from` checked out. Otherwise it has commits that the work lacks. */
  isInUse: boolean;
}

export interface Forecast {
  otherBranch?: OtherBranch;
  /** The folder has work of its own, so the restore can only go beside it. */
  isBeside?: boolean;
}

export const canGoBeside = (error: unknown): error is Refusal =>
  error instanceof Refusal && ['OWN_WORK', 'IN_THE_WAY'].includes(error.code);

async function ask(cwd: string, { git }: ScanOptions, ...args: string[]): Promise<string> {
  return toText((await runGit({ cwd, args }, git)).stdout);
}

async function otherBranchOf(
  { renamed, branch, folders: [folder = ''] }: RestoreResult,
  options: ScanOptions,
): Promise<OtherBranch | undefined> {
  const names = renamed.find(({ to }) => to === branch);
  if (!names) return undefined;
  const format = '--format=%(HEAD)%(worktreepath)';
  return {
    ...names,
    isInUse: /^ \S/.test(await ask(folder, options, 'for-each-ref', format, `refs/heads/${names.from}`)),
  };
}

/** Says where a restore would put the work, and changes nothing. */
export async function foresee(restore: Restore, request: RestoreRequest): Promise<Forecast> {
  try {
    return { otherBranch: await otherBranchOf(await restore({ ...request, dryRun: true }), request.options) };
  } catch (error) {
    if (canGoBeside(error)) return { isBeside: true };
    throw error;
  }
}

/** When the work gets another branch, files of the old branch leave the folder as in any switch. They do not count as deleted. */
export async function restoreAndExplain(
  restore: Restore,
  request: RestoreRequest,
): Promise<RestoreResult & Pick<Forecast, 'otherBranch'>> {
  const { options, into } = request;
  const before = (await ask(into[0] as string, options, 'rev-parse', '-q', '--verify', 'HEAD')).trim();
  const result = await restore(request);
  const [folder = ''] = result.folders;
  const gone = ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=D', before, 'HEAD', '--'];
  const names = before && result.deleted.length > 0 ? (await ask(folder, options, ...gone)).split('\0') : [];
  const switchedAway = new Set(names.map((name) => join(folder, name)));
  const otherBranch = await otherBranchOf(result, options);
  return {
    ...result,
    otherBranch,
    deleted: result.deleted.filter((path) => !switchedAway.has(path)),
    renamed: result.renamed.filter(({ to }) => to !== otherBranch?.to),
  };
}

/**
 * Merges the branch that the work could not go back onto. Work with no commits of its own then returns to that branch.
 * Git refuses a merge that would overwrite an uncommitted file.
 */
export async function joinBranches(
  folder: string,
  { from, to, isInUse }: OtherBranch,
  options: ScanOptions,
): Promise<string> {
  const checkout = Checkout.at(folder, options.git);
  if (!checkout || toText((await checkout.branch()) ?? NO_BYTES) !== `refs/heads/${to}`)
    throw new Error(`${to} is no longer checked out`);
  const merge = ['merge', '--no-edit', '--no-overwrite-ignore', `refs/heads/${from}`];
  const { failure } = await checkout.git.attempt(merge, { timeoutMs: 0, network: true });
  if (failure !== null)
    throw new Error(
      `Commit your work, and then finish merging ${from} in Source Control. Git says: ${failure}`,
    );
  if (isInUse || !(await checkout.isAncestor('HEAD', `refs/heads/${from}`))) return to;
  await checkout.git.run(['symbolic-ref', 'HEAD', `refs/heads/${from}`]);
  await checkout.git.run(['branch', '-q', '-d', '--', to]);
  return from;
}
