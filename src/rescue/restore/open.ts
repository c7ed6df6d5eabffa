import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import { withScratch } from '../../system/scratch';
import { isWritableFolder, nearestExisting } from '../../system/paths';
import { DamagedRescue } from '../manifest';
import type { Progress } from '../rescue';
import { readContents, type Contents } from './contents';
import { unpack, type Unpacked } from './unpack';
import { findRepository } from '../../git/repository';
import { attemptOr } from '../../system/fault';

export interface OpenedRescue extends Contents, Pick<Unpacked, 'files'> {
  /** A private folder that goes when the rescue is closed. */
  scratch: string;
}

/** A rescue file's bytes, or a safety copy that unpacks itself into a folder. */
export type RescueSource =
  { read: () => Readable | Promise<Readable> } | { unpackInto: (folder: string) => Promise<Unpacked> };

export interface OpenRequest {
  /** The folder that the work may go into. The rescue is unpacked beside it, since the temp folder may be memory. */
  near: string;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Unpacks and checks a rescue, hands it to `use`, and removes it again. */
export async function withRescue<T>(
  { near, signal, onProgress, ...source }: OpenRequest & RescueSource,
  use: (rescue: OpenedRescue) => Promise<T> | T,
): Promise<T> {
  const top = attemptOr(null, () => findRepository(nearestExisting(near)))?.workTree;
  const beside = nearestExisting(dirname(top ?? near));
  const parent = isWritableFolder(beside) && dirname(beside) !== beside ? beside : tmpdir();
  const onFile = (files: number, bytes: number) =>
    onProgress?.({ step: 'Checking', files, totalFiles: 0, bytes });
  const open = async (scratch: string) => {
    const unpacked = await ('read' in source
      ? unpack(await source.read(), scratch, signal, onFile)
      : source.unpackInto(scratch));
    return use({ ...readContents(unpacked), files: unpacked.files, scratch });
  };
  return withScratch(parent, open).catch((error: unknown) => {
    throw error instanceof DamagedRescue
      ? new DamagedRescue(
          `The ${'read' in source ? 'rescue file' : 'copy'} can't be used: ${error.message}. Nothing was changed`,
        )
      : error;
  });
}
