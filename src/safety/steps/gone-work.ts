// Finds the work of the last copy that no commit, stash or file has any more. Git is asked only when some has vanished.
import { lstatSync, readlinkSync } from 'node:fs';
import type { ScanOptions } from '../../at-risk/look';
import type { Site } from '../../at-risk/model';
import { DATABASE_NAME } from '../../at-risk/databases';
import { branchOfStash } from '../../at-risk/history/stashes';
import { looksSecret } from '../../at-risk/names';
import { innermostSite } from '../../at-risk/scan';
import { relativeBytes, toText } from '../../system/bytes';
import { attemptOr, toFault } from '../../system/fault';
import { hashFile, shortHash } from '../../system/file-hash';
import { groupBy, sumOf } from '../../system/lists';
import { stampOf } from '../../system/stamp';
import { pathInCopy, pathOnDisk, shownPath } from '../checkout/paths';
import { type Gone } from './losses';
import { vanishedFiles, restagedFiles } from './vanished';
import type { LastCopy, Tip } from '../store/ledger';
import { isLargeFile, type Entry } from '../store/record';
import type { SeriesReader } from '../store/series-reader';
import { byPath, type Changes } from './changes';
import { LINES_OF_A_BINARY, lostLines } from './lost-lines';
import { checkedOutFiles } from './checked-out';
import { discardedEditors } from '../capture/editors';
import { SiteHistory } from './site-history';

export interface GoneRequest {
  top: string;
  last: LastCopy;
  next: Pick<LastCopy, 'entries' | 'tips' | 'heads'>;
  /** As the scan found them, with nothing withheld. */
  sites: readonly Site[];
  options: ScanOptions;
  /** Reads the last copy's series. */
  reader: SeriesReader;
  changes: Changes;
  /** Whatever a restore replaces is lost, however little of it differs. */
  isRestore: boolean;
  /** The command names stashes, so that one of another worktree's branch may be its doing too. */
  isAboutStashes: boolean;
}

/** The branches, stashes and HEADs of the sites, and those tags that hold work. */
export function tipsOf(top: string, sites: readonly Site[], allSites: readonly Site[]): Tip[] {
  const unpushed = new Map(
    allSites.flatMap(({ commits }) => commits.map(({ id, subject }) => [id, subject])),
  );
  return sites.flatMap(({ path, git, stashes }) => {
    const site = pathInCopy(top, path);
    const tip = (ref: string, id: string) => ({
      site,
      ref,
      id,
      subject: unpushed.get(id) ?? '',
      isUnpushed: unpushed.has(id),
      isOthers: git?.busyRefs.includes(ref) || undefined,
    });
    const isOfBusyBranch = (subject: string) =>
      git?.busyRefs.includes(`refs/heads/${branchOfStash(subject)}`);
    const refs = git?.ownsRefs ? git.refs.map(({ name, target }) => tip(toText(name), target)) : [];
    return [
      ...refs.filter(({ ref, isUnpushed }) => isUnpushed || ref.startsWith('refs/heads/')),
      ...(git?.head && !git.headRef ? [tip('HEAD', git.head)] : []),
      ...stashes.map(({ id, subject }) => ({
        ...tip('stash', id),
        subject,
        isUnpushed: true,
        isOthers: isOfBusyBranch(subject) || undefined,
      })),
    ];
  });
}

async function isOnDisk({ path = '', stamp, mode, size, sha256 }: Entry, top: string): Promise<boolean> {
  const file = pathOnDisk(top, path);
  const stats = attemptOr(null, () => lstatSync(file));
  if (!stats || stampOf(stats) === stamp) return Boolean(stats);
  if (mode === 'link') return stats.isSymbolicLink() && shortHash(readlinkSync(file)) === sha256;
  const isSameKind = stats.isFile() && stats.size === size && ((stats.mode ^ mode) & 0o100) === 0;
  return isSameKind && (await hashFile(file).catch(toFault)) === sha256;
}

function historiesOf({ top, last, next, sites, options }: GoneRequest): Map<Site, SiteHistory> {
  return new Map(
    sites.flatMap((site) => {
      const own = (tips: readonly Tip[]) => tips.filter((tip) => tip.site === pathInCopy(top, site.path));
      const { git } = site;
      return git
        ? [[site, new SiteHistory({ ...site, git }, own(last.tips), own(next.tips), options)] as const]
        : [];
    }),
  );
}

/** The entries of each site, by their names in it. */
function bySite({ top, sites }: GoneRequest, entries: readonly Entry[]) {
  const fileOf = ({ path = '' }: Entry) => pathOnDisk(top, path).toString();
  return Array.from(
    groupBy(entries, (entry) => innermostSite(sites, fileOf(entry))),
    ([site, own]) => ({
      site,
      byName: new Map(own.map((entry) => [relativeBytes(site?.path ?? top, fileOf(entry)), entry])),
    }),
  );
}

const lastHeadOf = ({ top, last }: GoneRequest, { path }: Site) =>
  last.heads.find(({ site }) => site === pathInCopy(top, path))?.commit;

const pathsIn = ({ changes }: GoneRequest) => changes.files.map(({ path }) => path);

async function checkedOutOver(request: GoneRequest): Promise<Entry[]> {
  const restaged = restagedFiles(request.last.entries, request.next.entries, pathsIn(request));
  const overwritten: Entry[] = [];
  for (const { site, byName } of bySite(request, [...restaged.keys()])) {
    const blobs = new Map(Array.from(byName, ([name, entry]) => [name, String(restaged.get(entry))]));
    const names = site?.git ? await checkedOutFiles(site.git.repository, blobs, request.options.git) : [];
    overwritten.push(...names.flatMap((name) => byName.get(name) ?? []));
  }
  return overwritten;
}

/** A file that stays on this machine can drop out of the copies by growing, and is then no loss. */
async function hasVanished(entry: Entry, { top, next }: GoneRequest): Promise<boolean> {
  const isStillThere = () =>
    Boolean(attemptOr(null, () => lstatSync(pathOnDisk(top, entry.path ?? '')))?.size);
  if (
    entry.staysHere &&
    !next.entries.some(({ path }) => path === entry.path) &&
    entry.bornAt &&
    isStillThere()
  )
    return false;
  return entry.differsFromStaged || !(await isOnDisk(entry, top));
}

/** A large file is read only where most of its runs have changed. */
function mayBeWrittenOver(entry: Entry, now: Entry | undefined): boolean {
  if (!now || now.sha256 === entry.sha256 || entry.mode === 'link' || entry.staysHere === 'database')
    return false;
  const kept = new Set(now.extents.map(({ hash }) => hash));
  const keptBytes = sumOf(entry.extents, ({ hash, length }) => (kept.has(hash) ? length : 0));
  return keptBytes < (isLargeFile(entry) ? entry.size / 2 : entry.size);
}

async function committedTexts(
  request: GoneRequest,
  histories: Map<Site, SiteHistory>,
  entries: readonly Entry[],
) {
  const texts = new Map<Entry, string>();
  for (const { site, byName } of bySite(request, entries)) {
    const commit = site && lastHeadOf(request, site);
    const found = site && commit ? await histories.get(site)?.textsIn(commit, [...byName.keys()]) : undefined;
    for (const [name, entry] of byName) texts.set(entry, found?.get(name) ?? '');
  }
  return texts;
}

/** The paths that new commits have added. No copy lists them, though a file may have been renamed to one. */
async function newlyCommitted({ top }: GoneRequest, histories: Map<Site, SiteHistory>): Promise<string[]> {
  const paths: string[][] = [];
  for (const [site, history] of histories)
    paths.push((await history.addedFiles()).map((name) => pathInCopy(top, site.path, name)));
  return paths.flat();
}

/** The hashes of those files at `paths` that are as large as one of `entries`. */
async function hashesAmong(top: string, paths: readonly string[], entries: ReadonlySet<Entry>) {
  const [sizes, hashes] = [new Set(Array.from(entries, ({ size }) => size)), new Set<unknown>()];
  for (const file of paths.map((path) => pathOnDisk(top, path))) {
    const stats = attemptOr(null, () => lstatSync(file));
    if (stats?.isFile() && sizes.has(stats.size)) hashes.add(await hashFile(file).catch(toFault));
  }
  return hashes;
}

/** The files that are lost, each with the number of its lines that are. */
async function lostFiles(
  request: GoneRequest,
  histories: Map<Site, SiteHistory>,
): Promise<{ files: Map<Entry, number>; writtenOver: string[] }> {
  const { top, last, next, reader, isRestore } = request;
  const [changed, before, after] = [pathsIn(request), byPath(last.entries), byPath(next.entries)];
  const earlier = changed.flatMap((path) => before.get(path) ?? []);
  const missing = new Set(await checkedOutOver(request));
  for (const entry of isRestore ? earlier : vanishedFiles(last.entries, next.entries, changed))
    if (await hasVanished(entry, request)) missing.add(entry);
  const added = missing.size > 0 ? await newlyCommitted(request, histories) : [];
  const moved = await hashesAmong(top, added, missing);
  const rewritten = earlier.filter(
    (entry) => !missing.has(entry) && mayBeWrittenOver(entry, after.get(entry.path ?? '')),
  );
  const committed = (entries: readonly Entry[]) => committedTexts(request, histories, entries);
  const lines = await lostLines([...missing, ...rewritten], {
    top,
    reader,
    changed: [...changed, ...added],
    committed,
  });
  const writtenOver = rewritten.filter((entry) => lines.get(entry)?.isWrittenOver);
  for (const entry of writtenOver) missing.add(entry);

  const lost = new Map<Entry, number>();
  for (const { site, byName } of bySite(request, [...missing])) {
    const taken = site && (await histories.get(site)?.taken(byName, lastHeadOf(request, site)));
    for (const [name, entry] of byName)
      if (!taken?.has(name) && !moved.has(entry.sha256))
        lost.set(entry, lines.get(entry)?.count ?? LINES_OF_A_BINARY);
  }
  return { files: lost, writtenOver: writtenOver.map(({ path = '' }) => path) };
}

/** A repository that was deleted whole takes its commits with it. An inner one counts only if it held work. */
function goneRepositories({ top, last, next }: GoneRequest, lost: readonly Entry[]) {
  const elsewhere = new Set(next.tips.map(({ id }) => id));
  const sites = last.heads
    .map(({ site }) => site)
    .filter((site) => !attemptOr(null, () => lstatSync(pathOnDisk(top, `${site || '.'}/.git`))));
  const tips = last.tips
    .filter(({ site, id, isUnpushed }) => isUnpushed && sites.includes(site) && !elsewhere.has(id))
    .map(({ site, id, ref, subject }) => ({ site, id, ref, subject }));
  const heldWork = (site: string) =>
    tips.some((tip) => tip.site === site) || lost.some(({ path }) => path?.startsWith(`${site}/`));
  return {
    tips,
    repositories: sites.filter((site) =>
      site === '' ? next.heads.length < last.heads.length : heldWork(site),
    ),
  };
}

export async function findGoneWork(request: GoneRequest): Promise<Gone> {
  const { last, next, changes, isAboutStashes } = request;
  const histories = historiesOf(request);
  const { files, writtenOver } = await lostFiles(request, histories);
  const typed = new Set(changes.files.flatMap(({ path, isTyped }) => (isTyped ? [path] : [])));
  const { tips, repositories } = goneRepositories(request, [...files.keys()]);
  const gone: Gone = {
    entries: [...discardedEditors(last.entries, next.entries), ...files.keys()],
    writtenOver,
    tips,
    commits: tips.length,
    repositories,
    lines: sumOf(files, ([{ path = '' }, count]) => (typed.has(path) ? 0 : count)),
    isIrreplaceable: [...files.keys()].some(
      ({ path = '', staysHere }) =>
        staysHere === 'database' || DATABASE_NAME.test(path) || looksSecret(shownPath(path)),
    ),
  };
  for (const history of histories.values()) {
    const dropped = await history.droppedTips(isAboutStashes);
    gone.tips.push(...dropped.tips);
    gone.commits += dropped.commits;
  }
  return gone;
}
