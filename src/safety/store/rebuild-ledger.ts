// Learns from the destination what a ledger knows, for a writer that has lost its own and for one that prunes another's.
import { DamagedRescue } from '../../rescue/manifest';
import { parseJson } from '../../system/json';
import { readContent } from './assemble';
import type { KnownPart, LastCopy, Ledger } from './ledger';
import { DESCRIPTION, holdsWork, isLargeFile, type Entry, type Summary } from './record';
import { whenDamaged, type SeriesReader, type StoredRecord } from './series-reader';

export function describeRecord(summary: Summary): KnownPart['copy'] {
  const { gaps, lacksCommits, wayBack } = summary;
  return { holdsWork: holdsWork(summary), isWhole: gaps.length === 0, lacksCommits, wayBack };
}

/** Notes that the copy at `time` needs the pieces of `entries`, and its base. */
export function notePiecesOf(
  pieces: ReadonlyMap<string, KnownPart>,
  time: number,
  base: string | null,
  entries: readonly Entry[],
): void {
  const need = (piece: KnownPart | undefined) =>
    piece &&
    (piece.span = [Math.min(time, piece.span?.[0] ?? time), Math.max(time, piece.span?.[1] ?? time)]);
  need(pieces.get(base ?? ''));
  for (const entry of entries) {
    for (const extent of entry.extents) {
      const piece = pieces.get(extent.piece);
      if (!piece || !need(piece) || !isLargeFile(entry)) continue;
      piece.large ??= { path: entry.path as string, size: entry.size, extents: [] };
      piece.large.size = Math.max(piece.large.size, entry.size);
      if (!piece.large.extents.some(({ hash }) => hash === extent.hash)) piece.large.extents.push(extent);
    }
  }
}

async function readLastCopy(reader: SeriesReader, record: StoredRecord): Promise<LastCopy> {
  const entries = await reader.readEntries(record);
  const description = entries.find(({ name }) => name === DESCRIPTION);
  const text = description ? (await readContent(reader, description)).toString() : '';
  const { tips = [], deleted = [] } = (parseJson(text) ?? {}) as Partial<LastCopy>;
  return { time: record.part.time, summary: record.summary, entries, tips, deleted };
}

export async function rebuildLedger(reader: SeriesReader): Promise<Pick<Ledger, 'parts' | 'last'>> {
  const known = reader.parts.map(({ file, kind, id, bytes, time }): KnownPart => ({
    file,
    kind,
    id,
    bytes,
    time,
  }));
  const parts = Object.fromEntries(known.map((part) => [part.file, part]));
  const pieces = new Map(known.filter(({ kind }) => kind === 'piece').map((part) => [part.id, part]));
  const records = await reader.readRecords();
  await reader.readBases(
    [...records.values()].flatMap((record) => (record instanceof DamagedRescue ? [] : [record])),
  );
  let last: LastCopy | undefined;
  for (const [{ file, time }, record] of records) {
    const part = parts[file] as KnownPart;
    const entries =
      record instanceof DamagedRescue ? null : await reader.readEntries(record).catch(whenDamaged(null));
    if (record instanceof DamagedRescue || !entries) {
      part.isSuspect = true;
      continue;
    }
    part.copy = describeRecord(record.summary);
    notePiecesOf(pieces, time, record.summary.base, entries);
    last ??= await readLastCopy(reader, record).catch(whenDamaged(undefined));
  }
  for (const { part, loss } of await reader.readPins())
    (parts[part.file] as KnownPart).pin = { at: loss.at, isMinor: loss.isMinor };
  return { parts, last };
}
