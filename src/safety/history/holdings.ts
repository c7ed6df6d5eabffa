// What one copy holds, by name: files, unsaved editors, commits and stashes.
import { runGit } from '../../git/runner';
import { toText } from '../../system/bytes';
import { isInside } from '../../system/paths';
import { pathInCopy, shownPath } from '../checkout/paths';
import type { LastCopy } from '../store/ledger';
import { readWholeRecord } from '../store/rebuild-ledger';
import type { Entry } from '../store/record';
import { whenDamaged } from '../store/series-reader';
import type { Copy, Listing } from './listing';

const MAX_COMMITS = 50;

export interface HeldFile {
  /** For people. */
  name: string;
  /** Its path in the copy. Null for an editor with no file in the checkout. */
  path: string | null;
  /** Set for the text of an unsaved editor. */
  editor?: string;
  /** Unset for a tracked file that was deleted. */
  entry?: Entry;
}

export interface HeldCommit {
  id: string;
  subject: string;
  isStash: boolean;
}

/** Undefined for a copy that is damaged, locked or in the old layout. */
export async function readCopy(listing: Listing, { series, record }: Copy): Promise<LastCopy | undefined> {
  return record && readWholeRecord(listing.readerOf(series), record).catch(whenDamaged(undefined));
}

/** An unsaved editor comes after its file. */
export function filesIn({
  entries,
  deleted,
  summary: { folder },
}: Pick<LastCopy, 'entries' | 'deleted' | 'summary'>): HeldFile[] {
  const editors = entries.flatMap((entry) => {
    const editor = entry.editor?.name;
    if (editor === undefined) return [];
    const path = editor.startsWith(folder) && isInside(folder, editor) ? pathInCopy(folder, editor) : null;
    return [{ name: path === null ? editor : shownPath(path), path, editor, entry }];
  });
  const files = entries.flatMap((entry) =>
    entry.path === undefined ? [] : [{ name: shownPath(entry.path), path: entry.path, entry }],
  );
  return [...deleted.map((path) => ({ name: shownPath(path), path })), ...files, ...editors];
}

/** The stashes, and the newest commit of each branch that is not pushed. */
export function tipsIn({ tips }: LastCopy): HeldCommit[] {
  const held = tips.filter(({ ref, isUnpushed }) => isUnpushed || ref === 'stash');
  return [
    ...new Map(held.map(({ id, subject, ref }) => [id, { id, subject, isStash: ref === 'stash' }])).values(),
  ];
}

/** A copy names only its tips. The commits below them are named where this checkout has them. */
export async function commitsIn({ copies }: Listing, whole: LastCopy): Promise<HeldCommit[]> {
  const tips = tipsIn(whole);
  const branches = tips.flatMap(({ id, isStash }) => (isStash || !/^[0-9a-f]+$/.test(id) ? [] : [id]));
  const most = Math.min(whole.summary.counts.commits, MAX_COMMITS);
  if (branches.length === 0 || most <= branches.length) return tips;
  const args = ['rev-list', '--ignore-missing', '--pretty=oneline', `-${most}`, ...branches.slice(0, most)];
  const { stdout } = await runGit(
    { cwd: copies.identity.top, args: [...args, '--not', '--remotes', '--'] },
    copies.options.git,
  );
  const below = Array.from(toText(stdout).matchAll(/^(\w+) (.*)$/gm), ([, id = '', subject = '']) => ({
    id,
    subject,
    isStash: false,
  }));
  return [...new Map([...tips, ...below].map((commit) => [commit.id, commit])).values()];
}
