// The data that git ignores and that a copy does not hold, which is said but never counted.
import type { Scan } from '../../at-risk/model';
import { pathOf } from '../../rescue/pack/selection';
import type { CopiesStatus } from '../../results';
import { sumOf } from '../../system/lists';
import { isAmong, pathInCopy, shownPath } from '../checkout/paths';
import type { Entry } from '../store/record';

/** The largest first. `scope` is the folder in the checkout that counts. */
export function ignoredBeyond(
  held: readonly Entry[],
  { sites }: Scan,
  top: string,
  scope = '',
): CopiesStatus['ignored'] {
  const isInScope = isAmong([scope]);
  const ignoredHeld = held.filter(({ isIncluded, staysHere }) => isIncluded ?? staysHere);
  const all = sites.flatMap((site) =>
    site.data.map(({ path: name, bytes }) => {
      const path = pathInCopy(top, pathOf(site, name));
      const isThere = isAmong([path]);
      return {
        path,
        bytes: bytes - sumOf(ignoredHeld, (entry) => (isThere(entry.path ?? '') ? entry.size : 0)),
      };
    }),
  );
  return all
    .filter(({ path, bytes }) => bytes > 0 && isInScope(path))
    .map(({ path, bytes }) => ({ path: shownPath(path), bytes }))
    .sort((a, b) => b.bytes - a.bytes);
}
