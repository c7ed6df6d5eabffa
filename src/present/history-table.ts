// The rows that `history` prints: each copy's id and time, what ran next, and what that did.
import type { HistoryRow, StepEffect } from '../results';
import { groupBy } from '../system/lists';
import { visible } from '../system/text';
import { changeText } from './history';
import { clockTime, listed, localDay, plural, someOf } from './words';

const COLUMNS = 100;
/** An id and a time, with the space after each. */
const LEAD = 19;
/** A long effect leaves the command at least this many columns. */
const LEAST_FOR_CAUSE = 30;
const WIDE = /[\p{Extended_Pictographic}\p{Script=Han}\p{Script=Hangul}\u3000-\u30ff\uff01-\uff60]/gu;

interface Here {
  folder: string;
  place: string | null;
}

const widthOf = (text: string) => Array.from(text).length + (text.match(WIDE)?.length ?? 0);

function clip(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const chars = Array.from(text).slice(0, width);
  while (widthOf(chars.join('')) >= width) chars.pop();
  return `${chars.join('')}…`;
}

/** What ran right after a copy. Undefined where that is not known. */
export function causeText({ then, step }: Pick<HistoryRow, 'then' | 'step'>): string | undefined {
  if (then) return then.command ?? then.tool ?? then.agent;
  return step?.cause === 'undo' ? 'an undo' : step?.cause === 'restore' ? 'a restore' : undefined;
}

/** Such as "2 files (130 lines) and 1 commit". Empty where nothing of those was lost. */
export function lostText({ files, lines, commits, stashes }: StepEffect['lost']): string {
  const parts = [
    files > 0 && plural(files, 'file') + (lines > 0 ? ` (${plural(lines, 'line')})` : ''),
    commits > 0 && plural(commits, 'commit'),
    stashes > 0 && plural(stashes, 'stash', 'stashes'),
  ];
  return listed(parts.filter((part) => part !== false));
}

/** Such as "changed 40 files, added 40". */
export function effectText({ changed, added, deleted, movedHead, movedRefs }: StepEffect): string {
  const counts = Object.entries({ changed, added, deleted }).filter(([, count]) => count > 0);
  const parts = counts.map(
    ([verb, count], index) => `${verb} ${index === 0 ? plural(count, 'file') : count}`,
  );
  const moved = movedHead ? ['moved HEAD'] : movedRefs > 0 ? [`moved ${plural(movedRefs, 'ref')}`] : [];
  return [...parts, ...moved].join(', ') || 'changed nothing';
}

function cellsOf(row: HistoryRow): [cause: string, effect: string] {
  const [{ step, lost }, cause] = [row, causeText(row)];
  const what = (cause !== undefined && step && lostText(step.lost)) || someOf(lost);
  const loss = `${step?.cause === 'undo' || step?.cause === 'restore' ? 'replaced' : 'lost'} ${what}${row.undone ? ' (undone)' : ''}`;
  const effect =
    lost.length > 0
      ? cause === undefined
        ? `then ${loss}`
        : loss
      : cause !== undefined && step && effectText(step);
  const flaw = row.problem ? cause !== undefined && row.problem : !row.complete && 'has gaps';
  return [
    visible(cause === undefined ? changeText(row) : `then ${cause}`),
    visible([flaw, effect].filter(Boolean).join('; ')),
  ];
}

function headingOf(row: HistoryRow, here: Here): string {
  const day = localDay(Date.parse(row.createdAt));
  const isHere = row.folder === here.folder && row.place === here.place;
  const notes = [
    row.place !== here.place && row.place,
    day !== 'today' && day,
    !row.thisWorkspace && row.project,
    row.settled && !isHere && 'pushed, restored or dismissed',
  ].filter(Boolean);
  const folder = row.folder ?? `Checkout ${row.series}`;
  return `${folder}${row.branch ? `, on ${row.branch}` : ''}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
}

/** `rows` come newest first. Each checkout has its own part, and the one that the user is in comes first. */
export function historyLines(rows: readonly HistoryRow[], here: Here): string[] {
  const byFolder = [...groupBy(rows, ({ folder, series }) => folder ?? series)];
  const sorted = byFolder
    .sort(([a], [b]) => Number(b === here.folder) - Number(a === here.folder))
    .flatMap(([, own]) => own);
  const cells = sorted.map(cellsOf);
  const widest = (column: 0 | 1) =>
    cells.reduce((most, row) => Math.max(most, row[1] ? widthOf(row[column]) : 0), 0);
  const width = Math.min(widest(0), Math.max(LEAST_FOR_CAUSE, COLUMNS - LEAD - 2 - widest(1)));
  let heading: string | undefined;
  return sorted.flatMap((row, index) => {
    const [cause = '', effect = ''] = cells[index] ?? [];
    const clipped = clip(cause, effect ? width : COLUMNS - LEAD);
    const rest =
      effect && ' '.repeat(width + 2 - widthOf(clipped)) + clip(effect, COLUMNS - LEAD - 2 - width);
    const line = `${row.id}  ${clockTime(Date.parse(row.createdAt), true)}  ${clipped}${rest}`;
    const before = heading;
    heading = headingOf(row, here);
    return heading === before ? [line] : [...(before === undefined ? [] : ['']), heading, line];
  });
}
