// The History view: losses and waiting work first, and then the copies by day.
import { basename, dirname } from 'node:path';
import {
  changeText,
  contentsText,
  exactTime,
  originText,
  rowNotes,
  waitingSentence,
} from '../../present/history';
import { capitalised, clockTime, localDay, someOf } from '../../present/words';
import { pathInCopy } from '../../safety/checkout/paths';
import { isLoss, lossesIn, lostIn } from '../../safety/history/open-losses';
import { describeRow, rowsOf, rowTimes, type Row } from '../../safety/history/rows';
import { groupBy } from '../../system/lists';
import { visible } from '../../system/text';
import { vscode } from '../vscode';
import type { Found } from '../window/window-history';
import type { WindowState } from '../window/window-state';

export const HISTORY_COMMANDS = {
  openCopy: 'runContext.openCopy',
  restoreCopy: 'runContext.restoreCopy',
  restoreVersion: 'runContext.restoreVersion',
  dismissCopy: 'runContext.dismissCopy',
  forgetCopy: 'runContext.forgetCopy',
};
const MAX_LOSSES = 3;
/** Each row costs a read, so a day shows this many, and the rest under a row of their own. */
const PAGE = 50;

export interface HistoryNode {
  item: vscode.TreeItem;
  children?: () => HistoryNode[] | Promise<HistoryNode[]>;
  found?: Found;
  /** Set where the row stands for one file of the copy. */
  path?: string;
}

type Listed = Found & Row;
type ListedSource = Omit<Found, 'copy'>;

function node(
  id: string,
  label: string,
  description: string,
  rest: vscode.TreeItem,
  about: Omit<HistoryNode, 'item'> = {},
): HistoryNode {
  const spoken = visible([label, description].filter(Boolean).join(', '));
  const item = {
    id,
    label: visible(label),
    description: visible(description),
    tooltip: spoken,
    accessibilityInformation: { label: spoken },
    ...rest,
  };
  const made: HistoryNode = { ...about, item };
  if (about.found)
    made.item.command = {
      command: HISTORY_COMMANDS.openCopy,
      title: 'Compare',
      arguments: [{ found: about.found, path: about.path }],
    };
  return made;
}

const icon = (name: string, colour?: string) =>
  new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);
const idOf = ({ listing, copy }: Found) => `${listing.copies.destination.label} ${copy.name}`;

function fileNodes(found: Found, changed: readonly string[]): HistoryNode[] {
  const { top } = found.listing.copies.identity;
  return changed.map((name) => {
    const looks = {
      resourceUri: vscode.Uri.file(`${top}/${name}`),
      iconPath: vscode.ThemeIcon.File,
      contextValue: 'version',
    };
    return node(`${idOf(found)} ${name}`, basename(name), dirname(name).replace(/^\.$/, ''), looks, {
      found,
      path: pathInCopy(top, `${top}/${name}`),
    });
  });
}

function copyNode(found: Listed): HistoryNode {
  const { Collapsed, None } = vscode.TreeItemCollapsibleState;
  const row = describeRow(found.listing, found);
  const isElsewhere = !found.listing.isOfThisFolder(found.copy.series);
  const tooltip = [
    exactTime(row.createdAt),
    originText(row),
    `Holds ${contentsText(row)}`,
    ...rowNotes(row).map(capitalised),
    ...row.gaps,
  ];
  const looks = {
    iconPath: icon(row.lost.length > 0 ? 'pinned' : isElsewhere ? 'remote' : 'circle-outline'),
    tooltip: tooltip.filter(Boolean).map(visible).join('\n'),
    contextValue: 'copy',
    collapsibleState: row.changed.length > 0 ? Collapsed : None,
  };
  const description = [changeText(row), isElsewhere && originText(row)].filter(Boolean).join(' · ');
  return node(idOf(found), clockTime(found.copy.time, true), description, looks, {
    found,
    children: () => fileNodes(found, row.changed),
  });
}

function lossNodes(rows: readonly Listed[]): HistoryNode[] {
  const open = rows
    .filter(({ copy, listing }) => listing.isOfThisFolder(copy.series))
    .flatMap((found) =>
      found.pins
        .filter((pin) => isLoss(pin) && !pin.isUndone && !pin.loss.isMinor)
        .map((pin) => ({ found, pin })),
    );
  return open.slice(0, MAX_LOSSES).map(({ found, pin }) => {
    const label = `${pin.loss.cause === 'restore' ? 'Replaced' : 'Lost'} ${someOf(lostIn(pin), 2)}`;
    const looks = { iconPath: icon('warning', 'list.warningForeground'), contextValue: 'loss' };
    return node(`loss ${idOf(found)} ${pin.loss.at}`, label, clockTime(pin.loss.at), looks, { found });
  });
}

function waitingNode(found: Found): HistoryNode {
  const row = describeRow(found.listing, { copy: found.copy, pins: [] });
  const looks = {
    iconPath: icon('cloud-download', 'textLink.foreground'),
    contextValue: 'waiting',
    tooltip: visible(waitingSentence(row)),
  };
  return node(
    `waiting ${idOf(found)}`,
    `Waiting: ${contentsText(row)}`,
    [exactTime(row.createdAt), row.place].filter(Boolean).join(' · '),
    looks,
    { found },
  );
}

async function rowsAt(sources: readonly ListedSource[], times: readonly number[]): Promise<Listed[]> {
  const rowsIn = async (source: ListedSource) => {
    const rows = await rowsOf(source.listing, source.listing.ownSeries, { times: new Set(times) });
    return rows.map((row) => ({ ...source, ...row }));
  };
  const rows = (await Promise.all(sources.map(rowsIn))).flat().sort((a, b) => b.copy.time - a.copy.time);
  return rows.filter((row, index) => row.copy.name !== rows[index - 1]?.copy.name);
}

async function pageNodes(sources: readonly ListedSource[], times: readonly number[]): Promise<HistoryNode[]> {
  const [shown, earlier] = [times.slice(0, PAGE), times.slice(PAGE)];
  const more = node(
    `before ${shown.at(-1)}`,
    'Earlier',
    clockTime(earlier[0] ?? 0),
    { collapsibleState: vscode.TreeItemCollapsibleState.Collapsed },
    { children: () => pageNodes(sources, earlier) },
  );
  return [...(await rowsAt(sources, shown)).map(copyNode), ...(earlier.length > 0 ? [more] : [])];
}

function dayNodes(sources: readonly ListedSource[]): HistoryNode[] {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const times = [...new Set(sources.flatMap(({ listing }) => listing.ownSeries.flatMap(rowTimes)))].sort(
    (a, b) => b - a,
  );
  const days = groupBy(times, (time) => new Date(time).toDateString());
  return Array.from(days, ([day, ofDay], index) =>
    node(
      day,
      capitalised(localDay(ofDay[0] as number)),
      '',
      { collapsibleState: index === 0 ? Expanded : Collapsed },
      { children: () => pageNodes(sources, ofDay) },
    ),
  );
}

async function rootNodes({ history, contexts }: WindowState): Promise<HistoryNode[]> {
  const [place, active] = [await contexts.ready(), await contexts.activeWhenReady()];
  const { listed, problems } = await history.list(
    active.root ? await history.sourcesOf(place.facts.resolve(active.root)) : [],
  );
  const lossTimes = (await Promise.all(listed.map(({ listing }) => lossesIn(listing))))
    .flat()
    .filter(({ loss, isUndone }) => !isUndone && !loss.isMinor)
    .map(({ time }) => time)
    .sort((a, b) => b - a);
  const nodes = [
    ...lossNodes(await rowsAt(listed, lossTimes.slice(0, MAX_LOSSES))),
    ...history.waiting.map(waitingNode),
    ...[...new Set(problems)].map((problem) => node(problem, problem, '', { iconPath: icon('question') })),
    ...dayNodes(listed),
  ];
  // Welcome text would also show while the list loads, and the editor then leaves the view blank for two seconds.
  return nodes.length > 0 ? nodes : [node('none', 'No copies yet', 'an edit makes one', {})];
}

export function registerHistoryView(state: WindowState): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<HistoryNode>('runContext.history', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: ({ item }) => item,
      getChildren: (parent) => (parent ? parent.children?.() : rootNodes(state)),
    },
  });
  // Listing costs calls to the destination, so a hidden view waits until it is shown.
  let isStale = false;
  const refresh = () => {
    isStale = !view.visible;
    if (!isStale) changed.fire();
  };
  return vscode.Disposable.from(
    view,
    changed,
    state.history.onDidChange(refresh),
    view.onDidChangeVisibility(() => isStale && refresh()),
  );
}
