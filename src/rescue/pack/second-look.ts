// Finds what changed while a rescue was being written.
import type { ScanOptions } from '../../at-risk/look';
import type { ChangedFile, Scan, Site } from '../../at-risk/model';
import { scanAtRisk } from '../../at-risk/scan';
import { stampOf } from '../../system/stamp';
import { forEachInSlices } from '../../system/time-slices';
import { warningAbout, type Warning } from '../../system/warning';
import { statsOf } from './copy-file';
import type { PackedSite } from './describe';
import { sourceOf } from './files';
import { pathOf, type Selection } from './selection';

const stateOf = ({ onDisk, replacesHead, index }: ChangedFile) =>
  JSON.stringify([onDisk, replacesHead, index]);

/** All of a site's history that a rescue records, as text to compare. */
export function positionOf({ git, stashes }: Site): string {
  const refs = git?.refs.map(({ id, name }) => `${id} ${name}`);
  return JSON.stringify([
    git?.head,
    git?.headRef,
    git?.operation,
    git?.unreferenced,
    refs,
    stashes.map(({ id }) => id),
  ]);
}

function compareSite(before: Site | undefined, after: Site): Warning[] {
  if (!before) return [warningAbout(after.path, 'changed', 'appeared during the rescue, and is not in it')];
  const earlier = new Map(before.files.map((file) => [file.path, file]));
  const changed = after.files.filter((file) => {
    const old = earlier.get(file.path);
    earlier.delete(file.path);
    return !old || stateOf(old) !== stateOf(file);
  });
  const predicate = 'had a commit, a stash, a switch or a rebase during the rescue, which is not in it';
  return [
    ...(positionOf(before) === positionOf(after) ? [] : [warningAbout(after.path, 'changed', predicate)]),
    ...changed.map(({ path }) =>
      warningAbout(pathOf(after, path), 'changed', 'changed or appeared during the rescue, and is not in it'),
    ),
    ...Array.from(earlier.keys(), (path) => outOfDate(pathOf(after, path))),
  ];
}

const outOfDate = (path: string) =>
  warningAbout(path, 'changed', 'changed during the rescue, so its copy may be out of date');

function compareScans(before: Scan, after: Scan): Warning[] {
  const sites = new Map(before.sites.map((site) => [site.path, site]));
  const known = new Set(before.problems.map(({ sentence }) => sentence));
  const failures = after.problems.filter(({ sentence }) => !known.has(sentence));
  return [
    ...after.sites.flatMap((site) => compareSite(sites.get(site.path), site)),
    ...failures.map((problem) => ({
      ...problem,
      sentence: `Changes during the rescue can't be ruled out. ${problem.sentence}`,
    })),
  ];
}

async function outdatedCopies(packed: readonly PackedSite[], { place }: ScanOptions): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const { site, copied } of packed) {
    const set = { site, isRemote: place.givesNoEvents(site.path) };
    await forEachInSlices(copied.stamps, async ([{ path }, stamp]) => {
      if ((await statsOf(sourceOf(set, path)).then(stampOf, () => 'gone')) !== stamp)
        warnings.push(outOfDate(pathOf(site, path)));
    });
  }
  return warnings;
}

export async function changesSince(
  { scan, refuses }: Selection,
  packed: readonly PackedSite[],
  options: ScanOptions,
): Promise<Warning[]> {
  const [again, outdated] = await Promise.all([
    scanAtRisk(scan.roots, { ...options, filters: false, verify: false }),
    outdatedCopies(packed, options),
  ]);
  const named = new Set(packed.flatMap(({ copied }) => copied.warnings.map(({ path }) => path)));
  return outdated
    .concat(compareScans(scan, again))
    .filter(
      ({ path, kind }) => kind !== 'changed' || (!refuses(path) && !named.has(path) && named.add(path)),
    );
}
