// How exposed the work of a scan is: what counts, and which event would lose it.
import type { Place } from '../place/place';
import { losingEvent, type FolderFate } from '../snapshot';
import { foldersAbove, isAtOrBelow, relativeBytes, type Bytes } from '../system/bytes';
import type { ChangedFile, Commit, IgnoredData, Scan, Site } from './model';

export type Item = {
  site: Site;
  /** A stop or a rebuild is known to lose it. */
  isDoomed?: boolean;
} & ({ file: ChangedFile } | { commit: Commit; isStash: boolean } | { data: IgnoredData });

export interface Group {
  kind:
    | 'changed'
    | 'untracked'
    | 'stashes'
    | 'commits'
    | 'remote-lost'
    | 'unsure'
    | 'ignored'
    | 'probably-pushed';
  /** Ignored files and commits that are probably pushed are listed apart, and not counted. */
  isCounted: boolean;
  items: Item[];
}

export interface Exposure {
  scan: Scan;
  /** Those that hold anything. */
  groups: Group[];
  count: number;
  /** How much of the count a stop or a rebuild is known to lose. */
  doomed: number;
  /** The worst fate of anything that is counted. */
  fate?: FolderFate;
  ignored: { bytes: number; atLeast: boolean; fate?: FolderFate };
}

const files = (site: Site, untracked: boolean): Item[] =>
  site.files.filter(({ state }) => (state === 'untracked') === untracked).map((file) => ({ site, file }));
const commits = (site: Site, list: readonly Commit[], isStash = false): Item[] =>
  list.map((commit) => ({ site, commit, isStash }));

function commitsOfKind(site: Site, kind: Group['kind']): Item[] {
  const remotes = site.git?.remotes ?? [];
  const certain = remotes.length > 0 && remotes.every(({ isLost }) => isLost) ? 'remote-lost' : 'commits';
  return commits(
    site,
    site.commits.filter(({ unsure }) => (unsure ? 'unsure' : certain) === kind),
  );
}

const KINDS: readonly (Omit<Group, 'items'> & { itemsOf: (site: Site) => Item[] })[] = [
  { kind: 'changed', isCounted: true, itemsOf: (site) => files(site, false) },
  { kind: 'untracked', isCounted: true, itemsOf: (site) => files(site, true) },
  { kind: 'stashes', isCounted: true, itemsOf: (site) => commits(site, site.stashes, true) },
  { kind: 'commits', isCounted: true, itemsOf: (site) => commitsOfKind(site, 'commits') },
  { kind: 'remote-lost', isCounted: true, itemsOf: (site) => commitsOfKind(site, 'remote-lost') },
  { kind: 'unsure', isCounted: true, itemsOf: (site) => commitsOfKind(site, 'unsure') },
  { kind: 'ignored', isCounted: false, itemsOf: (site) => listedData(site).map((data) => ({ site, data })) },
  { kind: 'probably-pushed', isCounted: false, itemsOf: (site) => commits(site, site.probablyPushed) },
];

/** The ignored data of a site, with the hand-made files that lie where nothing else is listed. */
function listedData({ data, ignored }: Site): IgnoredData[] {
  const listed = new Set(data.map(({ path }) => path));
  const alone = ignored.filter((path) => !isAtOrBelow(listed, path));
  return [...data, ...alone.map((path) => ({ path, isFolder: false, bytes: 0, atLeast: true }))];
}

/** From the mildest sign to the worst. */
const SIGNS: readonly ((fate: FolderFate) => boolean)[] = [
  (fate) => fate.delete === 'lost',
  (fate) => fate.stop === 'unknown',
  (fate) => fate.rebuild === 'lost',
  (fate) => fate.stop === 'lost',
];

function worst(fates: readonly FolderFate[]): FolderFate | undefined {
  const severity = (fate: FolderFate) => SIGNS.findLastIndex((shows) => shows(fate));
  return fates.toSorted((a, b) => severity(b) - severity(a))[0];
}

/** Gives the fate of each item of one site. A folder in a work tree can be a mount, or be declared apart. */
function judgeSite({ path, git }: Site, place: Place): (item: Item) => FolderFate {
  const own = place.fateOf(path);
  const inner = new Map(place.exceptionsIn(path).map((fate) => [relativeBytes(path, fate.path), fate]));
  // Commits and stashes share the fate of the git folder, which need not be that of the work tree.
  const history = git ? place.fateOf(git.repository.commonDir) : own;
  const fateAt = (file: Bytes) =>
    [file, ...foldersAbove(file)].map((part) => inner.get(part)).find(Boolean) ?? own;
  return (item) => {
    if ('commit' in item) return history;
    return inner.size > 0 ? fateAt(('file' in item ? item.file : item.data).path) : own;
  };
}

export function assessExposure(scan: Scan, place: Place): Exposure {
  const groups = KINDS.map(({ itemsOf, ...kind }) => ({ ...kind, items: scan.sites.flatMap(itemsOf) }));
  const judges = new Map(scan.sites.map((site) => [site, judgeSite(site, place)]));
  const fateOf = (item: Item) => judges.get(item.site)?.(item) as FolderFate;
  const counted = groups.filter(({ isCounted }) => isCounted).flatMap(({ items }) => items);
  for (const item of counted) item.isDoomed = losingEvent(fateOf(item)) !== null;

  const data = scan.sites.flatMap((site) =>
    listedData(site).map((entry) => ({ ...entry, fate: fateOf({ site, data: entry }) })),
  );
  const lostData = data.filter(({ fate }) => losingEvent(fate));
  const exposedData = lostData.length > 0 ? lostData : data;
  return {
    scan,
    groups: groups.filter(({ items }) => items.length > 0),
    count: counted.length,
    doomed: counted.filter(({ isDoomed }) => isDoomed).length,
    fate: worst([...new Set(counted.map(fateOf))]),
    ignored: {
      bytes: exposedData.reduce((sum, { bytes }) => sum + bytes, 0),
      atLeast: exposedData.some(({ atLeast }) => atLeast),
      fate: worst(exposedData.map(({ fate }) => fate)),
    },
  };
}
