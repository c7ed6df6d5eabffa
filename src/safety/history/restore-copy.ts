// Restores a whole copy, hands over where it carries this checkout's own work on, and notes where the work came from.
import type { ScanOptions } from '../../at-risk/look';
import { runGit } from '../../git/runner';
import type { OpenedRescue } from '../../rescue/restore/open';
import { restoreRescue, type RestoreRequest } from '../../rescue/restore/restore';
import type { RestoreResult } from '../../results';
import { absolutePath, nearestRealPath } from '../../system/paths';
import { CheckoutCopies } from '../checkout/copies';
import { noteLineage } from '../checkout/lineage';
import { pathInCopy, shownPath } from '../checkout/paths';
import { checkoutTop } from '../checkout/top';
import { settledId } from '../store/names';
import { asStep, copyFirst, hasSteps, type Before } from './as-step';
import { withComparison } from './compare';
import type { Copy, Listing, OpenedCopy } from './listing';
import { wayBackOf } from './offers';
import { isOfSiblingWorktree, restoreWorktree } from './restore-worktree';
import { originOf } from './versions';

/** The paths of the files that a copy holds, and may pass on. */
function pathsIn(copy: Copy, opened: OpenedCopy): string[] {
  const origin = originOf(copy, opened);
  return opened.sites
    .flatMap(({ entry, files }) => Array.from(files.keys(), (name) => pathInCopy(origin, entry.path, name)))
    .filter((path) => !opened.staysHere.has(path));
}

/** This checkout's own copy that the incoming work was carried on from, if it is still there. */
async function copyCarriedOn(listing: Listing, { record }: Copy): Promise<Copy | undefined> {
  const name = record?.summary.restoredFrom.find((ancestor) =>
    listing.copies.isOwn({ id: ancestor.slice(-12) }),
  );
  const own = name === undefined ? undefined : await listing.find(name);
  return own?.record && own;
}

/** Resolves to undefined where the copy can't vouch for what would be replaced, so that an ordinary restore is tried. */
async function handOver(listing: Listing, opened: OpenedCopy, own: Copy, request: RestoreRequest) {
  let isPrepared = false;
  const restoreOver = async (supersedes: OpenedCopy) => {
    const plan = await restoreRescue(opened, { ...request, supersedes, dryRun: true });
    isPrepared = true;
    return request.dryRun || plan.outcome === 'already-there'
      ? plan
      : restoreRescue(opened, { ...request, supersedes });
  };
  // What stays on this machine never reached the other one, which therefore can't have dropped it.
  return listing.open(own, restoreOver, { isForExport: true }).catch((error: unknown) => {
    if (isPrepared) throw error;
    return undefined;
  });
}

async function noteSource(listing: Listing, copy: Copy, opened: OpenedCopy, folder: string): Promise<void> {
  const { series, record } = copy;
  const isWayBack = (await wayBackOf(listing, series))?.copy.name === copy.name;
  const ask = async (...args: string[]) =>
    (await runGit({ cwd: folder, args }, listing.copies.options.git)).stdout.split('\n').filter(Boolean);
  // If a later copy was passed over because it lacks its commits, its edits are still waiting to be restored.
  const isLatest =
    (await listing.copiesOf(series, (records) => records.slice(0, 1)))[0]?.record?.summary.lacksCommits !==
    true;
  noteLineage(folder, {
    restoredFrom: [copy.name, ...(record?.summary.restoredFrom ?? [])],
    settles: isWayBack && isLatest ? settledId(series.id, series.time) : undefined,
    head: (await ask('rev-parse', '-q', '--verify', 'HEAD'))[0] ?? null,
    stashes: (await ask('stash', 'list', '--format=%H')).slice(0, opened.manifest.counts?.stashes),
    paths: pathsIn(copy, opened),
  });
}

async function asRestoreStep(
  copies: CheckoutCopies,
  { dryRun }: RestoreRequest,
  run: (before: Before) => Promise<RestoreResult>,
): Promise<RestoreResult> {
  const before = !dryRun && hasSteps(copies) ? await copyFirst(copies) : {};
  const result = await asStep(copies, { cause: 'restore', before }, () => run(before));
  return result.outcome === 'restored' && result.folders.includes(copies.identity.top)
    ? { ...result, before: before.name }
    : result;
}

/** Restores a rescue file as a step of the checkout that it goes into. */
export async function restoreRescueAsStep(
  rescue: OpenedRescue,
  request: RestoreRequest,
): Promise<RestoreResult> {
  const options: ScanOptions = request.options;
  const top = checkoutTop(nearestRealPath(absolutePath(request.into[0] as string)), options.place);
  return asRestoreStep(await CheckoutCopies.open(top, undefined, () => options), request, () =>
    restoreRescue(rescue, request),
  );
}

export function restoreCopy(
  listing: Listing,
  copy: Copy,
  opened: OpenedCopy,
  given: RestoreRequest,
): Promise<RestoreResult> {
  const { copies } = listing;
  const request = { ...given, source: copy.series.id };
  const restore = async ({ name }: Before) => {
    if (!request.beside && isOfSiblingWorktree(listing, copy))
      return restoreWorktree(listing, copy, opened, request);
    // Nothing uncommitted is replaced unless a copy of it has just been made.
    const own = !request.beside && (name ?? request.dryRun) ? await copyCarriedOn(listing, copy) : undefined;
    return (own && (await handOver(listing, opened, own, request))) ?? restoreRescue(opened, request);
  };
  return asRestoreStep(copies, request, async (before) => {
    const restored = await restore(before);
    const warnings = [
      ...opened.damage,
      ...restored.warnings.map((text) => text.replace(/\bthe rescue\b/g, 'the copy')),
    ];
    const result = { ...restored, warnings, complete: restored.complete && opened.damage.length === 0 };
    const [folder] = result.folders;
    if (
      !request.dryRun &&
      result.complete &&
      folder !== undefined &&
      copy.series.id !== copies.identity.series.id
    )
      await noteSource(listing, copy, opened, folder);
    if (result.outcome !== 'already-there' || folder !== copies.identity.top) return result;
    const differs = await withComparison(listing, copy, undefined, ({ differences }) =>
      differences.map(({ path }) => shownPath(path)),
    );
    return { ...result, differs };
  });
}
