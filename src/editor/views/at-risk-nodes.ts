import { basename } from 'node:path';
import type { Item } from '../../at-risk/exposure';
import type { Place } from '../../place/place';
import { describeItem, GROUP_LABELS, GROUP_NOTES } from '../../present/at-risk';
import { gapLabel } from '../../present/history';
import { pathOf } from '../../rescue/pack/selection';
import { gapFor } from '../../safety/copying/coverage';
import { visible } from '../../system/text';
import type { Warning } from '../../system/warning';
import { vscode } from '../vscode';
import type { Unsaved } from '../window/unsaved-editors';
import type { WindowState } from '../window/window-state';
import { uriOf } from '../window/work-tree-watchers';
import { OPEN_ITEM_COMMAND } from './open-item';

/** A longer group is split into pages, which the workbench fetches only when they are opened. */
const PAGE_SIZE = 500;

export interface Node {
  item: vscode.TreeItem;
  children?: () => Node[];
}

/** `gap` says why no safety copy holds the row's work. */
function row(label: string, detail: string, rest: vscode.TreeItem, gap?: Warning): vscode.TreeItem {
  const description = visible(gap ? gapLabel(gap) : detail);
  const spoken = [visible(label), description].filter(Boolean).join(', ');
  const tooltip = gap ? visible(gap.sentence) : spoken;
  return {
    label: visible(label),
    description,
    tooltip,
    accessibilityInformation: { label: spoken },
    ...rest,
  };
}

function actionNode(title: string, icon: string, command: string): Node {
  const iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor('textLink.foreground'));
  return { item: row(title, '', { id: command, iconPath, command: { command, title } }) };
}

function lookOf(item: Item, place: Place): vscode.TreeItem {
  if ('commit' in item) return { iconPath: new vscode.ThemeIcon(item.isStash ? 'archive' : 'git-commit') };
  const isFolder = 'data' in item && item.data.isFolder;
  const path = pathOf(item.site, ('file' in item ? item.file : item.data).path);
  return {
    resourceUri: uriOf(path, place),
    iconPath: isFolder ? new vscode.ThemeIcon('folder') : vscode.ThemeIcon.File,
  };
}

function editorNode({ uri }: Unsaved, gap: Warning | undefined): Node {
  const label = uri.scheme === 'file' ? vscode.workspace.asRelativePath(uri) : basename(uri.path);
  const command = { command: 'vscode.open', title: 'Open', arguments: [uri] };
  return { item: row(label, 'unsaved', { iconPath: new vscode.ThemeIcon('circle-filled'), command }, gap) };
}

function groupNode<T>(
  label: string,
  items: readonly T[],
  nodeOf: (item: T) => Node,
  rest?: vscode.TreeItem,
): Node {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const pages = () =>
    Array.from({ length: Math.ceil(items.length / PAGE_SIZE) }, (_, index): Node => {
      const [start, end] = [index * PAGE_SIZE, Math.min(items.length, (index + 1) * PAGE_SIZE)];
      return {
        item: row(`${start + 1} to ${end}`, '', { id: `${label}/${index}`, collapsibleState: Collapsed }),
        children: () => items.slice(start, end).map(nodeOf),
      };
    });
  return {
    item: row(label, String(items.length), { id: label, collapsibleState: Expanded, ...rest }),
    children: items.length > PAGE_SIZE ? pages : () => items.map(nodeOf),
  };
}

export function rootNodes({ atRisk: { exposure }, unsaved, scene }: WindowState): Node[] {
  if (!exposure || !scene) return [];
  const { scan, groups } = exposure;
  const { copies, place } = scene;
  const itemNode = (item: Item): Node => {
    const { label, detail } = describeItem(item, exposure);
    const command = { command: OPEN_ITEM_COMMAND, title: 'Open', arguments: [item] };
    return { item: row(label, detail, { ...lookOf(item, place), command }, copies && gapFor(copies, item)) };
  };
  const hasWork = unsaved.length > 0 || groups.some(({ kind }) => kind !== 'probably-pushed');
  const isUnproven = groups.some(({ kind }) => kind === 'unsure' || kind === 'probably-pushed');
  const nodes = [
    // With copies on the view is small, and Rescue stays in its title and in the panel.
    hasWork && !copies && actionNode('Rescue Work…', 'desktop-download', 'runContext.rescue'),
    isUnproven && actionNode('Check with Remotes', 'cloud', 'runContext.checkRemotes'),
    ...scan.problems.map(({ sentence }) => ({
      item: row(sentence, '', { iconPath: new vscode.ThemeIcon('question') }),
    })),
    unsaved.length > 0 &&
      groupNode('Unsaved editors', unsaved, (editor) =>
        editorNode(editor, copies?.uncovered.get(editor.name)),
      ),
    ...groups.map(({ kind, items }) => {
      const folded = kind === 'probably-pushed' && {
        collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
      };
      return groupNode(GROUP_LABELS[kind], items, itemNode, { tooltip: GROUP_NOTES[kind], ...folded });
    }),
  ];
  return nodes.filter((node) => node !== false);
}
