import { databaseOf } from '../../at-risk/databases';
import type { FilesResult } from '../../results';
import { isAmong, shownPath } from '../checkout/paths';
import { editorsIn } from './compare';
import type { Copy, Listing } from './listing';
import { describeFiles, putBack } from './put-back';
import { placeSites, versionsIn } from './versions';

/** Restores some files and folders alone, as they were at the moment of `copy`. */
export function restoreOnly(
  listing: Listing,
  copy: Copy,
  only: readonly string[],
  dryRun?: boolean,
): Promise<FilesResult> {
  const { identity, options } = listing.copies;
  const isChosen = isAmong(only);
  const wants = (path: string) => isChosen(path) || isChosen(databaseOf(path));
  return listing.open(
    copy,
    async (opened) => {
      const sites = placeSites(copy, opened, identity.top, options);
      const { versions, missingCommits } = await versionsIn(sites, opened, wants);
      const editors = editorsIn(copy, opened).filter(({ path }) => path !== null && wants(path));
      const known = [...versions.keys(), ...editors.map(({ path }) => path as string)];
      const absent = only.find((chosen) => !known.some(isAmong([chosen])));
      if (absent !== undefined) throw notInCopy(shownPath(absent), opened.manifest.warnings, missingCommits);
      const done = await putBack({ listing, sites, versions, editors, dryRun, mayReplace: () => true });
      const gaps = opened.manifest.warnings.filter((warning) =>
        only.some((path) => warning.includes(shownPath(path))),
      );
      return {
        ...describeFiles(copy, { ...done, refs: [], deleted: [] }, dryRun),
        warnings: [...done.warnings, ...gaps.map((gap) => `When the copy was made: ${gap}`)],
      };
    },
    { wants },
  );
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
