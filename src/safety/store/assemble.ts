// Puts the content of a copy's entries together again, in a folder of numbered files.
import { chmod, open, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DamagedRescue, FORMAT_VERSION, parseManifest } from '../../rescue/manifest';
import { freeSpace, noRoom, type Unpacked, type UnpackedFile } from '../../rescue/restore/unpack';
import { shortHash } from '../../system/file-hash';
import { isRecord, parseJson } from '../../system/json';
import { groupBy, sumOf } from '../../system/lists';
import { DESCRIPTION, GUIDE, isLargeFile, type Entry, type Extent } from './record';
import type { SeriesReader, StoredRecord } from './series-reader';

/** Hands over each run of `entries` with its position. Each piece is fetched once, and each run is checked. */
export async function readRuns(
  reader: SeriesReader,
  entries: readonly Entry[],
  onRun: (entry: Entry, position: number, run: Buffer) => unknown,
): Promise<void> {
  const placed = entries.flatMap((entry) => {
    let end = 0;
    return entry.extents.map((extent) => ({
      entry,
      extent,
      position: (end += extent.length) - extent.length,
    }));
  });
  const byPiece = groupBy(placed, ({ extent }) => extent.piece);
  const missing = () => new DamagedRescue('one of its pieces is missing');
  const pieces = [...byPiece.keys()].map((id) => reader.pieces.get(id));
  if (!pieces.every((piece) => piece !== undefined)) throw missing();
  const cut = (content: Buffer, { offset, length, hash }: Extent) => {
    const run = content.subarray(offset, offset + length);
    if (shortHash(run, hash.length) !== hash) throw new DamagedRescue('a piece does not match its hash');
    return run;
  };
  for await (const [{ id }, content] of reader.vault.read(pieces)) {
    if (!Buffer.isBuffer(content)) throw content ?? missing();
    for (const { entry, extent, position } of byPiece.get(id) ?? [])
      await onRun(entry, position, cut(content, extent));
  }
}

/** For an entry that is small enough to be in memory. */
export async function readContent(reader: SeriesReader, entry: Entry): Promise<Buffer> {
  const content = Buffer.alloc(sumOf(entry.extents, ({ length }) => length));
  await readRuns(reader, [entry], (_, position, run) => run.copy(content, position));
  return content;
}

async function writeEntries(
  reader: SeriesReader,
  entries: readonly Entry[],
  folder: string,
  signal?: AbortSignal,
): Promise<Map<string, UnpackedFile>> {
  if (sumOf(entries, ({ size }) => size) > (await freeSpace(folder))) throw noRoom(folder);
  const paths = new Map(entries.map((entry, index) => [entry, join(folder, String(index))]));
  for (const path of paths.values()) await writeFile(path, '', { flag: 'wx', mode: 0o600 });
  await readRuns(reader, entries, async (entry, position, run) => {
    signal?.throwIfAborted();
    const file = await open(paths.get(entry) as string, 'r+');
    await file.writev([run], position).then(
      async ({ bytesWritten }) => {
        await file.close();
        if (bytesWritten < run.length) throw noRoom(folder);
      },
      (error: unknown) => file.close().then(() => Promise.reject(error as Error)),
    );
  });
  const files = new Map<string, UnpackedFile>();
  for (const [{ name, mode, size, sha256 }, file] of paths) {
    const link = mode === 'link' ? await readFile(file, 'utf8') : undefined;
    const bits = mode === 'link' ? 0o777 : mode | 0o400;
    await chmod(file, bits);
    files.set(name, { file, link, mode: bits, size: link === undefined ? size : 0, sha256 });
  }
  return files;
}

export interface AssembleRequest {
  /** An empty and private folder. */
  folder: string;
  /** Leaves out the files of the work tree that it refuses. */
  wants?: (path: string) => boolean;
  signal?: AbortSignal;
}

/** The copy as the rescue file that it stands for would unpack. `lacking` names the large files that were pruned. */
export async function assemble(
  reader: SeriesReader,
  record: StoredRecord,
  { folder, wants = () => true, signal }: AssembleRequest,
): Promise<Unpacked & { lacking: string[] }> {
  const listed = (await reader.readEntries(record)).filter(
    ({ name, path }) => name !== GUIDE && (path === undefined || wants(path)),
  );
  const isPruned = (entry: Entry) =>
    isLargeFile(entry) && entry.extents.some(({ piece }) => !reader.pieces.has(piece));
  const lacking = listed.filter(isPruned).map(({ path }) => path as string);
  const files = await writeEntries(
    reader,
    listed.filter((entry) => !isPruned(entry)),
    folder,
    signal,
  );
  const description = parseJson(await readFile(files.get(DESCRIPTION)?.file ?? '', 'utf8').catch(() => ''));
  files.delete(DESCRIPTION);
  const manifest = parseManifest(
    JSON.stringify({
      ...(isRecord(description) && description),
      formatVersion: FORMAT_VERSION,
      createdAt: new Date(record.part.time).toISOString(),
      entries: Array.from(files, ([path, { size, sha256 }]) => ({ path, size, sha256 })),
    }),
  );
  return { id: shortHash(reader.vault.pathOf(record.part), 16), manifest, files, lacking };
}
