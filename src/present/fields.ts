import type { Snapshot } from '../snapshot';
import { problemWith } from './words';

export interface Field {
  label: string;
  /** What is copied. Null when there is nothing to copy. */
  value: string | null;
  /** Why there is no value, or where it came from. */
  note?: string;
}

const ID_SOURCES = {
  remote: 'from the remote',
  salt: 'from .vx/workspace-id',
  path: "from the folder's path",
};

function branchNote(snapshot: Snapshot): string | undefined {
  const { branch, branchSource, head } = snapshot.git;
  if (branchSource === 'ci') return 'named by CI; HEAD is detached';
  if (branch !== null) return undefined;
  return (
    problemWith(snapshot, 'git.branch') ?? (head === 'detached' ? 'HEAD is detached' : 'HEAD is on no branch')
  );
}

function gitFields(snapshot: Snapshot): Field[] {
  const { head, branch, commitSha, dirty, operation, defaultBranch } = snapshot.git;
  if (head === 'no-repository')
    return [{ label: 'Repository', value: null, note: 'this folder is not in a git repository' }];
  const inProgress =
    operation && operation.kind + (operation.branch === null ? '' : ` on ${operation.branch}`);
  return [
    { label: 'Branch', value: branch, note: branchNote(snapshot) },
    {
      label: 'Commit',
      value: commitSha,
      note: head === 'unborn' ? 'no commits yet' : problemWith(snapshot, 'git.commitSha'),
    },
    {
      label: 'Changes',
      value: dirty === null ? 'unknown' : dirty ? 'uncommitted changes' : 'clean',
      note: problemWith(snapshot, 'git.dirty'),
    },
    ...(inProgress ? [{ label: 'In progress', value: inProgress }] : []),
    { label: 'Default branch', value: defaultBranch, note: problemWith(snapshot, 'git.defaultBranch') },
  ];
}

/** Which code this is. */
export function codeFields(snapshot: Snapshot): Field[] {
  const { id, name, source } = snapshot.workspace;
  return [
    { label: 'Workspace', value: name },
    ...gitFields(snapshot),
    {
      label: 'Workspace ID',
      value: id,
      note: source ? ID_SOURCES[source] : problemWith(snapshot, 'workspace.id'),
    },
    { label: 'Folder', value: snapshot.root || null },
  ];
}

/** Where it is running. */
export function placeFields({ place, host, ci, reason, deadline }: Snapshot): Field[] {
  return [
    { label: 'Place', value: place.layers.map(({ name }) => name).join(', in ') || 'plain machine' },
    { label: 'Ephemeral', value: reason ? 'yes' : 'no', note: reason || undefined },
    ...(deadline ? [{ label: 'Deadline', value: deadline }] : []),
    { label: 'CI', value: ci.provider ?? 'no' },
    ...(host.host === null ? [] : [{ label: 'Host', value: host.host }]),
    { label: 'System', value: `${host.os} ${host.arch}` },
  ];
}

export function fieldText({ value, note }: Field): string {
  if (value === null) return note ?? 'none';
  return note ? `${value} (${note})` : value;
}
