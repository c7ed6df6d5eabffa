// Learns from a series what a ledger knows, for a writer that has lost its own and for one that prunes another's.
import { DamagedRescue } from '../../rescue/manifest';

import type { KnownPart, LastCopy, Ledger } from './ledger';
import { isRecord } from './names';
import { readDescription } from './read-content';
import { holdsWork, isLargeFile, type Entry, type Summary } from './record';
import { whenDamaged, type SeriesReader, type StoredRecord } from './series-reader';

export function describeRecord(summary: Summary): KnownPart['copy'] {
  const { gaps, lacksCommits, wayBack, madeAt } = summary;
  return { holdsWork: holdsWork(summary), isWhole: gaps.length === 0, lacksCommits, wayBack, madeAt };
}

/** Notes that the copy at `time` needs the pieces of `entries`, and its base. */
export function notePiecesOf(
  pieces: ReadonlyMap<string, KnownPart>,
  time: number,
  base: string | null,
  entries: readonly Entry[],
): void {
  const needed = new Set([base ?? '']);
  for (const entry of entries) {
    for (const { piece: id } of entry.extents) {
      needed.add(id);
      const piece = isLargeFile(entry) && pieces.get(id);
      if (piece)
        piece.large = { path: entry.path as string, size: Math.max(piece.large?.size ?? 0, entry.size) };
    }
  }
  for (const piece of Array.from(needed, (id) => pieces.get(id) ?? []).flat())
    piece.span = [Math.min(time, piece.span?.[0] ?? time), Math.max(time, piece.span?.[1] ?? time)];
}

export async function readWholeRecord(reader: SeriesReader, record: StoredRecord): Promise<LastCopy> {
  const entries = await reader.readEntries(record);
  const { positions } = await readDescription(reader, entries, record.summary);
  return { time: record.part.time, summary: record.summary, entries, ...positions };
}

export async function rebuildLedger(reader: SeriesReader): Promise<Pick<Ledger, 'parts' | 'last'>> {
  const known = reader.parts.map(({ file, kind, id, bytes, time }): KnownPart => {
    // A record counts as damaged until it has been read.
    const part = { file, kind, id, bytes, time };
    return isRecord(part) ? { ...part, isDamaged: true } : part;
  });
  const parts = Object.fromEntries(known.map((part) => [part.file, part]));
  const pieces = new Map(known.filter(({ kind }) => kind === 'piece').map((part) => [part.id, part]));
  const records = [...(await reader.readRecords()).values()].flatMap((record) =>
    record instanceof DamagedRescue ? [] : [record],
  );
  await reader.readBases(records);
  let last: LastCopy | undefined;
  for (const record of records) {
    const entries = await reader.readEntries(record).catch(whenDamaged(null));
    if (!entries) continue;
    const part = parts[record.part.file] as KnownPart;
    delete part.isDamaged;
    part.copy = describeRecord(record.summary);
    notePiecesOf(pieces, part.time, record.summary.base, entries);
    last ??= await readWholeRecord(reader, record);
  }
  for (const { part, loss } of await reader.readPins())
    (parts[part.file] as KnownPart).pin = { at: loss.at, isMinor: loss.isMinor };
  return { parts, last };
}
