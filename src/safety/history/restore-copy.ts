// Restores a whole copy, hands over where it carries this checkout's own work on, and notes where the work came from.
import { runGit } from '../../git/runner';
import { restoreRescue, type RestoreRequest } from '../../rescue/restore/restore';
import type { RestoreResult } from '../../results';
import { pathInCopy } from '../checkout/paths';
import { noteLineage } from '../checkout/lineage';
import { settledId } from '../store/names';
import type { Copy, Listing, OpenedCopy } from './listing';
import { wayBackOf } from './offers';
import { pinForRestore } from './put-back';
import { originOf } from './versions';

/** The hash of each file that a copy holds, by its path. */
function hashesIn(copy: Copy, opened: OpenedCopy): Map<string, string> {
  const origin = originOf(copy, opened);
  return new Map(
    opened.sites.flatMap(({ entry, files }) =>
      Array.from(files, ([name, { sha256 }]) => [pathInCopy(origin, entry.path, name), sha256] as const),
    ),
  );
}

/** This checkout's own copy that the incoming work was carried on from, if it is still there. */
async function copyCarriedOn(listing: Listing, { record }: Copy): Promise<Copy | undefined> {
  const name = record?.summary.restoredFrom.find((ancestor) => ancestor.endsWith(`-${listing.ownId}`));
  const own = name === undefined ? undefined : await listing.find(name);
  return own?.record && own;
}

/** Resolves to undefined where the copy can't vouch for what would be replaced, so that an ordinary restore is tried. */
async function handOver(
  listing: Listing,
  copy: Copy,
  opened: OpenedCopy,
  own: Copy,
  request: RestoreRequest,
): Promise<RestoreResult | undefined> {
  const { top } = listing.copies.identity;
  let isPrepared = false;
  const restoreOver = async (supersedes: OpenedCopy) => {
    const plan = await restoreRescue(opened, { ...request, supersedes, dryRun: true });
    if (request.dryRun || plan.outcome === 'already-there') return plan;
    const incoming = hashesIn(copy, opened);
    const files = plan.replaced
      .map((path) => pathInCopy(top, path))
      .map((path) => [path, incoming.get(path) ?? null] as const);
    if (files.length > 0) await pinForRestore(listing, own, Object.fromEntries(files));
    isPrepared = true;
    return restoreRescue(opened, { ...request, supersedes });
  };
  return listing.open(own, restoreOver).catch((error: unknown) => {
    if (isPrepared) throw error;
    return undefined;
  });
}

async function noteSource(listing: Listing, copy: Copy, opened: OpenedCopy, folder: string): Promise<void> {
  const { series, record } = copy;
  const isWayBack =
    series.id !== listing.ownId && (await wayBackOf(listing, series))?.copy.name === copy.name;
  const ask = async (...args: string[]) =>
    (await runGit({ cwd: folder, args }, listing.copies.options.git)).stdout.split('\n').filter(Boolean);
  // A copy that gave way for its lack of commits has later edits, which still wait.
  const isLatest =
    (await listing.copiesOf(series, (records) => records.slice(0, 1)))[0]?.record?.summary.lacksCommits !==
    true;
  noteLineage(folder, {
    restoredFrom: [copy.name, ...(record?.summary.restoredFrom ?? [])],
    settles: isWayBack && isLatest ? settledId(series.id, series.time) : undefined,
    head: (await ask('rev-parse', '-q', '--verify', 'HEAD'))[0] ?? null,
    stashes: (await ask('stash', 'list', '--format=%H')).slice(0, opened.manifest.counts?.stashes),
    paths: [...hashesIn(copy, opened).keys()],
  });
}

export async function restoreCopy(
  listing: Listing,
  copy: Copy,
  opened: OpenedCopy,
  given: RestoreRequest,
): Promise<RestoreResult> {
  const request = { ...given, source: copy.series.id };
  const own = request.beside ? undefined : await copyCarriedOn(listing, copy);
  const restored =
    (own && (await handOver(listing, copy, opened, own, request))) ?? (await restoreRescue(opened, request));
  const result = { ...restored, complete: restored.complete && opened.lacking.length === 0 };
  const [folder] = result.folders;
  if (!request.dryRun && result.complete && folder !== undefined && copy.series.id !== listing.ownId)
    await noteSource(listing, copy, opened, folder);
  return result;
}
