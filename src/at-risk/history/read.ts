import type { Head } from '../../git/head';
import { readOperation } from '../../git/operation';
import type { Repository } from '../../git/repository';
import type { RepositoryGit } from '../../git/repository-git';
import { toText } from '../../system/bytes';
import type { Look } from '../look';
import type { Commit, Ref, Site, SiteRepository } from '../model';
import type { Worktrees } from '../neighbours';
import { rememberAnswer, remoteAnswer } from './answers';
import { evidentlyFetched } from './evidence';
import { reach, readGraph, type Graph } from './graph';
import { readJujutsuView } from './jujutsu';
import { checkRefFiles, listRefs, under } from './refs';
import { isCovered, remotesOf, tracks } from './remotes';
import { branchOfStash, readStashes } from './stashes';
import { startingPoints } from './unreferenced';
import { versionOf } from './verify';

export type History = Required<Pick<Site, 'git' | 'stashes' | 'commits' | 'probablyPushed'>>;

export interface HistoryRequest {
  repository: Repository;
  head: Head;
  worktrees: Worktrees;
  /** The worktrees of the same repository that were read before this one. The first of all owns the refs. */
  earlier: readonly History[];
  /** Commits that the parent repository names. */
  pinned: Iterable<string>;
  /** By its full name, whether a ref's work is not asked about. */
  isOthers: (ref: string) => boolean;
}

/** Something that keeps commits alive. */
interface Tip {
  id: string;
  source: string;
  /** The full name, for a branch. */
  branch?: string;
  /** No ref of ours would bring it back. */
  isUnreferenced?: true;
}

function tipOf({ name, target }: Ref): Tip {
  const full = toText(name);
  return {
    id: target,
    source: full.replace(/^refs\/(heads\/|tags\/)?/, ''),
    branch: /^refs\/heads\/.*/.exec(full)?.[0],
  };
}

async function readRefs(
  look: Look,
  git: RepositoryGit,
  { repository, head, worktrees, earlier }: HistoryRequest,
) {
  const own = {
    repository,
    head: head.commitSha,
    headRef: head.detached ? null : (head.chain.at(-1) ?? null),
    operation: readOperation(repository, head.branch),
    unreferenced: [],
    worktrees: worktrees.paths,
    busyRefs: worktrees.busyRefs,
  };
  const owner = earlier[0]?.git;
  if (owner)
    return { site: { ...owner, ...own, ownsRefs: false, strandedHeads: [], refFolders: [] }, all: [] };
  const [all, refFolders, config] = await Promise.all([
    listRefs(look, git, repository),
    checkRefFiles(look, repository),
    git.config(),
  ]);
  const remotes = remotesOf(config, repository, look.options.place);
  const lost = remotes.filter(({ isLost }) => isLost);
  const site: SiteRepository = {
    ...own,
    ownsRefs: true,
    refs: [...all.filter(under('refs/heads/')), ...all.filter(under('refs/tags/'))],
    trackingRefs: all
      .filter(under('refs/remotes/'))
      .filter((ref) => !lost.some((remote) => tracks(remote, ref))),
    remotes,
    refFolders,
    strandedHeads: worktrees.strandedHeads,
  };
  return { site, all };
}

/** Gives each commit the first tip that reaches it. A branch whose pushes show here comes before one whose don't. */
function attribute(graph: Graph, tips: readonly Tip[], site: SiteRepository) {
  const lasting = site.remotes.filter(({ isLost }) => !isLost);
  const isUnsure = ({ branch }: Tip) =>
    branch !== undefined && lasting.length > 0 && !lasting.some((remote) => isCovered(branch, remote));
  const rank = (tip: Tip) => (tip.branch === undefined ? 2 : Number(isUnsure(tip)));
  const origins = new Map<string, { source: string; unsure: boolean }>();
  const [reached, unreferenced] = [new Set<string>(), [] as string[]];
  for (const tip of tips.toSorted((a, b) => rank(a) - rank(b))) {
    const added = reach(graph, [tip.id], reached);
    const origin = { source: tip.source, unsure: isUnsure(tip) };
    for (const id of added) origins.set(id, origin);
    if (tip.isUnreferenced && added.length > 0) unreferenced.push(tip.id);
  }
  return { origins, unreferenced };
}

/** The stashes and commits of one worktree that no lasting remote is known to have. */
export async function readHistory(look: Look, git: RepositoryGit, request: HistoryRequest): Promise<History> {
  const { repository, worktrees, earlier, pinned, isOthers } = request;
  const { site, all } = await readRefs(look, git, request);
  const jujutsu = await readJujutsuView(look, repository.top);
  const loose =
    (source: string) =>
    (id: string): Tip => ({ id, source, isUnreferenced: true });
  const tips: Tip[] = [
    ...site.refs.filter(({ isCommit, name }) => isCommit && !isOthers(toText(name))).map(tipOf),
    ...[site.head ?? [], site.strandedHeads].flat().map((id) => ({ id, source: 'detached HEAD' })),
    ...all.filter(under('refs/gitbutler/')).map(({ target }) => loose('GitButler')(target)),
    ...jujutsu.heads.map(loose('jj')),
    ...[...startingPoints(repository), ...pinned].map(loose('no branch')),
  ];

  const answer = await remoteAnswer(look, git, site);
  const tracked = site.trackingRefs
    .filter((ref) => !answer?.outdated.has(versionOf(ref)))
    .map(({ target }) => target);
  const graph = await readGraph(
    git,
    tips.map(({ id }) => id),
    tracked.concat(answer?.has ?? []),
  );
  if (answer && look.options.verify) {
    answer.about = new Set([...answer.about, ...graph.keys()]);
    rememberAnswer(look, site, answer);
  }
  const fetched = await evidentlyFetched(git, site, graph, worktrees.headNames);
  const { origins, unreferenced } = attribute(graph, tips, site);

  // Jj's commit for the working copy repeats the changed files, so it is work of its own only once it is described.
  const repeatsFiles = (id: string) => jujutsu.workingCopies.includes(id) && graph.get(id)?.subject === '';
  const listed = new Set(
    earlier.flatMap(({ commits, probablyPushed }) => [...commits, ...probablyPushed]).map(({ id }) => id),
  );
  const [commits, probablyPushed]: [Commit[], Commit[]] = [[], []];
  for (const [id, { subject }] of graph) {
    if (listed.has(id) || repeatsFiles(id)) continue;
    const { source = '', unsure } = origins.get(id) ?? {};
    const asked = answer?.about.has(id) ? answer : undefined;
    if (fetched.has(id) && !asked?.isExact) probablyPushed.push({ id, subject, source });
    else commits.push({ id, subject, source, ...(unsure && !asked?.isWhole && { unsure }) });
  }
  const stashes = await readStashes(
    git,
    repository,
    all.find(({ name }) => name === 'refs/stash'),
  );
  const isOthersStash = ({ subject }: Commit) => isOthers(`refs/heads/${branchOfStash(subject)}`);
  return {
    git: { ...site, confirmed: answer?.has, unreferenced: unreferenced.filter((id) => !repeatsFiles(id)) },
    stashes: stashes.filter((stash) => !isOthersStash(stash)),
    commits,
    probablyPushed,
  };
}
