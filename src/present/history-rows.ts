// The words of the History view and of Show File History.
import type { FileVersion } from '../safety/history/file-versions';
import type { LineCount } from '../safety/history/line-counts';
import type { Happening } from '../safety/history/timeline';
import type { Loss } from '../safety/store/record';
import { sumOf } from '../system/lists';
import { changeText, exactTime } from './history';
import { causeText, effectText, lostText } from './history-table';
import { capitalised, clockTime, formatSize, plural, someOf } from './words';

export interface RowText {
  label: string;
  description: string;
}

const joined = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(' · ');

/** Such as "+3 −1". Undefined unless every count is known, and some text changed. */
export function linesText(counts: readonly (LineCount | undefined)[]): string | undefined {
  const [added, removed] = [
    sumOf(counts, (one) => one?.added ?? 0),
    sumOf(counts, (one) => one?.removed ?? 0),
  ];
  return counts.every(Boolean) && added + removed > 0 ? `+${added} −${removed}` : undefined;
}

/** What a loss took, such as "3 files and 1 commit". */
export function lossCounts({
  files,
  tips,
  dropped = tips.length,
  editors,
  repositories = [],
  worktrees = [],
}: Loss): string {
  if (repositories.length > 0) return plural(repositories.length, 'repository', 'repositories');
  if (worktrees.length > 0) return plural(worktrees.length, 'worktree');
  const stashes = tips.filter(({ ref }) => ref === 'stash').length;
  const counts = { files: Object.keys(files).length, lines: 0, commits: dropped - stashes, stashes };
  return lostText(counts) || plural(editors.length, 'unsaved editor');
}

function stepText({ row, at }: Happening): RowText {
  const { step, lost, undone } = row;
  const [cause, time] = [causeText(row), clockTime(at, true)];
  const ending = undone && 'undone or dismissed';
  if (cause === undefined || !step)
    return { label: `Lost ${someOf(lost)}`, description: joined(time, ending) };
  if (step.cause !== 'command')
    return { label: capitalised(cause), description: joined(time, effectText(step), someOf(step.paths)) };
  const effect = lost.length > 0 ? `lost ${lostText(step.lost) || someOf(lost)}` : effectText(step);
  return { label: cause, description: joined(time, effect, ending) };
}

export function happeningText(happening: Happening): RowText {
  if (happening.kind === 'step') return stepText(happening);
  const { edits, commits, row, at, since = at } = happening;
  const time =
    clockTime(since) === clockTime(at) ? clockTime(at, true) : `${clockTime(since)}–${clockTime(at)}`;
  const names = edits.map(
    ({ name, editor, after }) => name + (editor ? ' (unsaved)' : after ? '' : ' (deleted)'),
  );
  const made = commits.map(({ subject, isStash }) => `${isStash ? 'Stash' : 'Commit'} “${subject}”`);
  const label = someOf([...made, ...names]) || capitalised(changeText(row));
  const flaw = row.problem ? names.length + made.length > 0 && row.problem : !row.complete && 'incomplete';
  return { label, description: joined(time, linesText(edits.map(({ lines }) => lines)), flaw) };
}

/** A changed line tells two versions apart best. */
export function versionText({ copy, entry, editor, lines }: FileVersion): RowText {
  const time = exactTime(copy.record?.summary.madeAt ?? copy.time);
  const sample = lines?.sample && `${lines.added > 0 ? '' : 'removed '}“${lines.sample}”`;
  return {
    label: capitalised(time),
    description: joined(linesText([lines]) ?? formatSize(entry.size), editor && 'never saved', sample),
  };
}
