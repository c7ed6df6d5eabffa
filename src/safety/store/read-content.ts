// Reads the content of entries from a series' pieces.
import { shortHash } from '../../system/file-hash';
import { parseJson } from '../../system/json';
import { groupBy, sumOf } from '../../system/lists';
import type { Manifest } from '../../rescue/manifest';
import { pathInCopy } from '../checkout/paths';
import type { Positions } from './ledger';
import { DESCRIPTION, type Entry, type Extent, type Summary } from './record';
import type { SeriesReader } from './series-reader';

export interface Run {
  entry: Entry;
  extent: Extent;
  /** Where it starts in the entry. */
  position: number;
  content: Buffer;
}

/**
 * Hands over each run of `entries`. Each piece is fetched once, and each run is checked. Resolves to the entries of
 * which some run is missing or damaged.
 */
export async function readRuns(
  reader: SeriesReader,
  entries: readonly Entry[],
  onRun: (run: Run) => unknown,
): Promise<Set<Entry>> {
  const broken = new Set(
    entries.filter(
      ({ isUnread, extents }) => isUnread || extents.some(({ piece }) => !reader.pieces.has(piece)),
    ),
  );
  const placed = entries.flatMap((entry) => {
    let end = 0;
    return broken.has(entry)
      ? []
      : entry.extents.map((extent) => ({ entry, extent, position: (end += extent.length) - extent.length }));
  });
  const byPiece = groupBy(placed, ({ extent }) => extent.piece);
  const pieces = [...byPiece.keys()].flatMap((id) => reader.pieces.get(id) ?? []);
  for await (const [{ id }, piece] of reader.vault.read(pieces)) {
    for (const run of byPiece.get(id) ?? []) {
      const { offset, length, hash } = run.extent;
      const content = Buffer.isBuffer(piece) && piece.subarray(offset, offset + length);
      if (content && shortHash(content, hash.length) === hash) await onRun({ ...run, content });
      else broken.add(run.entry);
    }
  }
  return broken;
}

/** For entries that are small enough to be in memory together. One that is not whole is left out. */
export async function readContents(
  reader: SeriesReader,
  entries: readonly Entry[],
): Promise<Map<Entry, Buffer>> {
  const contents = new Map(
    entries.map((entry) => [entry, Buffer.alloc(sumOf(entry.extents, (run) => run.length))]),
  );
  const copy = ({ entry, position, content }: Run) => content.copy(contents.get(entry) as Buffer, position);
  for (const entry of await readRuns(reader, entries, copy)) contents.delete(entry);
  return contents;
}

/** The manifest of the rescue file that a copy stands for, less what differs with each copy. */
export type Description = Omit<Manifest, 'createdAt' | 'entries'> & Partial<Positions>;

/** `description` is undefined where it is damaged. */
export async function readDescription(
  reader: SeriesReader,
  entries: readonly Entry[],
  { folder }: Pick<Summary, 'folder'>,
): Promise<{ description?: Description; positions: Positions }> {
  const named = entries.filter(({ name }) => name === DESCRIPTION);
  const [content] = (await readContents(reader, named)).values();
  const description = parseJson(content?.toString() ?? '') as Description | undefined;
  const { tips = [], deleted = [], worktrees = [], repositories = [] } = description ?? {};
  const heads = repositories
    .filter(({ kind }) => kind !== 'folder')
    .map(({ path, head, headRef }) => ({ site: pathInCopy(folder, path), commit: head, ref: headRef }));
  return { description, positions: { tips, deleted, worktrees, heads } };
}
