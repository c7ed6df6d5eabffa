// The rows of the History view.
import { basename, dirname } from 'node:path';
import { contentsText, exactTime, originText, rowNotes, waitingSentence } from '../../present/history';
import { happeningText, linesText, lossCounts, type RowText } from '../../present/history-rows';
import { causeText } from '../../present/history-table';
import { PANEL_COMMANDS } from '../../present/panel';
import { capitalised, plural, someOf } from '../../present/words';
import { commitsIn, filesIn, readCopy, type HeldFile } from '../../safety/history/holdings';
import { lostIn, type ListedLoss } from '../../safety/history/open-losses';
import { describeRow } from '../../safety/history/rows';
import type { Happening } from '../../safety/history/timeline';
import { isAlarming } from '../../safety/history/unrestored';
import { visible } from '../../system/text';
import type { Preview } from '../actions/versions';
import { vscode } from '../vscode';
import type { Found, Listed, Problem } from '../window/sources';
import type { FoundLoss } from '../window/window-history';

export const HISTORY_COMMANDS = {
  openCopy: 'runContext.openCopy',
  restoreCopy: 'runContext.restoreCopy',
  restoreVersion: 'runContext.restoreVersion',
  dismissCopy: 'runContext.dismissCopy',
  forgetCopy: 'runContext.forgetCopy',
};
const MAX_FILES = 500;

export interface HistoryNode extends Preview {
  item: vscode.TreeItem;
  children?: () => HistoryNode[] | Promise<HistoryNode[]>;
  found?: Found;
  /** Set where the row stands for an open loss. */
  lost?: ListedLoss;
}

export function node(
  id: string,
  { label, description }: RowText,
  looks: vscode.TreeItem,
  about: Omit<HistoryNode, 'item'> = {},
): HistoryNode {
  const spoken = visible([label, description].filter(Boolean).join(', '));
  const item: vscode.TreeItem = {
    id,
    label: visible(label),
    description: visible(description),
    tooltip: spoken,
    accessibilityInformation: { label: spoken },
    collapsibleState: about.children && vscode.TreeItemCollapsibleState.Collapsed,
    command: about.found && { command: HISTORY_COMMANDS.openCopy, title: 'Compare', arguments: [about] },
    ...looks,
  };
  return { ...about, item };
}

export const icon = (name: string, colour?: string): vscode.ThemeIcon =>
  new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);

/** The files and commits that a copy holds, those that its row is about first. */
async function heldNodes(parent: string, found: Found, { paths, isIncoming }: Preview, about?: Happening) {
  const { listing, copy } = found;
  const whole = await readCopy(listing, copy);
  if (!whole)
    return [
      node(`${parent} unread`, { label: 'Restore this copy to see what it holds', description: '' }, {}),
    ];
  const edits = new Map(about?.edits.map((edit) => [edit.name, edit]));
  const asked = new Set(paths);
  const isFirst = ({ name, path }: HeldFile) => Number(edits.has(name) || asked.has(path ?? ''));
  const files = filesIn(whole).sort((a, b) => isFirst(b) - isFirst(a));
  const fileNode = ({ name, path, editor, entry }: HeldFile) => {
    const edit = edits.get(name);
    const state = editor ? 'unsaved' : !entry && 'deleted';
    const lines = edit && edit.editor === editor && linesText([edit.lines]);
    const description = [dirname(name).replace(/^\.$/, ''), state, lines].filter(Boolean).join(' · ');
    const looks = {
      // With a scheme of its own, the row gets the file's icon and not the colour that git gives it today.
      resourceUri: vscode.Uri.from({ scheme: 'run-context', path: `/${name}` }),
      iconPath: vscode.ThemeIcon.File,
      contextValue: entry && path !== null ? 'version' : undefined,
    };
    const version = { path, editor };
    return node(`${parent} ${name} ${editor}`, { label: basename(name), description }, looks, {
      found,
      version,
      isIncoming,
    });
  };
  const commits = await commitsIn(listing, whole);
  const unnamed = whole.summary.counts.commits - commits.filter(({ isStash }) => !isStash).length;
  const rest = [
    files.length > MAX_FILES && plural(files.length - MAX_FILES, 'more file'),
    unnamed > 0 && plural(unnamed, 'earlier commit'),
    files.length + commits.length === 0 && 'Everything was committed and pushed',
  ];
  return [
    ...files.slice(0, MAX_FILES).map(fileNode),
    ...commits.map(({ id, subject, isStash }) =>
      node(
        `${parent} ${id}`,
        { label: subject, description: isStash ? 'stash' : `commit ${id.slice(0, 7)}` },
        { iconPath: icon(isStash ? 'archive' : 'git-commit') },
      ),
    ),
    ...rest.flatMap((label) => (label ? node(`${parent} ${label}`, { label, description: '' }, {}) : [])),
  ];
}

export function happeningNode(source: Listed, happening: Happening): HistoryNode {
  const { kind, copy, row, edits, commits } = happening;
  const [found, id] = [{ ...source, copy }, `${kind} ${copy.name}`];
  const isElsewhere = !source.listing.isOfThisFolder(copy.series);
  const { label, description } = happeningText(happening);
  const tooltip = [
    label,
    `${kind === 'step' ? 'The copy from just before' : 'The copy'}, made ${exactTime(row.createdAt)}, holds ${contentsText(row)}`,
    originText(row),
    ...rowNotes(row).map(capitalised),
    ...row.gaps,
  ];
  const stepIcon = row.then ? 'terminal' : causeText(row) ? 'history' : 'pinned';
  const looks = {
    iconPath: icon(
      kind === 'step' ? stepIcon : isElsewhere ? 'remote' : commits.length > 0 ? 'git-commit' : 'edit',
    ),
    tooltip: tooltip.filter(Boolean).map(visible).join('\n'),
    contextValue: kind === 'step' ? 'step' : 'copy',
  };
  // A click shows the files that the row names, and not all that its copy holds.
  const paths = [...happening.paths, ...edits.flatMap(({ path }) => path ?? [])];
  const preview = paths.length > 0 ? { paths } : {};
  const text = {
    label,
    description: [description, isElsewhere && originText({ ...row, folder: null })]
      .filter(Boolean)
      .join(' · '),
  };
  return node(id, text, looks, {
    found,
    ...preview,
    children: () => heldNodes(id, found, preview, happening),
  });
}

export function lossNode({ lost, ...found }: FoundLoss): HistoryNode {
  const { loss, listing, series } = lost;
  const id = `loss ${lost.name} ${loss.at}`;
  const isElsewhere = !listing.isOfThisFolder(series);
  const description = [
    exactTime(loss.at),
    lossCounts(loss) + (loss.lines ? ` (${plural(loss.lines, 'line')})` : ''),
    isElsewhere && `on ${found.copy.record?.summary.place ?? 'another machine'}`,
  ];
  const text = {
    label: `${loss.cause === 'restore' ? 'Replaced' : 'Lost'} ${someOf(lostIn(lost), 2)}`,
    description: description.filter(Boolean).join(' · '),
  };
  const isGrave = isAlarming(loss) || isElsewhere;
  const looks = {
    iconPath: isGrave ? icon('warning', 'list.warningForeground') : icon('pinned'),
    contextValue: 'loss',
  };
  const paths = [...Object.keys(loss.files), ...loss.alsoDeleted];
  const preview = { isIncoming: true, paths: paths.length > 0 ? paths : undefined };
  return node(id, text, looks, { found, lost, ...preview, children: () => heldNodes(id, found, preview) });
}

export async function waitingNode(found: Found): Promise<HistoryNode> {
  const row = describeRow(found.listing, { copy: found.copy, pins: [] });
  const id = `waiting ${found.copy.name}`;
  const looks = {
    iconPath: icon('cloud-download', 'textLink.foreground'),
    contextValue: 'waiting',
    tooltip: visible(waitingSentence(row)),
  };
  const text = {
    label: `Waiting: ${contentsText(row)}`,
    description: [exactTime(row.createdAt), row.place].filter(Boolean).join(' · '),
  };
  // What others have pushed since differs from the copy too, and is no part of this work.
  const whole = await readCopy(found.listing, found.copy).catch(() => undefined);
  const own = whole?.summary.counts.commits === 0 ? filesIn(whole).flatMap(({ path }) => path ?? []) : [];
  const preview = { isIncoming: true, paths: own.length > 0 ? own : undefined };
  return node(id, text, looks, { found, ...preview, children: () => heldNodes(id, found, preview) });
}

export function problemNode({ sentence, locked }: Problem): HistoryNode {
  const command = locked && { command: PANEL_COMMANDS.enterKey, title: 'Enter Key', arguments: [locked] };
  const text = { label: sentence, description: locked ? 'Click to enter it' : '' };
  return node(sentence, text, { iconPath: icon(locked ? 'key' : 'question'), command });
}
