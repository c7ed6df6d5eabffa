// Finds the work of the last copy that no commit, stash or file has any more. Git is asked only when some has vanished.
import { lstatSync, readlinkSync } from 'node:fs';
import type { ScanOptions } from '../../at-risk/look';
import type { Site } from '../../at-risk/model';
import { innermostSite } from '../../at-risk/scan';
import { relativeBytes, toText } from '../../system/bytes';
import { attemptOr, toFault } from '../../system/fault';
import { hashFile, shortHash } from '../../system/file-hash';
import { groupBy } from '../../system/lists';
import { stampOf } from '../../system/stamp';
import { pathInCopy, pathOnDisk } from '../checkout/paths';
import { restagedFiles, vanishedFiles, type Gone } from './losses';
import type { LastCopy, Tip } from '../store/ledger';
import type { Entry } from '../store/record';
import { checkedOutFiles } from './checked-out';
import { discardedEditors } from '../capture/editors';
import { SiteHistory } from './site-history';

export interface GoneRequest {
  top: string;
  last: LastCopy;
  next: Pick<LastCopy, 'entries' | 'tips'>;
  /** As the scan found them, with nothing withheld. */
  sites: readonly Site[];
  options: ScanOptions;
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
    });
    const refs = git?.ownsRefs ? git.refs.map(({ name, target }) => tip(toText(name), target)) : [];
    return [
      ...refs.filter(({ ref, isUnpushed }) => isUnpushed || ref.startsWith('refs/heads/')),
      ...(git?.head && !git.headRef ? [tip('HEAD', git.head)] : []),
      ...stashes.map(({ id, subject }) => ({ site, ref: 'stash', id, subject, isUnpushed: true })),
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

async function overwrittenFiles(request: GoneRequest): Promise<Entry[]> {
  const restaged = restagedFiles(request.last.entries, request.next.entries);
  const overwritten: Entry[] = [];
  for (const { site, byName } of bySite(request, [...restaged.keys()])) {
    const blobs = new Map(Array.from(byName, ([name, entry]) => [name, String(restaged.get(entry))]));
    const names = site?.git ? await checkedOutFiles(site.git.repository, blobs, request.options.git) : [];
    overwritten.push(...names.flatMap((name) => byName.get(name) ?? []));
  }
  return overwritten;
}

async function lostFiles(request: GoneRequest, histories: Map<Site, SiteHistory>): Promise<Entry[]> {
  const { top, last, next } = request;
  const missing = new Set(await overwrittenFiles(request));
  for (const entry of vanishedFiles(last.entries, next.entries))
    if (entry.differsFromStaged || !(await isOnDisk(entry, top))) missing.add(entry);
  const lost: Entry[] = [];
  for (const { site, byName } of bySite(request, [...missing])) {
    const taken = site && (await histories.get(site)?.taken(byName));
    for (const [name, entry] of byName) if (!taken?.has(name)) lost.push(entry);
  }
  return lost;
}

/** A repository that was deleted whole takes its commits with it. */
function orphanedTips({ top, last }: GoneRequest): Gone['tips'] {
  const isGone = (site: string) => !attemptOr(null, () => lstatSync(pathOnDisk(top, `${site || '.'}/.git`)));
  return last.tips
    .filter(({ site, isUnpushed }) => isUnpushed && isGone(site))
    .map(({ site, id, ref, subject }) => ({ site, id, ref, subject }));
}

export async function findGoneWork(request: GoneRequest): Promise<Gone> {
  const { top, last, next } = request;
  const histories = historiesOf(request);
  const present = new Set([...histories.keys()].map(({ path }) => pathInCopy(top, path)));
  const tips = orphanedTips(request).filter(({ site }) => !present.has(site));
  const entries = [...discardedEditors(last.entries, next.entries), ...(await lostFiles(request, histories))];
  const gone: Gone = { entries, tips, commits: tips.length };
  for (const history of histories.values()) {
    const dropped = await history.droppedTips();
    gone.tips.push(...dropped.tips);
    gone.commits += dropped.commits;
  }
  return gone;
}
