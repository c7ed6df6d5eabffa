// Finds the work of the last copy that no commit, stash or file has any more. Git is asked only when some has vanished.
import { lstatSync, readlinkSync } from 'node:fs';
import { editedFiles } from '../../at-risk/hidden-work';
import { Look, type ScanOptions } from '../../at-risk/look';
import type { Site } from '../../at-risk/model';
import { innermostSite } from '../../at-risk/scan';
import { inputLines, RepositoryGit } from '../../git/repository-git';
import { relativeBytes, toText, type Bytes } from '../../system/bytes';
import { attemptOr, toFault } from '../../system/fault';
import { hashFile, shortHash } from '../../system/file-hash';
import { groupBy } from '../../system/lists';
import { stampOf } from '../../system/stamp';
import { pathInCopy, pathOnDisk } from '../copy-paths';
import { vanishedFiles, type Gone } from '../losses';
import type { LastCopy, Tip } from '../store/ledger';
import type { Entry } from '../store/record';
import { discardedEditors } from './editors';

/** Reflog messages of the steps that make a commit here, as against those that only go to one. */
const MAKES_COMMIT =
  /^\w+ (commit|cherry-pick|revert|am|rebase|pull --rebase)\b(?!.*(\((start|finish|abort)\)|checkout))/;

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
  return stats.isFile() && stats.size === size && (await hashFile(file).catch(toFault)) === sha256;
}

/** What one repository's history says of the work that vanished from it. */
class SiteHistory {
  private readonly git: RepositoryGit;
  private readonly before: Tip[];
  private readonly now: Tip[];
  private touched?: Promise<Set<Bytes>>;

  constructor(
    private readonly site: Site & Required<Pick<Site, 'git'>>,
    private readonly request: GoneRequest,
  ) {
    const own = (tips: readonly Tip[]) =>
      tips.filter((tip) => tip.site === pathInCopy(request.top, site.path));
    this.git = new RepositoryGit(site.git.repository, request.options.git);
    this.before = own(request.last.tips);
    this.now = own(request.next.tips);
  }

  /** The files that the commits and stashes made here since the last copy have changed. */
  newlyTouched(): Promise<Set<Bytes>> {
    return (this.touched ??= this.newCommits().then(
      async (ids) => new Set((await this.filesOf(ids)).keys()),
    ));
  }

  /** The tips that nothing reaches any more, and whose changes are neither in new commits nor in the files. */
  async droppedTips(): Promise<Pick<Gone, 'tips' | 'commits'>> {
    const current = new Set(this.now.map(({ id }) => id));
    const gone: Pick<Gone, 'tips' | 'commits'> = { tips: [], commits: 0 };
    for (const { isUnpushed, ...tip } of this.before) {
      if (!isUnpushed || current.has(tip.id)) continue;
      const commits = await this.commitsLostWith(tip);
      if (commits > 0) gone.tips.push(tip);
      gone.commits += commits;
    }
    return gone;
  }

  private async commitsLostWith({ id, ref }: Gone['tips'][number]): Promise<number> {
    // Git may have pruned the commit already, and can then say nothing of it.
    if ((await this.git.attempt(['cat-file', '-e', id])).code !== 0) return 1;
    const stashes = this.site.stashes.map((stash) => `^${stash.id}`);
    const dropped = await this.ask(['rev-list', '--stdin', '--not', '--all'], [id, ...stashes]);
    if (dropped.length === 0) return 0;
    if (ref === 'stash') return Number(!(await this.livesOn(await this.partsOfStash(id), true)));
    return (await this.livesOn(dropped, false)) ? 0 : dropped.length;
  }

  /** An amend or a rebase leaves the changes in new commits, and a soft reset or a popped stash leaves them in the files. */
  private async livesOn(commits: readonly string[], isStash: boolean): Promise<boolean> {
    const { top, last, next, options } = this.request;
    const [files, touched] = [await this.filesOf(commits), await this.newlyTouched()];
    if (files.size === 0) return (await this.newCommits()).length > 0;
    const earlier = new Set(isStash ? last.entries.map(({ path, sha256 }) => path + sha256) : []);
    const edited = new Set(
      next.entries.flatMap(({ path, sha256 }) => (earlier.has(path + sha256) ? [] : [path])),
    );
    const open = [...files].filter(
      ([name]) => !touched.has(name) && !edited.has(pathInCopy(top, this.site.path, name)),
    );
    const known = open.flatMap(([path, id]) => (/^0+$/.test(id) ? [] : [{ path, id }]));
    const look = new Look(options);
    for (const { path } of known) if ((await look.sizeOf(this.site.path, path)) === null) return false;
    return (await editedFiles(look, await this.git.withoutFilters(), this.site.path, known)).length === 0;
  }

  private async newCommits(): Promise<string[]> {
    const known = new Set(this.before.map(({ id }) => id));
    const fresh = this.now.filter(({ id }) => !known.has(id));
    if (fresh.length === 0) return [];
    const range = [
      ...fresh.filter(({ ref }) => ref !== 'stash').map(({ id }) => id),
      ...Array.from(known, (id) => `^${id}`),
    ];
    const reached = await this.ask(['rev-list', '--ignore-missing', '--max-count=5000', '--stdin'], range);
    const reflog = await this.ask(
      ['log', '--walk-reflogs', '--max-count=200', '--format=%H %gs', '--stdin'],
      ['HEAD'],
    );
    // Commits that a fetch brought hold nobody's edits from here, even where they change the same files.
    const madeHere = new Set([
      ...reflog.filter((line) => MAKES_COMMIT.test(line)).map((line) => line.slice(0, line.indexOf(' '))),
      ...this.site.commits.map(({ id }) => id),
    ]);
    const commits = reached.filter((id) => madeHere.has(id));
    for (const { id } of fresh.filter(({ ref }) => ref === 'stash'))
      commits.push(...(await this.partsOfStash(id)));
    return commits;
  }

  /** A stash keeps its untracked files in a third parent, which most stashes lack. */
  private partsOfStash(id: string): Promise<string[]> {
    return this.ask(['rev-list', '--no-walk=unsorted', '--ignore-missing', '--stdin'], [id, `${id}^3`]);
  }

  /** Each file that the commits change against their first parents, with its blob in the first of them that does. */
  private async filesOf(commits: readonly string[]): Promise<Map<Bytes, string>> {
    const files = new Map<Bytes, string>();
    if (commits.length === 0) return files;
    const pairs = await this.ask(['rev-list', '--no-walk=unsorted', '--parents', '--stdin'], commits);
    const input = inputLines(pairs.map((line) => line.split(' ').slice(0, 2).join(' ')));
    const { stdout } = await this.git.attempt(
      ['diff-tree', '--stdin', '-r', '-z', '--root', '--no-commit-id'],
      { input },
    );
    for (const [, id = '', name] of stdout.matchAll(/:\d+ \d+ \w+ (\w+) \w+\0([^\0]+)\0/g))
      if (!files.has(name as Bytes)) files.set(name as Bytes, id);
    return files;
  }

  /** A repository that can't answer vouches for nothing, so its failure reads as an empty answer. */
  private async ask(args: readonly string[], lines: readonly string[]): Promise<string[]> {
    return (await this.git.attempt(args, { input: inputLines(lines) })).stdout.split('\n').filter(Boolean);
  }
}

async function isLost(
  entry: Entry,
  site: Site | undefined,
  history: SiteHistory | undefined,
  request: GoneRequest,
): Promise<boolean> {
  const { top } = request;
  if (await isOnDisk(entry, top)) return false;
  if (!site || !history) return true;
  const name = relativeBytes(site.path, pathOnDisk(top, entry.path as string).toString());
  return !(await history.newlyTouched()).has(name);
}

export async function findGoneWork(request: GoneRequest): Promise<Gone> {
  const { top, last, next, sites } = request;
  const histories = new Map(
    sites.flatMap((site) =>
      site.git ? [[site, new SiteHistory({ ...site, git: site.git }, request)] as const] : [],
    ),
  );
  const gone: Gone = { entries: discardedEditors(last.entries, next.entries), tips: [], commits: 0 };
  for (const entry of vanishedFiles(last.entries, next.entries)) {
    const site = innermostSite(sites, pathOnDisk(top, entry.path as string).toString());
    if (await isLost(entry, site, site && histories.get(site), request)) gone.entries.push(entry);
  }
  for (const history of histories.values()) {
    const { tips, commits } = await history.droppedTips();
    gone.tips.push(...tips);
    gone.commits += commits;
  }
  // A repository inside the checkout that was deleted whole takes its commits with it.
  const present = new Set([...histories.keys()].map(({ path }) => pathInCopy(top, path)));
  const orphans = last.tips.filter(({ site, isUnpushed }) => isUnpushed && !present.has(site));
  for (const [site, tips] of groupBy(orphans, (tip) => tip.site)) {
    if (attemptOr(null, () => lstatSync(pathOnDisk(top, `${site}/.git`)))) continue;
    gone.tips.push(...tips.map(({ id, ref, subject }) => ({ site, id, ref, subject })));
    gone.commits += tips.length;
  }
  return gone;
}
