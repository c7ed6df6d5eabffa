import type { Snapshot } from '../snapshot';
import { escapeIcons, escapeMarkdown, shorten, visible } from '../system/text';
import { codeFields, fieldText, type Field } from './fields';
import { commitText, dirtyMark, fillTemplate, position, templateValues } from './template';
import { asSentence, problemWith } from './words';

export const DEFAULT_FORMAT = '${name} · ${branch}${dirty} · ${commit}';
export const COPY_FIELD_COMMAND = 'runContext.copyField';
const MAX_NAME = 24;
const MAX_BRANCH = 32;
const IN_TOOLTIP = ['repository', 'branch', 'commit', 'changes', 'operation', 'id'];
/** The other lines explain themselves. */
const LABELLED = ['commit', 'changes', 'id'];
const COPYABLE = ['branch', 'commit', 'id'];

export interface ItemText {
  text: string;
  /** For a screen reader. */
  spoken: string;
  /** Markdown. */
  tooltip: string;
  colour?: 'warning' | 'error';
  /** What a click runs, where that is not the item's usual command. */
  command?: string;
}

function tooltipLine(field: Field): string {
  const { key, label, icon, value } = field;
  const shown =
    key === 'id' && value
      ? value
      : fieldText({ ...field, value: key === 'commit' && value ? value.slice(0, 12) : value });
  // The link names the field, so no text from the repository is ever part of a command.
  const link = `command:${COPY_FIELD_COMMAND}?${encodeURIComponent(JSON.stringify([key]))}`;
  const isCopyable = COPYABLE.includes(key) && (value !== null || key === 'id');
  const name = LABELLED.includes(key) ? `${label}: ` : '';
  return `$(${icon}) ${name}${escapeMarkdown(escapeIcons(shown))}${isCopyable ? ` [$(copy)](${link} "Copy ${label}")` : ''}`;
}

function tooltip(snapshot: Snapshot, name: string): string {
  const lines = codeFields(snapshot)
    .filter(({ key }) => IN_TOOLTIP.includes(key))
    .map(tooltipLine);
  const unwatched = problemWith(snapshot, 'watch');
  return (
    [`**${escapeMarkdown(escapeIcons(name))}**`, ...lines].join('  \n') +
    (unwatched ? `\n\n${escapeMarkdown(asSentence(unwatched))}` : '')
  );
}

/** `folder` tells this checkout from another of the same project, such as a worktree from its clone. */
export function repositoryItem(snapshot: Snapshot, format: string, folder?: string | null): ItemText {
  const { git, workspace, root } = snapshot;
  const suffix = folder && folder !== workspace.name ? ` (${shorten(folder, MAX_NAME)})` : '';
  const values = {
    ...templateValues(snapshot),
    name: shorten(workspace.name, MAX_NAME) + suffix,
    branch: root === '' ? '' : position(git, (name) => shorten(name, MAX_BRANCH)),
  };
  const changes = {
    '': git.dirty === false ? 'clean' : '',
    '*': 'uncommitted changes',
    '?': 'changes unknown',
  }[dirtyMark(git)];
  const spoken = [workspace.name + suffix, position(git), changes, commitText(git)]
    .filter(Boolean)
    .join(', ');
  return {
    text: fillTemplate(format, values, escapeIcons) || fillTemplate(DEFAULT_FORMAT, values, escapeIcons),
    spoken: `Run context: ${visible(spoken)}`,
    tooltip: tooltip(snapshot, workspace.name + suffix),
  };
}
