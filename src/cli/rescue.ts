// `rescue --output`: one rescue file.
import { createReadStream } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { rescueJob, rescueToFile, type RescueJob } from '../library/rescue-job';
import { requireFolder } from '../library/session';
import { storageWarning } from '../present/headline';
import { rescueSummary } from '../present/rescue';
import type { RescueResult } from '../results';
import { errorCode, errorMessage } from '../system/fault';
import { withScratch } from '../system/scratch';
import { UsageError, type Call } from './arguments';
import { print, printJson, scanOptions, warn, withProgress, type Console } from './console';
import { sizeOption } from './values';
import { warnOfLeftOut, shellWord } from './rescue-words';

/** The file is written and checked first, so that a reader never gets the start of a rescue that then fails. */
function rescueToPipe(root: string, job: RescueJob, io: Console): Promise<RescueResult> {
  if (io.stdout.isTTY) throw new UsageError('--output - needs a pipe or a file, not a terminal');
  return withScratch(tmpdir(), async (scratch) => {
    const output = join(scratch, 'rescue.tar.gz');
    const result = await rescueJob(root, { ...job, output });
    await pipeline(createReadStream(output), io.stdout, { end: false, signal: io.signal });
    return { ...result, output: '-' };
  });
}

export async function rescueCommand({ operands: [root = '.'], values }: Call, io: Console): Promise<number> {
  const output = values.output as string;
  const { force, exclude, json, 'dry-run': dryRun, 'include-ignored': include } = values;
  const maxSize = sizeOption(values['max-size']);
  requireFolder(root);
  const options = await scanOptions([root], io);
  const isPiped = output === '-' && !dryRun;
  const result = await withProgress(io, (onProgress) => {
    const job = { output, overwrite: force, include, exclude, maxSize, dryRun, options, onProgress };
    if (isPiped) return rescueToPipe(root, job, io);
    return dryRun ? rescueJob(root, job) : rescueToFile(root, job);
  }).catch((error: unknown) => {
    throw errorCode(error) === 'EEXIST'
      ? new Error(`${errorMessage(error)} Use --force to replace it.`)
      : error;
  });

  warnOfLeftOut(result, io);
  const doubt =
    output === '-' || options.place.name === null ? null : storageWarning(options.place, result.output);
  if (doubt?.isCertain === false) warn(io, doubt.sentence);
  const report = isPiped ? io.stderr : io.stdout;
  const gaps = result.complete ? '' : ', but not everything: see the warnings';
  if (json) printJson(io, result, report);
  else
    print(
      io,
      `${rescueSummary(result, dryRun ? 'Would rescue' : 'Rescued')}${isPiped ? '' : ` to ${result.output}`}${gaps}`,
      report,
    );
  if (!json && !dryRun)
    print(io, `To bring it back: run-context restore ${isPiped ? 'FILE' : shellWord(result.output)}`, report);
  return Number(values.strict === true && !result.complete);
}
