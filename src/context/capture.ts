import { readHead } from '../git/head';
import { perform, type GitOptions } from '../git/runner';
import { readDirty } from '../git/status';
import { readIdentity } from '../identity/workspace';
import { readCiClaims } from '../place/ci-run';
import type { Place } from '../place/place';
import type { Snapshot } from '../snapshot';
import { absolutePath } from '../system/paths';
import { readCheckout } from './checkout';
import { composeSnapshot, DIRTY_NOT_TRACKED } from './compose';

/** What a folder's snapshot is made from, besides the folder itself. */
export interface CaptureInputs {
  /** Probed with the folder among its roots. */
  place: Place;
  git: GitOptions;
  trackDirty: boolean;
}

/** One snapshot, with nothing watched and nothing written. */
export async function captureSnapshot(
  root: string,
  { place, git, trackDirty }: CaptureInputs,
): Promise<Snapshot> {
  const claims = readCiClaims(place.facts.variable);
  const checkout = await perform(readCheckout(root, git.env, claims, git.location), git);
  // The id is always the folder's own, so that it is the one that every other call gives.
  const inFolder = { ...git, location: undefined };
  const ownHead = git.location ? await perform(readHead(root, git.env), inFolder) : checkout.head;
  // Git's status is started first, so that the place is described while it runs.
  const fromGit = Promise.all([
    trackDirty ? readDirty(checkout.head, git) : DIRTY_NOT_TRACKED,
    perform(readIdentity(root, ownHead, false), inFolder),
  ]);
  const described = place.describe(root);
  const [dirty, identity] = await fromGit;
  return composeSnapshot(absolutePath(root), { checkout, identity, dirty, place: described });
}
