import { join } from 'node:path';
import pMap from 'p-map';
import { readHead, type Head } from '../git/head';
import { repositoryAt, type Repository } from '../git/repository';
import { RepositoryGit } from '../git/repository-git';
import { perform } from '../git/runner';
import { requireRecentGit } from '../git/version';
import { bytes, isAtOrBelow, relativeBytes, toText, type Bytes } from '../system/bytes';
import { Fault, orThrow } from '../system/fault';
import { absolutePath, isInside } from '../system/paths';
import type { Warning } from '../system/warning';
import { hasDotGit } from './hidden-work';
import { readHistory, type History } from './history/read';
import { pinnedCommits } from './history/unreferenced';
import { Look, type ScanOptions } from './look';
import { countOf, type Scan, type Site } from './model';
import { refsOfOthers, storedSubmodules, submodulesOf, worktreesOf } from './neighbours';
import { readPlainFolder } from './plain-folder';
import { readWorkTree, type WorkTree } from './work-tree';

/** How many repositories of a plain folder are read at once. Most of the time goes to starting git. */
const AT_ONCE = { concurrency: 4 };

const NO_FOLDER: Warning = {
  kind: 'unchecked',
  path: '',
  sentence: 'No folder is open, so no file was checked.',
};

type Placement = Pick<Site, 'kind' | 'parent' | 'submodule'> & { pinned?: Iterable<string> };

/** Goes from the opened folders to every site that belongs to them. Each visit gives a site and those inside it. */
class Walk {
  /** The work trees, git folders and plain folders that have been visited. */
  private readonly seen = new Set<string>();
  /** Worktrees that their repository will visit, wherever else they are met first. */
  private readonly claimed = new Set<string>();
  /** What has been read of each repository's worktrees, by their common folder. */
  private readonly histories = new Map<string, History[]>();

  constructor(
    private readonly look: Look,
    private readonly roots: readonly string[],
  ) {}

  async visitRoots(): Promise<Site[]> {
    let sites: Site[] = [];
    for (const root of this.roots) {
      const isWalked = sites.some((site) => site.kind === 'folder' && isInside(site.path, root));
      if (!isWalked) sites = sites.concat(await this.visit(root, { kind: 'repository', parent: null }));
      // To a site above it that passes it over, an opened folder is no part of that site.
      const owner = innermostSite(sites, root);
      if (owner && isAtOrBelow(new Set(owner.passedOver), relativeBytes(owner.path, root)))
        sites = sites.concat(await this.visitFolder(root, null));
    }
    return sites;
  }

  /** One site that can't be read is a problem, and the others are still looked at. */
  private async visit(path: string, placement: Placement): Promise<Site[]> {
    if (placement.kind === 'nested' && this.claimed.has(path)) return [];
    const { git } = this.look.options;
    return this.look.orReport(path, [], async () => {
      const head = await perform(readHead(path, git.env), git);
      const repository = orThrow(head.repository);
      if (head.fault) throw head.fault;
      if (!repository) return this.visitFolder(head.folder as string, placement.parent);
      // Git climbs past a `.git` that is damaged, which would hide that the work in it can't be read.
      if (placement.parent && repository.top !== head.folder)
        throw new Fault('damaged', 'its .git is no repository');
      return this.visitRepository(repository, head, placement);
    });
  }

  private async visitRepository(repository: Repository, head: Head, placement: Placement): Promise<Site[]> {
    const { look } = this;
    const { top, workTree, gitDir, commonDir } = repository;
    const path = workTree ?? gitDir;
    if (this.seen.has(path)) return [];
    const worktrees = await worktreesOf(look, repository);
    // Opened from inside `.git`, the work tree is one level up.
    const outer = !workTree && worktrees.paths.find((other) => repositoryAt(other)?.gitDir === gitDir);
    if (outer) return this.visit(outer, placement);
    this.seen.add(path).add(gitDir);

    const git = new RepositoryGit(repository, look.options.git);
    const { pinned = [], ...place } = placement;
    const earlier = this.histories.get(commonDir) ?? [];
    const scope = this.scopeIn(path);
    const others = earlier.length === 0 ? worktrees.paths.filter((other) => other !== path) : [];
    const isOthers = look.options.ownWorktreeOnly ? refsOfOthers(repository, head, others) : () => false;
    const versionChecked = requireRecentGit(look.options.git);
    const [history, tree] = await Promise.all([
      readHistory(look, git, { repository, head, worktrees, earlier, pinned, isOthers }),
      workTree ? readWorkTree(look, git, { repository, folder: workTree, scope }) : null,
      versionChecked,
    ]).finally(() => versionChecked);
    this.histories.set(commonDir, [...earlier, history]);
    const { files = [], ignored = [], data = [], passedOver = [] } = tree ?? {};
    const site: Site = { path, ...place, ...history, files, ignored, data, passedOver, scope };

    const sites = [site];
    for (const other of others) this.claimed.add(other);
    const isLookedInto = (other: string) =>
      !look.options.skipsOuterWorktrees || this.roots.some((root) => isInside(root, other));
    for (const other of look.options.ownWorktreeOnly ? [] : others.filter(isLookedInto))
      sites.push(...(await this.visit(other, { kind: 'worktree', parent: site })));
    if (tree) sites.push(...(await this.visitInside(git, site, tree)));
    else if (top !== gitDir) sites.push(...(await this.visitFolder(top, null)));
    for (const stored of await storedSubmodules(look, join(gitDir, 'modules')))
      if (!this.seen.has(stored)) sites.push(...(await this.visitIfAtRisk(stored, site)));
    return sites;
  }

  /** A repository that holds the home folder would bring in all of a person's files, keys included. */
  private scopeIn(workTree: string): Bytes[] | undefined {
    const opened = this.roots.filter((root) => isInside(workTree, root));
    const holdsHome = isInside(workTree, this.look.options.place.facts.home.path);
    return holdsHome && opened.length > 0 && !opened.includes(workTree)
      ? opened.map((root) => relativeBytes(workTree, root))
      : undefined;
  }

  private async visitInside(git: RepositoryGit, site: Site, tree: WorkTree): Promise<Site[]> {
    const { look } = this;
    const sites: Site[] = [];
    const submodules = submodulesOf(site.path);
    const pins = submodules.size > 0 ? await pinnedCommits(git, site) : undefined;
    for (const inner of tree.innerRepositories) {
      const path = join(site.path, toText(inner));
      const submodule = submodules.get(toText(inner));
      if (await hasDotGit(look, site.path, inner)) {
        const kind = submodule ? 'submodule' : 'nested';
        sites.push(...(await this.visit(path, { kind, parent: site, submodule, pinned: pins?.get(inner) })));
      } else if ((await look.list(site.path, inner)).length > 0) {
        // Git looks at nothing in the folder of a submodule that was never cloned.
        sites.push(...(await this.visitFolder(path, site)));
      }
    }
    for (const inner of tree.hiddenRepositories) {
      const path = join(site.path, toText(inner));
      if (await this.isRepository(path)) sites.push(...(await this.visitIfAtRisk(path, site, inner)));
    }
    return sites;
  }

  /** An empty or made-up `.git`, as test fixtures have, is none. */
  private async isRepository(path: string): Promise<boolean> {
    return (await this.look.orReport(path, null, () => repositoryAt(path))) !== null;
  }

  /** For a repository that is most likely a dependency. One with no work leaves only its ignored files to its parent. */
  private async visitIfAtRisk(path: string, parent: Site, folder?: Bytes): Promise<Site[]> {
    const sites = await this.visit(path, { kind: 'nested', parent });
    if (sites.some((site) => countOf(site) > 0)) return sites;
    const [site] = sites;
    if (!site || !folder) return [];
    parent.ignored.push(...site.ignored.map((name) => bytes`${folder}/${name}`));
    parent.data.push(...site.data.map((entry) => ({ ...entry, path: bytes`${folder}/${entry.path}` })));
    return [];
  }

  private async visitFolder(path: string, parent: Site | null): Promise<Site[]> {
    if (this.seen.has(path)) return [];
    this.seen.add(path);
    const { repositories, ...files } = await readPlainFolder(this.look, path);
    const site: Site = {
      path,
      kind: 'folder',
      parent,
      ...files,
      stashes: [],
      commits: [],
      probablyPushed: [],
    };

    // The worktrees of one repository are read in turn, the main one first, so that a restore gives each its role back.
    const families = new Map<string, string[]>();
    for (const { top, gitDir, commonDir } of repositories) {
      const family = families.get(commonDir) ?? [];
      families.set(commonDir, gitDir === commonDir ? [top, ...family] : [...family, top]);
    }
    const visitFamily = async (tops: string[]) =>
      (
        await pMap(tops, (top) => this.visit(top, { kind: 'nested', parent: site }), { concurrency: 1 })
      ).flat();
    return [site, ...(await pMap(families.values(), visitFamily, AT_ONCE)).flat()];
  }
}

export function innermostSite(sites: readonly Site[], path: string): Site | undefined {
  return sites.filter((site) => isInside(site.path, path)).sort((a, b) => b.path.length - a.path.length)[0];
}

/** Finds the work of which this machine holds the only copy. It never writes to a repository. */
export async function scanAtRisk(folders: readonly string[], options: ScanOptions): Promise<Scan> {
  const look = new Look({ answers: new Map(), ...options });
  // A folder's path sorts before those inside it, so an outer one claims them.
  const roots = [
    ...new Set(folders.map((folder) => options.place.facts.resolve(absolutePath(folder)))),
  ].sort();
  const sites = await new Walk(look, roots).visitRoots();
  const problems = roots.length > 0 ? look.problems : [NO_FOLDER];
  return { roots, sites, problems, isVerified: options.verify };
}
