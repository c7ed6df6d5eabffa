import { shallowBoundary } from '../../at-risk/history/evidence';
import { isCovered, tracks } from '../../at-risk/history/remotes';
import type { Ref, Remote, Site, SiteRepository } from '../../at-risk/model';
import { readStateFile } from '../../git/operation';
import type { Repository } from '../../git/repository';
import { inputLines, type RepositoryGit } from '../../git/repository-git';
import { bytes, joinBytes, toBytes, type Bytes } from '../../system/bytes';
import { Fault } from '../../system/fault';

/** What a bundle must hold so that a fresh clone plus the bundle has every commit. */
export interface HistoryPlan {
  /** The bundle's refs; none when a clone has everything. */
  tips: Ref[];
  prerequisites: string[];
  /** The remote-tracking refs that a restore can count on. With none, it needs no clone. */
  pushed: Ref[];
  commits: ReadonlySet<string>;
  /** Commits in the bundle whose parents this shallow clone never had. */
  shallow: string[];
}

/** Where a bundle ends: at the default branch, at any remote-tracking ref, or also at commits that came by other ways. */
export type Cut = 'default-branch' | 'pushed' | 'probably-pushed';

const LASTING_BRANCHES = ['main', 'master', 'develop', 'trunk'];

export type GitSite = Site & { git: SiteRepository };

async function walk(git: RepositoryGit, tips: readonly Ref[], known: readonly string[]) {
  const isKnown = new Set(known);
  const starts = tips.filter(({ target, isCommit }) => isCommit && !isKnown.has(target)).map(({ id }) => id);
  const input = inputLines([...starts, ...Array.from(isKnown, (id) => `^${id}`)]);
  const list = ['rev-list', '--boundary', '--topo-order', '--ignore-missing', '--stdin'];
  const lines: string[] = starts.length > 0 ? await git.lines(list, input) : [];
  return {
    commits: new Set(lines.filter((line) => !line.startsWith('-'))),
    boundary: lines.filter((line) => line.startsWith('-')).map((line) => line.slice(1)),
  };
}

export function mayBePartial({ config }: Repository): boolean {
  return config instanceof Fault || config.some(({ key }) => /\.(promisor|partialclone)$/.test(key));
}

const named = (name: string, id: string): Ref => ({
  name: toBytes(name),
  id,
  target: id,
  tags: [],
  isCommit: true,
});

/** Every local branch and tag, and a branch for the detached HEAD of each worktree that is gone. */
export function refsOf({ refs, strandedHeads }: SiteRepository): Ref[] {
  return [...refs, ...strandedHeads.map((id) => named(`refs/heads/rescued-${id.slice(0, 12)}`, id))];
}

/** The commits that the worktrees of one repository name by something other than a branch or a tag. */
function unnamedTips([owner, ...linked]: readonly [GitSite, ...GitSite[]]): Ref[] {
  const numbered = (kind: string, idsOf: (site: GitSite) => readonly string[], sites = [owner, ...linked]) =>
    sites.flatMap(idsOf).map((id, index) => named(`refs/rescue/${kind}/${index}`, id));
  return [
    ...(owner.git.head ? [named('HEAD', owner.git.head)] : []),
    ...numbered('worktree', ({ git }) => (git.head ? [git.head] : []), linked),
    ...numbered('stash', ({ stashes }) => stashes.map(({ id }) => id)),
    ...numbered(
      'merge',
      ({ git }) => readStateFile(git.repository, 'MERGE_HEAD').match(/^[0-9a-f]{40,64}$/gm) ?? [],
    ),
    ...numbered('unreferenced', ({ git }) => git.unreferenced),
  ];
}

/** Those of the `pushed` refs that a remote can be relied on to keep. Any other branch may be deleted after a merge. */
function lastingRefs(repository: Repository, remote: Remote | undefined, pushed: Ref[]): Ref[] {
  // A partial clone has no blobs for pushed commits, so it can't bundle down to the default branch.
  if (!remote || mayBePartial(repository)) return pushed;
  const refsNamed = (branches: readonly string[]) =>
    pushed.filter(({ name }) =>
      branches.some((branch) => name === toBytes(`refs/remotes/${remote.name}/${branch}`)),
    );
  const known = [refsNamed(['HEAD']), refsNamed(LASTING_BRANCHES)].find((refs) => refs.length > 0);
  // A clone that fetches every branch has the default one too, under whatever name.
  const hasEveryBranch =
    isCovered('refs/heads/*', remote) && shallowBoundary(repository.commonDir).length === 0;
  return known ?? (hasEveryBranch ? pushed : []);
}

/** `family` is all the worktrees of one repository, which share one bundle. A restore can fetch from `remotes`. */
export async function planHistory(
  git: RepositoryGit,
  family: readonly [GitSite, ...GitSite[]],
  remotes: readonly Remote[],
  cut: Cut,
): Promise<HistoryPlan> {
  const { repository, trackingRefs, confirmed = [] } = family[0].git;
  const refs = refsOf(family[0].git);
  const pushed = trackingRefs.filter((ref) => remotes.some((remote) => tracks(remote, ref)));
  const targets = (list: readonly Ref[]) => list.map(({ target }) => target);
  const unpushed = (await walk(git, refs, targets(pushed))).commits;
  const wanted = [
    ...refs.filter(({ target, isCommit }) => unpushed.has(target) || !isCommit),
    ...unnamedTips(family),
  ];

  const ends = targets(cut === 'default-branch' ? lastingRefs(repository, remotes[0], pushed) : pushed);
  const fetched = family.flatMap(({ probablyPushed }) => probablyPushed.map(({ id }) => id));
  const known = cut === 'probably-pushed' ? [...ends, ...fetched, ...confirmed] : ends;
  const { commits, boundary } = await walk(git, wanted, known);
  return {
    tips: wanted.filter(({ target, isCommit }) => commits.has(target) || !isCommit),
    prerequisites: boundary,
    pushed,
    commits,
    shallow: shallowBoundary(repository.commonDir).filter((id) => commits.has(id)),
  };
}

/** From git's `gitformat-bundle`. `git bundle create` takes only refs, and we may not make any. */
export function bundleHeader({ tips, prerequisites }: HistoryPlan, idLength: number): Bytes {
  const signature = idLength === 64 ? '# v3 git bundle\n@object-format=sha256' : '# v2 git bundle';
  const lines = [signature, ...prerequisites.map((id) => `-${id}`)].map(toBytes);
  return joinBytes([...lines, ...tips.map(({ id, name }) => bytes`${toBytes(id)} ${name}`), bytes``], '\n');
}
