import { inputLines, RepositoryGit } from '../git/repository-git';
import type { GitOptions } from '../git/runner';
import { bytes, toText, type Bytes } from '../system/bytes';

const MAX_SHOWN = 8 * 1024 * 1024;
const BINARY = '[This version of the file is not text. Git still has it.]\n';
const AS_PATCH = ['--patch', '--no-color', '--no-ext-diff', '--no-textconv'];

export type Shown = { kind: 'commit' | 'stash'; id: string } | { kind: 'file' | 'staged'; path: string };

/** A commit or stash as a patch, or a file as HEAD or the index has it: empty when that has none. */
export async function showObject(folder: string, shown: Shown, options: GitOptions): Promise<string> {
  const git = new RepositoryGit({ top: folder, workTree: folder, config: [] }, options);
  let text = bytes``;
  const onOutput = (chunk: Bytes) =>
    (text = bytes`${text}${chunk}`).length > MAX_SHOWN ? ('enough' as const) : undefined;
  if ('path' in shown) {
    const name = `${shown.kind === 'file' ? 'HEAD' : ':0'}:${shown.path}`;
    const [found = ''] = await git.lines(['cat-file', '--batch-check'], inputLines([name]));
    const blob = /^([0-9a-f]+) blob \d+$/.exec(found)?.[1];
    if (blob) await git.run(['cat-file', 'blob', blob], { onOutput });
  } else if (shown.kind === 'commit') {
    // By itself git shows only the conflicts of a merge, so a clean one would have no patch.
    await git.run(['show', '--no-show-signature', '-m', '--first-parent', ...AS_PATCH, shown.id], {
      onOutput,
    });
  } else {
    await git.run(['stash', 'show', ...AS_PATCH, shown.id], { onOutput });
    // A stash keeps its untracked files in a third parent, which most stashes lack.
    await git.attempt(['show', '--format=', ...AS_PATCH, `${shown.id}^3`, '--'], { onOutput });
  }
  if ('path' in shown && text.includes('\0')) return BINARY;
  return toText(text) + (text.length > MAX_SHOWN ? '\n[The rest is too long to show.]\n' : '');
}
