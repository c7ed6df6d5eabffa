// Asks a repository's remotes what they have. This is the only part of a scan that uses the network.
import { inputLines, type RepositoryGit } from '../../git/repository-git';
import { toText } from '../../system/bytes';
import type { Look } from '../look';
import type { Ref, Remote, RemoteAnswer, SiteRepository } from '../model';
import { shallowBoundary } from './evidence';
import { tracks } from './remotes';

export type { RemoteAnswer };

const ONLINE = { network: true, timeoutMs: 20_000 };

export const versionOf = ({ id, name }: Ref): string => `${id} ${name}`;

async function presentHere(git: RepositoryGit, ids: readonly string[]): Promise<Set<string>> {
  // Unlike `cat-file`, this does not try to fetch what a partial clone lacks.
  const list = ['rev-list', '--no-walk', '--ignore-missing', '--missing=allow-any', '--stdin'];
  return new Set(ids.length > 0 ? await git.lines(list, inputLines(ids)) : []);
}

/** A branch that someone else has pushed on to hides our commits in it. Git 2.32 and later can ask for those. */
async function commonCommits(git: RepositoryGit, { name }: Remote, tips: readonly Ref[]): Promise<string[]> {
  if (tips.length === 0) return [];
  const ask = ['fetch', '--negotiate-only', ...tips.map(({ id }) => `--negotiation-tip=${id}`), '--', name];
  return (await git.attempt(ask, ONLINE)).stdout.split('\n').filter(Boolean);
}

export async function askRemotes(
  look: Look,
  git: RepositoryGit,
  site: SiteRepository,
): Promise<RemoteAnswer> {
  const { repository, remotes, trackingRefs, refs } = site;
  const isExact = shallowBoundary(repository.commonDir).length === 0;
  const answer: RemoteAnswer = { has: [], outdated: new Set(), about: new Set(), isWhole: true, isExact };
  const shown = new Set<string>();
  for (const remote of remotes.filter(({ isLost }) => !isLost)) {
    const { stdout, failure } = await git.attempt(['ls-remote', '--', remote.name], ONLINE);
    if (failure !== null) {
      look.report(repository.top, `could not be checked with ${remote.name}: ${failure}`);
      answer.isWhole = answer.isExact = false;
      continue;
    }
    // The line for an annotated tag's commit follows the tag's own, and takes its place.
    const lines = toText(stdout).matchAll(/^(\w+)\t(.*?)(?:\^\{\})?$/gm);
    const theirs = new Map(Array.from(lines, ([, id = '', name = '']) => [name, id]));
    const present = await presentHere(git, [...theirs.values()]);
    const hasMovedOn = (name: string) => theirs.has(name) && !present.has(theirs.get(name) as string);
    const tracking = trackingRefs.filter((ref) => tracks(remote, ref));
    const branchOf = ({ name }: Ref) =>
      `refs/heads/${toText(name).slice(`refs/remotes/${remote.name}/`.length)}`;
    for (const ref of tracking) {
      // A ref that is up to date speaks for itself, so that a later fetch can still take its commits back.
      if (theirs.get(branchOf(ref)) === ref.id) shown.add(ref.id);
      else if (!hasMovedOn(branchOf(ref))) answer.outdated.add(versionOf(ref));
    }
    const hidden = refs.filter(({ name, isCommit }) => isCommit && hasMovedOn(toText(name)));
    answer.has = answer.has.concat([...present], await commonCommits(git, remote, hidden));
    answer.isExact &&= ![...theirs.keys()].some(hasMovedOn);
  }
  return { ...answer, has: answer.has.filter((id) => !shown.has(id)) };
}
