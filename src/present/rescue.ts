// The words for a rescue, a safety copy and a restore.
import { relative } from 'node:path';
import type { Progress } from '../rescue/rescue';
import type { RescueResult, RestoreResult, WorkCounts } from '../results';
import { asSentence, capitalised, formatSize, listed, plural, someOf } from './words';

const MAX_NAMED = 10;

type Contents = Pick<RestoreResult, 'createdAt' | 'branch' | 'counts'>;

/** Such as "2 commits and 5 files". Empty when there is nothing. */
export function describeCounts({ commits, files, stashes, unsaved }: WorkCounts): string {
  const parts = [
    commits > 0 && plural(commits, 'commit'),
    files > 0 && plural(files, 'file'),
    stashes > 0 && plural(stashes, 'stash', 'stashes'),
    unsaved > 0 && plural(unsaved, 'unsaved editor'),
  ];
  return listed(parts.filter((part) => part !== false));
}

export function describeContents({ branch, counts }: Contents): string {
  return (describeCounts(counts) || 'changes') + (branch === null ? '' : ` on ${branch}`);
}

export function rescueSummary(
  { counts, bytes }: Pick<RescueResult, 'counts' | 'bytes'>,
  verb = 'Rescued',
): string {
  const parts = [
    plural(counts.files, 'file'),
    plural(counts.commits, 'commit'),
    plural(counts.stashes, 'stash', 'stashes'),
    ...(counts.unsaved > 0 ? [plural(counts.unsaved, 'unsaved editor')] : []),
  ];
  return `${verb} ${parts.join(', ')} (${formatSize(bytes)})`;
}

export function restoreSummary(result: RestoreResult): string {
  const where = listed(result.folders);
  const { differs = [] } = result;
  if (differs.length > 0)
    return `Nothing was changed: ${where} has this copy's work, but ${someOf(differs)} ${differs.length === 1 ? 'differs' : 'differ'} from it.`;
  if (result.outcome === 'already-there') return `This work is already in ${where}.`;
  const verb =
    result.outcome === 'planned' ? 'Would restore' : result.complete ? 'Restored' : 'Restored only part of';
  return `${verb} ${describeContents(result)} into ${where}.`;
}

/** What was deleted, replaced or renamed, and what did not come back. */
export function restoreNotes(result: RestoreResult): string[] {
  const { outcome, folders, renamed, deleted, replaced, warnings } = result;
  const say = (done: string, planned: string) => (outcome === 'planned' ? planned : done);
  const named = (paths: readonly string[]) =>
    `${plural(paths.length, 'file')}: ${someOf(
      paths.map((path) => relative(folders[0] ?? '', path)),
      MAX_NAMED,
    )}`;
  const rename = ({ from, to }: RestoreResult['renamed'][number]) =>
    to.startsWith('refs/rescued/')
      ? `${capitalised(from)} ${say('is', 'would be')} kept as ${to}.`
      : `${from} ${say('came', 'would come')} back as ${to}, so that nothing here is overwritten.`;
  return [
    deleted.length > 0 && `${say('Deleted', 'Would delete')} ${named(deleted)}.`,
    replaced.length > 0 &&
      `${say('Replaced', 'Would replace')} ${named(replaced)}. A safety copy has what was there.`,
    ...renamed.map(rename),
    ...warnings.map(asSentence),
  ].filter((note) => note !== false);
}

export function progressText({ step, files, totalFiles, bytes }: Progress): string {
  const parts = [totalFiles > 0 && `${files} of ${totalFiles} files`, bytes > 0 && formatSize(bytes)].filter(
    Boolean,
  );
  return parts.length > 0 ? `${step}: ${parts.join(', ')}` : step;
}
