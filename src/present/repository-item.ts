import type { GitState, Snapshot } from '../snapshot';
import { escapeIcons, escapeMarkdown, shorten, visible } from '../system/text';
import { codeFields, fieldText, placeFields } from './fields';
import { problemWith } from './words';

export const DEFAULT_FORMAT = '${name} · ${branch}${dirty} · ${commit}';
export const COPY_FIELD_COMMAND = 'runContext.copyField';

const MAX_NAME = 24;
const MAX_BRANCH = 32;

export interface ItemText {
  text: string;
  /** For a screen reader. */
  spoken: string;
  /** Markdown. */
  tooltip: string;
}

const DOING = {
  rebase: 'rebasing',
  merge: 'merging',
  'cherry-pick': 'cherry-picking',
  revert: 'reverting',
  bisect: 'bisecting',
  am: 'applying patches',
};

function position({ head, branch, operation }: GitState, cut: (name: string) => string): string {
  if (head === 'no-repository') return 'no repository';
  const name = branch ?? operation?.branch ?? null;
  const where =
    name !== null
      ? cut(name)
      : head === 'unknown'
        ? 'branch unknown'
        : head === 'detached'
          ? 'detached'
          : 'no branch';
  return operation ? `${where} (${DOING[operation.kind]})` : where;
}

function commitText({ head, commitSha, branch }: GitState): string {
  if (commitSha) return commitSha.slice(0, 7);
  if (head === 'unborn') return 'no commits';
  return branch === null ? '' : 'commit unknown';
}

function dirtyMark({ head, dirty, branch }: GitState): string {
  if (head === 'no-repository' || (head === 'unknown' && branch === null)) return '';
  return dirty === null ? '?' : dirty ? '*' : '';
}

function fill(format: string, snapshot: Snapshot): string {
  const { git, workspace } = snapshot;
  const values = new Map([
    ['name', shorten(workspace.name, MAX_NAME)],
    ['branch', snapshot.root === '' ? '' : position(git, (name) => shorten(name, MAX_BRANCH))],
    ['dirty', dirtyMark(git)],
    ['commit', commitText(git)],
    ['id', workspace.id ?? ''],
  ]);
  const replace = (placeholder: string, key: string) => escapeIcons(values.get(key) ?? placeholder);
  // A part that comes out empty takes its separator with it.
  return format
    .split(' · ')
    .map((part) => part.replace(/\$\{(\w+)\}/g, replace))
    .filter((part) => part.trim())
    .join(' · ');
}

function tooltip(snapshot: Snapshot): string {
  const lines = [...codeFields(snapshot), ...placeFields(snapshot)].map((field) => {
    // The link names the field, so no text from the repository is ever part of a command.
    const link = `command:${COPY_FIELD_COMMAND}?${encodeURIComponent(JSON.stringify([field.label]))}`;
    const copy = field.value === null ? '' : ` [Copy](${link} "Copy ${field.label}")`;
    return `**${field.label}:** ${escapeMarkdown(fieldText(field))}${copy}`;
  });
  const unwatched = problemWith(snapshot, 'watch');
  return lines.join('  \n') + (unwatched ? `\n\n${escapeMarkdown(unwatched)}.` : '');
}

export function repositoryItem(snapshot: Snapshot, format: string): ItemText {
  const { git, workspace } = snapshot;
  const changes = {
    '': git.dirty === false ? 'clean' : '',
    '*': 'uncommitted changes',
    '?': 'changes unknown',
  }[dirtyMark(git)];
  const spoken = [workspace.name, position(git, String), changes, commitText(git)].filter(Boolean).join(', ');
  return {
    text: fill(format, snapshot) || fill(DEFAULT_FORMAT, snapshot),
    spoken: `Run context: ${visible(spoken)}`,
    tooltip: tooltip(snapshot),
  };
}
