// Stores large files in a turn of their own, while small edits go on being copied.
import { DestinationFull } from '../destinations/destination';
import { PieceWriter } from './content';
import type { KnownPart } from './ledger';
import { runFinder } from './new-copy';
import type { Entry } from './record';
import { bytesIn } from './room';
import type { SeriesWriter } from './series-writer';
import type { SealedPart } from './vault';

export interface LargeFile {
  /** An estimate of the bytes that the series lacks. */
  newBytes: number;
  /** Reads the file into `pieces`. Null when it changed meanwhile, or can't be read. */
  read(pieces: PieceWriter): Promise<Entry | null>;
}

/** Resolves when no small edit is being copied, which would otherwise wait for the processor and the disk. */
export type GiveWay = () => Promise<void>;

async function store(writer: SeriesWriter, file: LargeFile, giveWay?: GiveWay): Promise<void> {
  const { vault } = writer;
  const hasRoom = await writer.exclusively('writing', async () => {
    const ledger = writer.read();
    const room = writer.roomFor(ledger);
    return room.make(file.newBytes - (await room.left()).onDisk).finally(() => writer.save(ledger));
  });
  if (!hasRoom) return;

  const written: KnownPart[] = [];
  const batch: SealedPart[] = [];
  const putBatch = async (parts = batch.splice(0)) => {
    await vault.put(parts);
    written.push(...parts.map(({ file, kind, id, bytes, time }) => ({ file, kind, id, bytes, time })));
  };
  const pieces = new PieceWriter(runFinder(writer.read(), true), async (id, content) => {
    await giveWay?.();
    batch.push(await vault.seal('piece', id, content));
    if (bytesIn(batch) >= vault.batchBytes) await putBatch();
  });
  const entry = await file.read(pieces);
  await pieces.flush();
  if (!entry) return;
  await putBatch();
  await writer.exclusively('writing', async () => {
    const ledger = writer.read();
    for (const part of written) ledger.parts[part.file] = part;
    ledger.stored = [...ledger.stored.filter(({ path }) => path !== entry.path), entry];
    await writer.confirm(ledger, written);
    writer.save(ledger);
  });
}

/** Each file that is stored waits in the ledger for the next copy. The pieces of one that is given up are strays. */
export function storeLargeFiles(
  writer: SeriesWriter,
  files: readonly LargeFile[],
  giveWay?: GiveWay,
): Promise<void> {
  return writer.exclusively('large-files', async () => {
    for (const file of files) {
      await store(writer, file, giveWay).catch((error: unknown) => {
        if (!(error instanceof DestinationFull)) throw error;
        return writer.noteFull(file.newBytes);
      });
    }
  });
}
