// The History view: losses and waiting work first, and then what happened, by day.
import { withoutCommands } from '../../present/notices';
import { capitalised, clockTime, localDay, plural } from '../../present/words';
import { Listing } from '../../safety/history/listing';
import { lossesIn } from '../../safety/history/open-losses';
import { rowTimes } from '../../safety/history/rows';
import { timelineOf } from '../../safety/history/timeline';
import { isAlarming } from '../../safety/history/unrestored';
import type { ListedSeries } from '../../safety/store/catalog';
import { seriesFolder } from '../../safety/store/names';
import { errorMessage } from '../../system/fault';
import { groupBy } from '../../system/lists';
import { vscode } from '../vscode';
import type { Listed } from '../window/sources';
import { foundLoss } from '../window/window-history';
import type { WindowState } from '../window/window-state';
import {
  happeningNode,
  icon,
  lossNode,
  node,
  problemNode,
  waitingNode,
  type HistoryNode,
} from './history-nodes';

/** Each copy costs a read, so a day shows this many, and the rest under a row of their own. */
const PAGE = 60;

/** Some series, and the listing that they are read from. */
type Part = Listed & { series: ListedSeries[] };

const unreadable = (error: unknown) => [
  problemNode({ sentence: `Copies can’t be read: ${withoutCommands(errorMessage(error))}` }),
];

async function pageNodes(parts: readonly Part[], times: readonly number[]): Promise<HistoryNode[]> {
  const [shown, earlier] = [times.slice(0, PAGE), times.slice(PAGE)];
  const failures: HistoryNode[] = [];
  const read = async ({ series, ...source }: Part) => {
    const found = await timelineOf(source.listing, series, new Set(shown)).catch(
      (error: unknown) => (failures.push(...unreadable(error)), []),
    );
    return found.map((happening) => ({ time: happening.order, made: happeningNode(source, happening) }));
  };
  const rows = (await Promise.all(parts.map(read))).flat().sort((a, b) => b.time - a.time);
  const text = { label: 'Earlier', description: clockTime(earlier[0] ?? 0) };
  const more = node(`before ${shown.at(-1)}`, text, {}, { children: () => pageNodes(parts, earlier) });
  return [...failures, ...rows.map(({ made }) => made), ...(earlier.length > 0 ? [more] : [])];
}

function dayNodes(parts: readonly Part[]): HistoryNode[] {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const ofSeries = (one: ListedSeries) =>
    rowTimes(one).length > 0 ? [...rowTimes(one), ...(one.time > 0 ? [one.time] : [])] : [];
  const times = [...new Set(parts.flatMap(({ series }) => series.flatMap(ofSeries)))].sort((a, b) => b - a);
  const days = groupBy(times, (time) => new Date(time).toDateString());
  return Array.from(days, ([day, ofDay], index) =>
    node(
      day,
      { label: capitalised(localDay(ofDay[0] as number)), description: '' },
      { collapsibleState: index === 0 ? Expanded : Collapsed },
      { children: () => pageNodes(parts, ofDay) },
    ),
  );
}

/** The local history is read anew. Destinations are as the last look found them, so drawing waits for none. */
async function partsOf({ sources, history }: WindowState, root: string): Promise<Part[]> {
  const there = history.listed.filter((source) => source.root === root);
  const own = await sources.ownOf(root);
  const here = { ...own, listing: await Listing.ofLocalHistory(await sources.open(own)) };
  const seen = new Set<string>();
  const isNew = (one: ListedSeries) => !seen.has(seriesFolder(one)) && Boolean(seen.add(seriesFolder(one)));
  const isThere = ({ parts, oldCopies }: ListedSeries) =>
    oldCopies.length > 0 || parts.some(({ listed }) => !listed.isLocal);
  return [
    { ...here, series: here.listing.ownSeries.filter(isNew) },
    ...there.map((source) => ({ ...source, series: source.listing.ownSeries.filter(isThere).filter(isNew) })),
  ];
}

async function lossNodes(here: Listed | undefined): Promise<[grave: HistoryNode[], small: HistoryNode[]]> {
  if (!here) return [[], []];
  const open = (await lossesIn(here.listing)).filter(({ isUndone }) => !isUndone);
  const nodes = (losses: typeof open) =>
    Promise.all(losses.map(async (one) => lossNode(await foundLoss(here, one))));
  const small = open.filter(({ loss }) => !isAlarming(loss));
  const text = {
    label: plural(small.length, 'small loss', 'small losses'),
    description: 'a few deleted lines, or what a restore replaced',
  };
  const group = node('small losses', text, { iconPath: icon('pinned') }, { children: () => nodes(small) });
  return [await nodes(open.filter(({ loss }) => isAlarming(loss))), small.length > 0 ? [group] : []];
}

async function rootNodes(state: WindowState): Promise<HistoryNode[]> {
  const { history, contexts } = state;
  const [place, active] = [await contexts.ready(), await contexts.activeWhenReady()];
  const parts = active.root ? await partsOf(state, place.facts.resolve(active.root)) : [];
  const [grave, small] = await lossNodes(parts[0]);
  const nodes = [
    ...grave,
    ...(await Promise.all(history.waiting.map(waitingNode))),
    ...history.earlierLosses.map(lossNode),
    ...history.problems.map(problemNode),
    ...small,
    ...dayNodes(parts),
  ];
  if (nodes.length > 0) return nodes;
  const hasOthers = history.listed.some(({ listing }) => listing.othersSentences().length > 0);
  // Welcome text would also show while the list loads, and the editor then leaves the view blank for two seconds.
  const empty = hasOthers
    ? { label: 'No copies of yours yet', description: 'Restore Work… lists the others' }
    : { label: 'No copies yet', description: 'an edit makes one' };
  return [node('none', history.isKnown ? empty : { label: 'Looking for copies…', description: '' }, {})];
}

export function registerHistoryView(state: WindowState): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const getChildren = async (parent?: HistoryNode) => {
    const read = async () => (parent ? ((await parent.children?.()) ?? []) : rootNodes(state));
    const nodes = await read().catch(unreadable);
    // One problem can show in several places, and the editor refuses an id that it has seen.
    const scoped = (one: HistoryNode) =>
      one.found || one.children ? one.item.id : `${parent?.item.id} ${one.item.id}`;
    return [...new Map(nodes.map((one) => [one.item.id, one])).values()].map((one) => ({
      ...one,
      item: { ...one.item, id: scoped(one) },
    }));
  };
  const view = vscode.window.createTreeView<HistoryNode>('runContext.history', {
    treeDataProvider: { onDidChangeTreeData: changed.event, getTreeItem: ({ item }) => item, getChildren },
  });
  // Each row costs a read, so a hidden view waits until it is shown.
  let isStale = false;
  const refresh = () => {
    isStale = !view.visible;
    if (!isStale) changed.fire();
  };
  let root: string | undefined;
  return vscode.Disposable.from(
    view,
    changed,
    state.history.onDidChange(refresh),
    state.onDidChange((scene) => root !== (root = scene.root) && refresh()),
    view.onDidChangeVisibility(() => isStale && refresh()),
  );
}
