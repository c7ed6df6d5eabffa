// Which folder is the checkout that holds a given one.
import { findRepository, type Repository } from '../../git/repository';
import type { Place } from '../../place/place';
import { attemptOr } from '../../system/fault';
import { isInside, nearestExisting } from '../../system/paths';

export function repositoryOf(root: string): Repository | null {
  return attemptOr(null, () => (nearestExisting(root) === root ? findRepository(root) : null));
}

/** A repository that holds the home folder is looked at only where it was opened, so that folder is its own checkout. */
export function checkoutTop(root: string, { facts }: Place): string {
  const workTree = repositoryOf(root)?.workTree;
  return workTree && !isInside(workTree, facts.home.path) ? workTree : root;
}
