// The jobs whose results the command prints as JSON and the library returns.
import { resolve } from 'node:path';
import { assessExposure } from '../at-risk/exposure';
import type { ScanOptions } from '../at-risk/look';
import { scanAtRisk } from '../at-risk/scan';
import { captureSnapshot } from '../context/capture';
import { atRiskJson } from '../present/at-risk';
import { storageWarning } from '../present/headline';
import { planRescue } from '../rescue/dry-run';
import type { Choices } from '../rescue/pack/selection';
import { findWork, writeRescue, type WriteRequest } from '../rescue/rescue';
import { withRescue } from '../rescue/restore/open';
import { restoreRescue, type RestoreRequest } from '../rescue/restore/restore';
import type { RescueResult, RestoreResult, SnapshotWithRisk } from '../results';
import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { stat } from 'node:fs/promises';
import { isAbsence } from '../system/fault';

/** The snapshot is of the first folder. */
export async function atRiskJob(folders: readonly string[], options: ScanOptions): Promise<SnapshotWithRisk> {
  const [snapshot, scan] = await Promise.all([
    captureSnapshot(folders[0] as string, { ...options, trackDirty: true }),
    scanAtRisk(folders, options),
  ]);
  options.git.signal?.throwIfAborted();
  return { ...snapshot, atRisk: atRiskJson(assessExposure(scan, options.place)) };
}

export type RescueJob = WriteRequest & Choices & { dryRun?: boolean };

export async function rescueJob(folder: string, job: RescueJob): Promise<RescueResult> {
  const choose = () => findWork([folder], job, job.options);
  return job.dryRun
    ? planRescue(await choose(), job.output, job.maxSize)
    : (await writeRescue(choose, job)).result;
}

/** As `rescueJob`, for a file that stays on this machine and so may be lost with the work. */
export async function rescueToFile(folder: string, job: RescueJob): Promise<RescueResult> {
  const output = resolve(job.output);
  const result = await rescueJob(folder, { ...job, output });
  const warning = storageWarning(job.options.place, output);
  return warning?.isCertain
    ? { ...result, warnings: [...result.warnings, `${warning.sentence} Copy it off this machine.`] }
    : result;
}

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
    restoreRescue(rescue, request),
  );
}
