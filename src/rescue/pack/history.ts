import { folderOfRemote } from '../../at-risk/history/remotes';
import { GITLINK, type Remote } from '../../at-risk/model';
import { inputLines, RepositoryGit } from '../../git/repository-git';
import type { GitOptions } from '../../git/runner';
import { withoutCredential } from '../../identity/clone-url';
import { Fault, toFault } from '../../system/fault';
import { sumOf } from '../../system/lists';
import { isInside } from '../../system/paths';
import { isRemoteName, type ManifestHistory } from '../manifest';
import { costOf } from './cost';
import { claimsOf } from './files';
import { unpushedLfsObjects } from './filtered';
import {
  bundleHeader,
  mayBePartial,
  planHistory,
  refsOf,
  type GitSite,
  type Cut,
  type HistoryPlan,
} from './history-plan';
import { addPack, type PackTarget } from './objects';

/** What went into the archive of the history that a repository's worktrees share. */
export interface PackedHistory extends Pick<ManifestHistory, 'idLength' | 'remotes'> {
  plan: HistoryPlan;
  /** The remote that a restore starts from a clone of. */
  cloned?: Remote;
  /** The staged blobs that did not fit. */
  droppedBlobs: ReadonlySet<string>;
  lfsObjects: string[];
  /** The parents that this shallow clone never had, which a full clone has. */
  cutParents: string[];
}

export interface HistoryRequest {
  /** The worktrees of one repository, the one that owns the refs first. */
  family: readonly [GitSite, ...GitSite[]];
  /** The owner's folder in the archive. */
  folder: string;
  roots: readonly string[];
  git: GitOptions;
}

function cloneUrlOf({ name, url }: Remote, { git }: GitSite): string | undefined {
  const isRelative = /^\.\.?[\\/]|^[\w-]+([\\/]|\.git$)/.test(url);
  return isRemoteName(name)
    ? withoutCredential(isRelative ? (folderOfRemote(url, git.repository) ?? url) : url)
    : undefined;
}

/** The remotes that a restore can fetch from, `origin` first. */
function reliableRemotes({ family: [owner], roots }: HistoryRequest): Remote[] {
  const isReliable = (remote: Remote) => {
    const folder = folderOfRemote(remote.url, owner.git.repository);
    const goesWithTheWork =
      remote.isLost || (folder !== undefined && roots.some((root) => isInside(root, folder)));
    // Where a URL can't be stored, a person can still make the clone, but only of the outermost repository.
    return (
      !goesWithTheWork &&
      isRemoteName(remote.name) &&
      (!owner.parent || cloneUrlOf(remote, owner) !== undefined)
    );
  };
  const byName = owner.git.remotes.filter(isReliable).sort((a, b) => (a.name < b.name ? -1 : 1));
  return byName.sort((a, b) => Number(b.name === 'origin') - Number(a.name === 'origin'));
}

/** The largest staged blobs are dropped until the rest take at most half of the room that is left. */
async function blobsTooBig(
  git: RepositoryGit,
  ids: readonly string[],
  { limit, archive }: PackTarget,
): Promise<Set<string>> {
  if (limit === Infinity || ids.length === 0) return new Set();
  const sizes = await git.lines(['cat-file', '--batch-check=%(objectsize:disk)'], inputLines(ids));
  const blobs = ids.map((id, index) => ({ id, size: Number(sizes[index]) })).sort((a, b) => a.size - b.size);
  let room = (limit - archive.cost) / 2;
  return new Set(blobs.filter(({ size }) => (room -= costOf('', size)) < 0).map(({ id }) => id));
}

async function parentsOf(git: RepositoryGit, commits: readonly string[]): Promise<string[]> {
  const lines = commits.length > 0 ? await git.lines(['cat-file', '--batch'], inputLines(commits)) : [];
  return lines.flatMap((line) => /^parent ([0-9a-f]{40,64})$/.exec(line)?.[1] ?? []);
}

/** What the changed files will take of the size limit. */
async function costOfFiles(family: readonly GitSite[], { knownStats }: PackTarget): Promise<number> {
  const sets = family.map((site) => ({ site, files: site.files, isRemote: true }));
  return sumOf(await claimsOf(sets, knownStats), ({ cost }) => cost);
}

const isTooBig = (result: HistoryPlan | Fault) => result instanceof Fault && result.kind === 'oversized';

/** Packs the longest history that fits. Pushed commits go in only where they leave room for all the work. */
async function packBundle(
  git: RepositoryGit,
  { family, folder }: HistoryRequest,
  { remotes, idLength }: { remotes: readonly Remote[]; idLength: number },
  target: PackTarget,
): Promise<HistoryPlan | Fault> {
  const plan = (from: readonly Remote[], cut: Cut) => planHistory(git, family, from, cut).catch(toFault);
  const add = async (planned: HistoryPlan | Fault, limit: number) => {
    if (planned instanceof Fault || planned.tips.length === 0) return planned;
    const input = [...planned.tips.map(({ id }) => id), ...planned.prerequisites.map((id) => `^${id}`)];
    const pack = { name: `${folder}/commits.bundle`, header: bundleHeader(planned, idLength), input };
    return (await addPack(git, pack, { ...target, limit })) ?? planned;
  };
  const longest = await plan(remotes.slice(0, 1), 'default-branch');
  const mayCrowd = target.limit < Infinity && !(longest instanceof Fault) && longest.tips.length > 0;
  const spare = target.limit - (mayCrowd ? await costOfFiles(family, target) : 0);

  let result = await add(longest, spare);
  // A partial clone lacks the files of what it fetched from other remotes, but has all of what was made here.
  if (isTooBig(result) || (result instanceof Fault && mayBePartial(family[0].git.repository)))
    result = await add(await plan(remotes, 'pushed'), target.limit);
  return isTooBig(result) && remotes.length > 0
    ? add(await plan(remotes, 'probably-pushed'), target.limit)
    : result;
}

/** Packs the commits, stashes, tags and staged blobs. A fault says why they are not in the rescue. */
export async function packHistory(
  request: HistoryRequest,
  target: PackTarget,
): Promise<PackedHistory | Fault> {
  const preferred = { ...target, limit: Math.min(target.limit, target.preferredLimit ?? Infinity) };
  const { family, folder } = request;
  const [owner] = family;
  const { repository, head } = owner.git;
  const git = new RepositoryGit(repository, request.git);
  const idLength = (head?.length ??
    (repository.format instanceof Fault ? 40 : repository.format.idLength)) as 40 | 64;
  const remotes = reliableRemotes(request);
  let plan = await packBundle(git, request, { remotes, idLength }, preferred);
  if (isTooBig(plan) && preferred.limit < target.limit)
    plan = await packBundle(git, request, { remotes, idLength }, target);
  if (plan instanceof Fault) return plan;

  const entries = family.flatMap(({ files }) => files.flatMap(({ index = [] }) => index));
  const staged = [...new Set(entries.filter(({ mode }) => mode !== GITLINK).map(({ id }) => id))];
  const extras = await Promise.all([
    blobsTooBig(git, staged, target.archive.cost < preferred.limit ? preferred : target),
    unpushedLfsObjects(git, repository, plan, staged),
    parentsOf(git, plan.shallow),
  ]).catch(toFault);
  if (extras instanceof Fault) return extras;
  const [droppedBlobs, lfsObjects, cutParents] = extras;
  const input = [
    ...staged.filter((id) => !droppedBlobs.has(id)),
    ...refsOf(owner.git).flatMap(({ tags }) => tags),
  ];
  const fault =
    input.length > 0 ? await addPack(git, { name: `${folder}/objects.pack`, input }, target) : undefined;
  const storable = owner.git.remotes.flatMap((remote) => {
    const url = cloneUrlOf(remote, owner);
    return url === undefined ? [] : [{ name: remote.name, url }];
  });
  return (
    fault ?? {
      plan,
      idLength,
      remotes: storable,
      cloned: plan.pushed.length > 0 ? remotes[0] : undefined,
      droppedBlobs,
      lfsObjects,
      cutParents,
    }
  );
}
