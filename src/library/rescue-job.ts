// Writes a rescue file for the command and the library.
import { resolve } from 'node:path';
import { storageWarning } from '../present/headline';
import { planRescue } from '../rescue/dry-run';
import type { Choices } from '../rescue/pack/selection';
import { findWork, writeRescue, type WriteRequest } from '../rescue/rescue';
import type { RescueResult } from '../results';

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
