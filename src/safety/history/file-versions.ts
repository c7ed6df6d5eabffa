// The versions of one file that copies hold, each once.
import type { ListedSeries } from '../store/catalog';
import type { Entry } from '../store/record';
import { whenDamaged } from '../store/series-reader';
import { filesIn } from './holdings';
import { countLines, type Content, type LineCount } from './line-counts';
import { madeAt, type Copy, type Listing } from './listing';
import { TYPING_PAUSE_MS } from './timeline';

/** Unsaved text that then shrank by this many bytes may hold what no later version does. */
const CUT_BYTES = 200;

export interface FileVersion {
  copy: Copy;
  entry: Entry;
  /** Set for text that was never saved. */
  editor?: string;
  /** How it differs from the version before. */
  lines?: LineCount;
}

/** Oldest first. */
async function versionsInSeries(
  listing: Listing,
  series: ListedSeries,
  path: string,
): Promise<FileVersion[]> {
  const reader = listing.readerOf(series);
  const copies = (await listing.copiesOf(series)).toReversed();
  await reader.readBases(copies.flatMap(({ record }) => record ?? []));
  const states: { copy: Copy; saved?: Entry; typed?: Entry }[] = [];
  for (const copy of copies) {
    if (!copy.record) continue;
    const all = await reader.readEntries(copy.record).catch(whenDamaged([]));
    const entries = all.filter((entry) => entry.path === path || entry.editor);
    const held = filesIn({ entries, deleted: [], summary: copy.record.summary }).filter(
      (one) => one.path === path,
    );
    const [saved, typed] = [false, true].map(
      (isTyped) => held.find(({ editor }) => Boolean(editor) === isTyped)?.entry,
    );
    const last = states.at(-1);
    if (saved?.sha256 !== last?.saved?.sha256 || typed?.sha256 !== last?.typed?.sha256)
      states.push({ copy, saved, typed });
  }
  return states.flatMap(({ copy, saved, typed }, index) => {
    const next = states[index + 1];
    const isNewlySaved = saved && saved.sha256 !== states[index - 1]?.saved?.sha256;
    const successor = next?.typed ?? (next?.saved?.sha256 !== saved?.sha256 ? next?.saved : undefined);
    const isCarriedOn =
      successor?.sha256 === typed?.sha256 ||
      (successor &&
        Number(typed?.size) - successor.size < CUT_BYTES &&
        madeAt(next?.copy as Copy) - madeAt(copy) < TYPING_PAUSE_MS);
    return [
      ...(isNewlySaved ? [{ copy, entry: saved }] : []),
      ...(typed && !isCarriedOn ? [{ copy, entry: typed, editor: typed.editor?.name }] : []),
    ];
  });
}

/** Newest first. Unsaved text counts only where no save and no further typing carried it on. */
export async function fileVersions(
  listing: Listing,
  series: readonly ListedSeries[],
  path: string,
): Promise<FileVersion[]> {
  const versions = (await Promise.all(series.map((one) => versionsInSeries(listing, one, path))))
    .flat()
    .sort((a, b) => a.copy.time - b.copy.time)
    .filter(({ entry }, index, all) => entry.sha256 !== all[index - 1]?.entry.sha256)
    .reverse();
  const stored = ({ copy, entry }: FileVersion): Content => ({ series: copy.series, entry });
  const committed = ({ copy, entry }: FileVersion): Content => {
    const commit = copy.record?.summary.head;
    return commit && entry.bornAt === undefined ? { commit, path } : null;
  };
  const pairs = versions.map((version, index) => {
    const before = versions[index + 1];
    return [before ? stored(before) : committed(version), stored(version)] as const;
  });
  const counts = await countLines(listing, pairs);
  return versions.map((version, index) => ({ ...version, lines: counts[index] }));
}
