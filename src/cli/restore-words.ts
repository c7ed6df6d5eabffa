// What a restore of a rescue file and of a safety copy both say.
import { filesSentences } from '../present/history';
import { restoreNotes, restoreSummary } from '../present/rescue';
import { Refusal } from '../rescue/restore/refusal';
import type { FilesResult, RestoreResult } from '../results';
import { shortId } from '../safety/store/names';
import { print, type Console } from './console';

export function explainRefusal(error: unknown): never {
  if (!(error instanceof Refusal)) throw error;
  const cure = error.code === 'OWN_WORK' ? '. Use --beside to restore into a new worktree next to it' : '';
  throw new Error(`${error.message}. Nothing was changed${cure}`);
}

/** `origin` says which copy it was. */
export function printRestored(result: RestoreResult, origin: readonly string[], io: Console): void {
  const editors = result.unsaved.map(
    ({ name, file }) =>
      `The unsaved text of ${name} ${result.outcome === 'planned' ? 'would go to' : 'is in'} ${file}`,
  );
  for (const line of [restoreSummary(result), ...origin, ...editors, ...restoreNotes(result)])
    print(io, line);
  printWayBack(result, io);
}

function printWayBack({ outcome, before }: FilesResult | RestoreResult, io: Console): void {
  if (outcome === 'restored' && before) print(io, `To take that back: run-context undo ${shortId(before)}`);
}

/** What `undo` or `restore --only` did. */
export function printFiles(result: FilesResult, io: Console): void {
  for (const line of filesSentences(result)) print(io, line);
  for (const { name, file } of result.outcome === 'planned' ? [] : result.unsaved)
    print(io, `The unsaved text of ${name} is in ${file}`);
  printWayBack(result, io);
}
