import type { Dirty } from '../git/status';
import type { Identity } from '../identity/workspace';
import { SCHEMA_VERSION, type Snapshot } from '../snapshot';
import type { CodeFields } from './checkout';
import type { PlaceFields } from '../place/place';

export const DIRTY_NOT_TRACKED: Dirty = {
  value: null,
  problem: 'Dirty tracking is off (runContext.trackDirty)',
};

export interface Parts {
  checkout: Pick<CodeFields, 'git' | 'problems'>;
  identity: Identity;
  dirty: Dirty;
  place: PlaceFields;
}

function deepFreeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}

export function composeSnapshot(root: string, { checkout, identity, dirty, place }: Parts): Snapshot {
  const { commitSha, branch, ...rest } = checkout.git;
  const problemOf = (field: string, message?: string) => (message ? [{ field, message }] : []);
  return deepFreeze({
    schemaVersion: SCHEMA_VERSION,
    root,
    git: { commitSha, branch, dirty: dirty.value, ...rest },
    workspace: identity.workspace,
    ...place,
    problems: [
      ...checkout.problems,
      ...problemOf('git.dirty', dirty.problem),
      ...problemOf('workspace.id', identity.problem),
      ...place.problems,
    ],
  });
}

/** For an empty window or a virtual workspace, where there are no files to read. */
export function composeWithoutFolder(root: string, name: string, why: string, place: PlaceFields): Snapshot {
  return composeSnapshot(root, {
    checkout: {
      git: {
        commitSha: null,
        branch: null,
        defaultBranch: null,
        branchSource: null,
        operation: null,
        head: 'unknown',
      },
      problems: ['git.commitSha', 'git.branch'].map((field) => ({ field, message: why })),
    },
    identity: { workspace: { id: null, name, source: null }, problem: why },
    dirty: { value: null, problem: why },
    place,
  });
}
