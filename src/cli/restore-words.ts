// What a restore of a rescue file and of a safety copy both say.
import { restoreNotes, restoreSummary } from '../present/rescue';
import { Refusal } from '../rescue/restore/refusal';
import type { RestoreResult } from '../results';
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
}
