// Stores a large file straight at the destination, while small edits go on being copied.
import { DestinationFull } from '../destinations/destination';
import { PieceWriter } from './content';
import type { PartName } from './names';
import { runsOfLargeFiles } from './new-copy';
import type { Entry } from './record';
import { bytesIn } from './room';
import type { SeriesWriter } from './series-writer';
import { BATCH_BYTES, type SealedPart } from './vault';

export interface LargeFile {
  /** An estimate of the bytes that the series lacks. */
  newBytes: number;
  /** Reads the file into `pieces`. Null when it changed meanwhile, or can't be read. */
  read(pieces: PieceWriter): Promise<Entry | null>;
}

/** Resolves when no small edit is being copied, which would otherwise wait for the processor and the disk. */
export type GiveWay = () => Promise<void>;

async function store(
  writer: SeriesWriter,
  file: LargeFile,
  maxTotal: number,
  giveWay?: GiveWay,
): Promise<void> {
  const { local, room } = writer;
  const ledger = await local.read();
  const vault = writer.vaultOf(ledger.series);
  const { onDisk } = await room.left(ledger, maxTotal);
  if (!(await local.exclusively('sending', () => room.make(file.newBytes - onDisk, false)))) return;

  const written: PartName[] = [];
  let batch: SealedPart[] = [];
  const putBatch = async () => {
    const parts = batch;
    batch = [];
    await vault.put(parts);
    written.push(...parts.map(({ file, kind, id, bytes, time }) => ({ file, kind, id, bytes, time })));
  };
  const pieces = new PieceWriter(runsOfLargeFiles(ledger), async (id, content) => {
    await giveWay?.();
    batch.push(await vault.seal('piece', id, content));
    if (bytesIn(batch) >= BATCH_BYTES) await putBatch();
  });
  const entry = await file.read(pieces);
  await pieces.flush();
  if (!entry) return;
  await putBatch();
  await local.update((current) => {
    for (const part of written) current.parts[part.file] = part;
    current.stored = [...current.stored.filter(({ path }) => path !== entry.path), entry];
  });
}

/** Each file that is stored waits in the ledger for the next copy. The pieces of one that is given up are strays. */
export function storeLargeFiles(
  writer: SeriesWriter,
  files: readonly LargeFile[],
  maxTotal: number,
  giveWay?: GiveWay,
): Promise<void> {
  return writer.local.exclusively('large-files', async () => {
    for (const file of files) {
      await store(writer, file, maxTotal, giveWay).catch((error: unknown) => {
        if (!(error instanceof DestinationFull)) throw error;
        return writer.noteFull(file.newBytes);
      });
    }
  });
}
