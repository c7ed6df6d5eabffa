// Why a file is not in a copy as it is now.
import type { Problem } from '../../rescue/pack/copy-file';

export const CHANGING: Problem = { kind: 'changed', predicate: 'is still being written' };
export const NO_ROOM: Problem = {
  kind: 'no-room',
  predicate: 'does not fit into the room that is left for copies',
};
export const WAITING: Problem = { kind: 'waiting', predicate: 'is large, and waits for its turn' };

/** The same, for a file whose version of `copiedAt` stands in. */
export function asOlderVersion({ kind, predicate }: Problem, copiedAt: number): Problem {
  const since = new Date(copiedAt).toISOString().replace(/\.\d+/, '');
  return {
    kind,
    predicate: `${predicate.replace(/, and is not in.*/, '')}, so the copy has it as it was at ${since}`,
  };
}
