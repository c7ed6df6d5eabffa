// Gives dropped commits and stashes their refs back, and staged versions their place in the index.
import { open } from 'node:fs/promises';
import type { GitOptions } from '../../git/runner';
import { RepositoryGit } from '../../git/repository-git';
import { readList } from '../../rescue/restore/contents';
import { joinBytes, type Bytes } from '../../system/bytes';
import type { Loss } from '../store/record';
import type { PlacedSite } from './versions';

type DroppedTip = Loss['tips'][number];

const LONG = { timeoutMs: 0 };

/** Resolves to the name that the commit is back under. A branch moves only forward, and never over an edit. */
async function restoreBranch(git: RepositoryGit, { id, ref }: DroppedTip): Promise<string> {
  const succeeds = async (...args: string[]) => (await git.attempt(args, LONG)).code === 0;
  const short = ref.replace(/^refs\/\w+\//, '');
  const isCheckedOut = (await git.attempt(['symbolic-ref', '-q', 'HEAD'])).stdout.trim() === ref;
  if (isCheckedOut && (await succeeds('merge', '--ff-only', '-q', '--no-overwrite-ignore', id))) return short;
  // The empty old value makes git refuse a name that is taken.
  if (ref !== 'HEAD' && (await succeeds('update-ref', ref, id, ''))) return short;
  const isBehind = ref.startsWith('refs/heads/') && (await succeeds('merge-base', '--is-ancestor', ref, id));
  if (isBehind && (await succeeds('branch', '-f', short, id))) return short;
  const beside = ref === 'HEAD' ? `rescued-${id.slice(0, 12)}` : `rescued/${short}`;
  if (await succeeds('update-ref', `refs/heads/${beside}`, id, '')) return beside;
  await git.run(['update-ref', `refs/heads/rescued-${id.slice(0, 12)}`, id]);
  return `rescued-${id.slice(0, 12)}`;
}

async function isBack(git: RepositoryGit, { id, ref }: DroppedTip): Promise<boolean> {
  const args =
    ref === 'stash'
      ? ['log', '--walk-reflogs', '--format=%H', 'refs/stash', '--']
      : ['for-each-ref', '--contains', id];
  const { stdout } = await git.attempt(args);
  return ref === 'stash' ? stdout.includes(id) : stdout !== '';
}

/** Resolves to one phrase for each tip that comes back. */
export async function restoreTips(
  { site, commits }: PlacedSite,
  tips: readonly DroppedTip[],
  options: GitOptions,
  dryRun?: boolean,
): Promise<string[]> {
  if (!commits || tips.length === 0) return [];
  const git = new RepositoryGit(commits.repository, options);
  const bundle = site.parts.get('commits.bundle');
  if (bundle && !dryRun) await git.attempt(['bundle', 'unbundle', bundle.file], LONG);
  const phrases: string[] = [];
  // Stashes are listed newest first, and each one that is added goes on top.
  for (const tip of tips.toReversed()) {
    if (await isBack(git, tip)) continue;
    if (tip.ref !== 'stash') {
      phrases.push(`commit "${tip.subject}"${dryRun ? '' : ` on ${await restoreBranch(git, tip)}`}`);
      continue;
    }
    if (!dryRun)
      await git.run(['update-ref', '--create-reflog', '-m', tip.subject || 'stash', 'refs/stash', tip.id]);
    phrases.push(`stash "${tip.subject}"`);
  }
  return phrases;
}

/**
 * Stages the files at `paths` as the copy had them staged, and resolves to those that had a staged version. A conflict
 * is not brought back, since its merge is over.
 */
export async function restoreStaged(
  { site, commits, pathOf }: PlacedSite,
  paths: ReadonlySet<string>,
  options: GitOptions,
  dryRun?: boolean,
): Promise<string[]> {
  if (!commits) return [];
  const pathIn = (line: Bytes) => pathOf(line.slice(line.indexOf('\t') + 1));
  const listed = readList(site, 'staged');
  const conflicts = new Set(listed.filter((line) => !/^\d+ \w+( 0)?\t/.test(line)).map(pathIn));
  const lines = listed.filter((line) => paths.has(pathIn(line)) && !conflicts.has(pathIn(line)));
  const [git, pack] = [new RepositoryGit(commits.repository, options), site.parts.get('objects.pack')];
  if (lines.length === 0 || dryRun) return lines.map(pathIn);
  const input = pack && (await open(pack.file));
  if (input)
    await git.run(['index-pack', '--stdin'], { input: input.fd, ...LONG }).finally(() => input.close());
  await git.run(['update-index', '-z', '--index-info'], { input: joinBytes(lines, '\0') });
  return lines.map(pathIn);
}
