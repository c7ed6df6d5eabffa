// The facts of a snapshot as labelled lines, for Show Run Context, the command and the report.
import type { FolderRole, Snapshot } from '../snapshot';
import { allRows } from './capability-rows';
import { describeFate } from './headline';
import { causesOfMode } from './mode';
import type { Scene } from './scene';
import { localTime, problemWith, timeLeft } from './words';

export interface Field {
  key: string;
  label: string;
  icon: string;
  /** What is copied. Null when there is nothing to copy. */
  value: string | null;
  /** Why there is no value, or where it came from. */
  note?: string;
}

export const FOLDER_LABELS: Record<FolderRole, string> = {
  workspace: 'Workspace',
  home: 'Home',
  temp: 'Temp',
};
export const ROLES = Object.keys(FOLDER_LABELS) as FolderRole[];
const ID_SOURCES = {
  remote: 'from the remote',
  salt: 'from .vx/workspace-id',
  path: "from the folder's path",
};
export const MOOD_ICONS = {
  good: 'check',
  limited: 'warning',
  bad: 'circle-slash',
  info: 'dashboard',
  unknown: 'question',
};

const field = (key: string, label: string, icon: string, value: string | null, note?: string): Field => ({
  key,
  label,
  icon,
  value,
  note,
});

function branchNote(snapshot: Snapshot): string | undefined {
  const { branch, branchSource, head } = snapshot.git;
  if (branchSource === 'ci') return 'named by CI; HEAD is detached';
  if (branch !== null) return undefined;
  return (
    problemWith(snapshot, 'git.branch') ?? (head === 'detached' ? 'HEAD is detached' : 'HEAD is on no branch')
  );
}

function changesField(snapshot: Snapshot, isChecking: boolean): Field {
  const { dirty } = snapshot.git;
  if (dirty === false && isChecking) return field('changes', 'Changes', 'sync', 'checking');
  const value = dirty === null ? 'unknown' : dirty ? 'uncommitted changes' : 'clean';
  return field('changes', 'Changes', 'diff', value, problemWith(snapshot, 'git.dirty'));
}

function gitFields(snapshot: Snapshot, isChecking: boolean): Field[] {
  const { head, branch, commitSha, operation, defaultBranch } = snapshot.git;
  if (head === 'no-repository')
    return [field('repository', 'Repository', 'repo', null, 'this folder is not in a git repository')];
  const inProgress =
    operation && operation.kind + (operation.branch === null ? '' : ` on ${operation.branch}`);
  const noDefault = problemWith(snapshot, 'git.defaultBranch') ?? 'no remote names one';
  return [
    field('branch', 'Branch', 'git-branch', branch, branchNote(snapshot)),
    field(
      'commit',
      'Commit',
      'git-commit',
      commitSha,
      head === 'unborn' ? 'no commits yet' : problemWith(snapshot, 'git.commitSha'),
    ),
    changesField(snapshot, isChecking),
    ...(inProgress ? [field('operation', 'In progress', 'git-merge', inProgress)] : []),
    field(
      'defaultBranch',
      'Default branch',
      'target',
      defaultBranch,
      defaultBranch === null ? noDefault : undefined,
    ),
  ];
}

/** Which code this is. `isChecking` means that a status is pending, so "clean" may be out of date. */
export function codeFields(snapshot: Snapshot, isChecking = false): Field[] {
  const { id, name, source } = snapshot.workspace;
  return [
    field('name', 'Workspace', 'repo', name),
    ...gitFields(snapshot, isChecking),
    field(
      'id',
      'Workspace ID',
      'key',
      id,
      source ? ID_SOURCES[source] : problemWith(snapshot, 'workspace.id'),
    ),
    field('folder', 'Folder', 'folder', snapshot.root || null),
  ];
}

/** Where it is running, and what that keeps. */
export function placeFields({ snapshot, place, minutesLeft }: Scene): Field[] {
  const { host, ci, ciRun, reason, deadline, storage, storageEvidence } = snapshot;
  const names = [place.facts.declared.name ?? [], place.layers.map(({ venue }) => venue.name)].flat();
  const fateField = (role: FolderRole) => {
    const isAssumed = storage[role].stop === 'kept' && storageEvidence[role].stop.confidence === 'assumed';
    return field(
      role,
      `${FOLDER_LABELS[role]} files`,
      'database',
      describeFate(storage[role], place),
      isAssumed ? 'assumed' : undefined,
    );
  };
  return [
    field('place', 'Place', 'location', names.join(', in ') || 'plain machine'),
    field(
      'ephemeral',
      'Ephemeral mode',
      'history',
      reason ? 'on' : 'off',
      reason ? causesOfMode(place) : undefined,
    ),
    ...(deadline
      ? [
          field(
            'deadline',
            'Deadline',
            'watch',
            localTime(Date.parse(deadline)),
            `${timeLeft(minutesLeft ?? 0)}, by ${String(place.deadlineSource)}`,
          ),
        ]
      : []),
    ...ROLES.filter((role) => storage[role].path).map(fateField),
    ...(ci.provider
      ? [field('ci', 'CI', 'play', ci.provider, ciRun?.id ? `run ${ciRun.id}` : undefined)]
      : []),
    ...(host.host === null ? [] : [field('host', 'Host', 'server', host.host)]),
    field('system', 'System', 'chip', `${host.os} ${host.arch}`),
  ];
}

export function capabilityFields(scene: Scene): Field[] {
  return allRows(scene).map(({ key, label, mood, value, brief }) =>
    field(key, label, MOOD_ICONS[mood], value, brief),
  );
}

export function fieldText({ value, note }: Field): string {
  if (value === null) return note ?? 'none';
  return note ? `${value} (${note})` : value;
}

export const createdIdNotice =
  'With no remote, the id is kept in a new file, .vx/workspace-id. "git clean -x" would remove that file, and the id would change.';
