// Which copy a restore takes when none is named, as pure functions.
import type { ListedSeries } from '../store/catalog';
import { shortId } from '../store/names';
import { holdsWork } from '../store/record';
import type { Copy } from './listing';

export interface Chooser {
  /** Whether a series is one of this folder's own, or of this owner's. */
  isOwned: (series: ListedSeries) => boolean;
  workspaces: readonly string[];
  /** The folder to restore into is missing or empty, so it names no project. */
  isEmptyFolder: boolean;
  /** The series that a restore was cut short from, which goes on before any other. */
  resumes?: string;
}

/** The series that may be restored with no name given, the one that a restore takes first. */
export function candidateSeries(
  all: readonly ListedSeries[],
  { isOwned, workspaces, isEmptyFolder, resumes }: Chooser,
): ListedSeries[] {
  const heldWork = ({ parts, oldCopies }: ListedSeries) =>
    oldCopies.length > 0 || parts.some(({ kind }) => kind === 'copy');
  const owned = all.filter((series) => isOwned(series) && heldWork(series));
  const isOnlyProject = isEmptyFolder && new Set(owned.map(({ workspace }) => workspace)).size === 1;
  return owned
    .filter(({ workspace }) => isOnlyProject || workspaces.includes(workspace))
    .sort((a, b) => Number(b.id === resumes) - Number(a.id === resumes) || b.time - a.time);
}

export interface WayBack {
  copy: Copy;
  /** Why a later copy was passed over. */
  reasons: string[];
  /** The reasons that are about a damaged copy. */
  damage?: string[];
}

/** The way back among a series' copies, which come newest first. `unreadable` are those that failed when they were opened. */
export function wayBackAmong(
  copies: readonly Copy[],
  unreadable: ReadonlySet<string> = new Set(),
): WayBack | undefined {
  const [reasons, damage] = [[] as string[], [] as string[]];
  let latest = Infinity;
  let withoutCommits: WayBack | undefined;
  for (const copy of copies.filter(({ problem }) => problem !== 'encrypted')) {
    const summary = copy.record?.summary;
    if (copy.time > latest) continue;
    if (copy.problem || unreadable.has(copy.name)) {
      for (const list of [reasons, damage]) list.push(`${copy.name} is damaged, so an older copy is taken`);
    } else if (summary?.wayBack !== undefined) {
      latest = summary.wayBack;
      reasons.push(
        'That checkout ended in a wipe, a teardown or a half-finished restore, so the copy from before it is taken',
      );
    } else if (summary && !holdsWork(summary)) {
      break;
    } else if (summary?.lacksCommits) {
      withoutCommits ??= { copy, damage, reasons: [...reasons] };
    } else {
      const newer =
        withoutCommits &&
        `The newer copy ${shortId(withoutCommits.copy.name)} lacks its commits, so the last one with them is taken. For the files that changed since, restore the newer one too`;
      return { copy, damage, reasons: [...new Set(reasons), ...(newer ? [newer] : [])] };
    }
  }
  return withoutCommits;
}

/** A series with no copy to restore is still worth naming if it ends in deletions, or in a copy that can't be read. */
export function hasSomethingToShow({ record, problem }: Copy): boolean {
  return problem !== undefined || (record !== undefined && holdsWork(record.summary));
}
