// Writes a copy as an ordinary rescue file.
import { createReadStream } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { manifestText } from '../../rescue/manifest';
import { ArchiveWriter } from '../../rescue/pack/archive';
import { restoreGuide } from '../../rescue/restore/guide';
import type { OpenedCopy } from './listing';

export async function writeAsRescue({ manifest, files }: OpenedCopy, output: FileHandle): Promise<void> {
  const archive = new ArchiveWriter(output);
  try {
    for (const [name, { file, link, size, mode }] of files) {
      if (link !== undefined) await archive.add(name, 0, [], { mode, type: 'symlink', linkname: link });
      else if (name !== 'RESTORE.md') await archive.add(name, size, createReadStream(file), { mode });
    }
    const whole = { ...manifest, entries: archive.entries };
    await archive.addText('RESTORE.md', restoreGuide(whole));
    await archive.addPieces('manifest.json', () => manifestText(whole));
    await archive.finish();
    await output.sync();
  } finally {
    await archive.abandon();
  }
}
