// Restores a rescue file for the command and the library.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { withRescue } from '../rescue/restore/open';
import type { RestoreRequest } from '../rescue/restore/restore';
import type { RestoreResult } from '../results';
import { restoreRescueAsStep } from '../safety/history/restore-copy';
import { isAbsence } from '../system/fault';

export function fileReader(file: string): () => Promise<Readable> {
  return async () => {
    const stats = await stat(file).catch((error: unknown) => {
      throw isAbsence(error) ? new Error(`The rescue file ${file} does not exist`) : error;
    });
    if (stats.isDirectory())
      throw new Error(`${file} is a folder. Name a rescue file, or use --from for safety copies`);
    return createReadStream(file);
  };
}

export function restoreJob(
  read: () => Readable | Promise<Readable>,
  request: RestoreRequest,
): Promise<RestoreResult> {
  const { into, options, onProgress } = request;
  const near = resolve(into[0] as string);
  return withRescue({ read, near, signal: options.git.signal, onProgress }, (rescue) =>
    restoreRescueAsStep(rescue, request),
  );
}
