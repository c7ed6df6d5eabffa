import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isTrue, lastEntry } from '../git/config';
import { readHead, type Head } from '../git/head';
import { repositoryAt, type Repository } from '../git/repository';
import { perform, type GitOptions } from '../git/runner';
import { pathIn, toText, type Bytes } from '../system/bytes';
import { attemptOr, errorCode, errorMessage, Fault, orThrow } from '../system/fault';
import { readWorkTree } from './changed-files';
import { readStashes, readUnpushed } from './local-history';
import { untrackedFile, type AtRisk, type Site } from './model';
import { submoduleNames, worktreesOf } from './neighbours';
import { SiteGit } from './site-git';

type Placement = Pick<Site, 'kind' | 'parent' | 'submoduleName'>;

class Scan {
  readonly result: AtRisk = { sites: [], problems: [] };
  private readonly seenPaths = new Set<string>();
  private readonly seenRefStores = new Set<string>();

  constructor(private readonly git: GitOptions) {}

  /** One site that can't be read is a problem, and the others are still looked at. */
  async visit(path: string, placement: Placement): Promise<void> {
    try {
      const head = await perform(readHead(path, this.git.env), this.git);
      const repository = orThrow(head.repository);
      if (head.fault) throw head.fault;
      if (repository) await this.visitRepository(repository, head, placement);
      else await this.visitFolder(head.folder as string);
    } catch (error) {
      this.result.problems.push(`${path} could not be checked: ${errorMessage(error)}`);
    }
  }

  private async visitRepository(repository: Repository, head: Head, placement: Placement): Promise<void> {
    const { workTree, gitDir, commonDir, config } = repository;
    // Opened from inside `.git`, the work tree is one level up.
    const outer = !workTree && worktreesOf(repository).find((path) => repositoryAt(path)?.gitDir === gitDir);
    if (outer) return this.visit(outer, placement);
    const path = workTree ?? gitDir;
    if (this.seenPaths.has(path)) return;
    this.seenPaths.add(path);

    const git = new SiteGit(repository.top, this.git);
    const facts = {
      repository,
      head: head.commitSha,
      headRef: head.detached ? null : (head.chain.at(-1) as Bytes),
      ownsRefs: !this.seenRefStores.has(commonDir),
    };
    const sparse = !(config instanceof Fault) && isTrue(lastEntry(config, 'core.sparsecheckout'));
    const tree = workTree ? await readWorkTree(git, workTree, sparse) : undefined;
    const sharing = this.result.sites.filter((site) => site.git?.repository.commonDir === commonDir);
    const counted = new Set(sharing.flatMap((site) => site.commits.map(({ id }) => id)));
    const site: Site = {
      path,
      ...placement,
      git: facts,
      files: tree?.files ?? [],
      ignored: tree?.ignored ?? [],
      stashes: await readStashes(git, facts),
      commits: (await readUnpushed(git, facts)).filter(({ id }) => !counted.has(id)),
    };
    this.seenRefStores.add(commonDir);
    this.result.sites.push(site);
    this.result.problems.push(...(tree?.warnings ?? []).map((warning) => `In ${path}: ${warning}`));

    for (const other of facts.ownsRefs ? worktreesOf(repository) : []) {
      if (!this.seenPaths.has(other)) await this.visit(other, { kind: 'worktree', parent: site });
    }
    const names = submoduleNames(path);
    for (const inner of tree?.innerRepositories ?? []) {
      const submoduleName = names.get(toText(inner));
      // A submodule that was never cloned is an empty folder, and holds nothing.
      if (!existsSync(pathIn(path, `${inner}/.git`))) continue;
      await this.visit(join(path, toText(inner)), {
        kind: submoduleName ? 'submodule' : 'nested',
        parent: site,
        submoduleName,
      });
    }
  }

  private async visitFolder(path: string): Promise<void> {
    if (this.seenPaths.has(path)) return;
    const site: Site = {
      path,
      kind: 'folder',
      parent: null,
      files: [],
      ignored: [],
      stashes: [],
      commits: [],
    };
    this.result.sites.push(site);
    await this.walk(site, '');
  }

  private async walk(site: Site, folder: Bytes): Promise<void> {
    this.git.signal?.throwIfAborted();
    const path = join(site.path, toText(folder), '.');
    if (folder && attemptOr(null, () => repositoryAt(path)))
      return this.visit(path, { kind: 'nested', parent: site });
    this.seenPaths.add(path);
    const entries = await readdir(pathIn(site.path, folder), {
      withFileTypes: true,
      encoding: 'latin1',
    }).catch((error: unknown) => {
      this.result.problems.push(`${path} could not be listed (${String(errorCode(error))})`);
      return [];
    });
    for (const entry of entries) {
      const name = folder ? `${folder}/${entry.name}` : entry.name;
      if (entry.isDirectory()) await this.walk(site, name);
      else site.files.push(untrackedFile(name));
    }
  }
}

/** Finds the work of which this machine holds the only copy. It uses no network and writes nothing. */
export async function scanAtRisk(roots: readonly string[], git: GitOptions): Promise<AtRisk> {
  const scan = new Scan(git);
  // A folder's path sorts before those inside it, so an outer one claims them.
  for (const root of [...roots].sort()) await scan.visit(root, { kind: 'repository', parent: null });
  return scan.result;
}
