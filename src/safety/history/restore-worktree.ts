// In the repository that it came from, a linked worktree's work goes back into a worktree.
import { existsSync } from 'node:fs';
import type { ScanOptions } from '../../at-risk/look';
import { runGit } from '../../git/runner';
import { restoreRescue, type RestoreRequest } from '../../rescue/restore/restore';
import type { RestoreResult } from '../../results';
import { toText } from '../../system/bytes';
import type { Copy, Listing, OpenedCopy } from './listing';

export function isOfSiblingWorktree({ copies: { identity } }: Listing, { record }: Copy): boolean {
  const { isLinkedWorktree, repository, folder } = record?.summary ?? {};
  return isLinkedWorktree === true && repository === identity.repository && folder !== identity.top;
}

/** Git keeps the branch and the path of a worktree whose folder was deleted, until it is told that they are free. */
export async function freeWorktree(main: string, folder: string, { git }: ScanOptions): Promise<void> {
  if (!existsSync(folder)) await runGit({ cwd: main, args: ['worktree', 'remove', '--', folder] }, git);
}

/** The repository has gone on with its other branches and its stashes, so only the worktree's own branch comes back. */
export async function restoreWorktree(
  { copies: { identity, options } }: Listing,
  copy: Copy,
  opened: OpenedCopy,
  request: Omit<RestoreRequest, 'into'>,
): Promise<RestoreResult> {
  const folder = copy.record?.summary.folder as string;
  const sites = opened.sites.map((site, index) => {
    const { entry, refs } = site;
    const history = entry.history && { ...entry.history, stashes: [] };
    const own = {
      ...site,
      entry: { ...entry, history },
      refs: refs.filter(({ name }) => toText(name) === entry.headRef),
    };
    return index === 0 ? own : site;
  });
  if (!request.dryRun) await freeWorktree(identity.top, folder, options);
  const manifest = { ...opened.manifest, repositories: sites.map(({ entry }) => entry) };
  return restoreRescue(
    { ...opened, manifest, sites },
    { ...request, into: [folder], worktreeOf: identity.top },
  );
}
