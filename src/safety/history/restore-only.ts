import { databaseOf } from '../../at-risk/databases';
import type { UnpackedFile } from '../../rescue/restore/unpack';
import type { FilesResult } from '../../results';
import { relativeBytes } from '../../system/bytes';
import { isInside } from '../../system/paths';
import type { CopyInputs } from '../capture/gather';
import { isAmong, pathOnDisk, shownPath } from '../checkout/paths';
import { asStep, copyFirst } from './as-step';
import { editorsIn } from './compare';
import type { Copy, Listing, OpenedCopy } from './listing';
import { takeBack } from './take-back';
import { describeFiles } from './take-back-result';
import { placeSites, versionsIn } from './versions';

export interface OnlyRequest {
  only: readonly string[];
  dryRun?: boolean;
  unsaved?: CopyInputs['unsaved'];
}

/** Restores some files and folders alone, as they were at the moment of `copy`. */
export function restoreOnly(
  listing: Listing,
  copy: Copy,
  { only, dryRun, unsaved }: OnlyRequest,
): Promise<FilesResult> {
  const { copies } = listing;
  const { top } = copies.identity;
  const isChosen = isAmong(only);
  const wants = (path: string) => isChosen(path) || isChosen(databaseOf(path));
  const restore = async (opened: OpenedCopy) => {
    const sites = placeSites(copy, opened, top, copies.options);
    const { versions, missingCommits } = await versionsIn(sites, opened, wants);
    const editors = editorsIn(copy, opened).filter(({ path }) => path !== null && wants(path));
    const known = [...versions.keys(), ...editors.map(({ path }) => path as string)];
    const absent = only.find((chosen) => !known.some(isAmong([chosen])));
    const gaps = [...opened.damage, ...opened.manifest.warnings];
    if (absent !== undefined) throw notInCopy(shownPath(absent), gaps, missingCommits);

    // A file that had no edits at the time is taken from the copy's commit and written as a plain file, since HEAD may have moved.
    for (const [path, version] of versions) {
      const file = pathOnDisk(top, path).toString();
      const { site, folder } = sites.findLast((placed) => isInside(placed.folder, file)) ?? {};
      if (site && folder && !opened.listed.has(path))
        site.files.set(relativeBytes(folder, file), version as UnpackedFile);
    }
    const [paths, before] = [[...versions.keys()], dryRun ? {} : await copyFirst(copies, unsaved)];
    const rules = { mayReplace: () => true, mayRemove: () => false, isFilesOnly: true };
    const request = {
      listing,
      copy,
      opened,
      paths,
      editors,
      before,
      dryRun,
      tips: [],
      heads: [],
      repositories: [],
      ...rules,
    };
    const done = await asStep(copies, { cause: 'restore', replaces: paths, before, unsaved }, () =>
      takeBack(request, sites),
    );
    const stale = opened.manifest.warnings.filter((warning) =>
      only.some((path) => warning.includes(shownPath(path))),
    );
    const warnings = [...done.warnings, ...stale.map((gap) => `When the copy was made: ${gap}`)];
    return { ...describeFiles(copy, { ...done, warnings }, dryRun), before: before.name };
  };
  return listing.open(copy, restore, { wants });
}

function notInCopy(path: string, warnings: readonly string[], [commit]: readonly string[]): Error {
  const gap = warnings.find((warning) => warning.includes(path));
  const cause =
    gap ??
    (commit
      ? `it builds on commit ${commit}, which is not here`
      : 'the file was not there then, or git ignores it');
  return new Error(`That copy has no ${path}: ${cause}. Nothing was changed`);
}
