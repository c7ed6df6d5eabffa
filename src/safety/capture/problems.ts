// Why a file is not in a copy as it is now.
import type { FileProblem } from '../../rescue/pack/copy-file';

export const CHANGING: FileProblem = { kind: 'changed', predicate: 'is still being written' };
export const NO_ROOM: FileProblem = {
  kind: 'no-room',
  predicate: 'does not fit into the room that is left for copies',
};
export const WAITING: FileProblem = { kind: 'waiting', predicate: 'is large, and waits for its turn' };

/** The same, for a file whose version of `copiedAt` stands in. */
export function asOlderVersion({ kind, predicate }: FileProblem, copiedAt: number): FileProblem {
  const since = new Date(copiedAt).toISOString().replace(/\.\d+/, '');
  return {
    kind,
    predicate: `${predicate.replace(/, and is not in.*/, '')}, so the copy has it as it was at ${since}`,
  };
}
