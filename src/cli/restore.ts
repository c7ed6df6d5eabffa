import { existsSync } from 'node:fs';
import { fileReader, restoreJob } from '../library/restore-job';
import { isCopyName } from '../safety/history/listing';
import { UsageError, type Call } from './arguments';
import { printJson, scanOptions, withProgress, type Console } from './console';
import { restoreFromCopies } from './restore-copy';
import { explainRefusal, printRestored } from './restore-words';

/** A bare operand is a rescue file, unless it is the name of a copy or a flag asks for one. */
function namesFile({ operands: [file], values }: Call): boolean {
  const needsCopy = [values.from, values.at, values.only, values.output].some((value) => value !== undefined);
  return file !== undefined && !needsCopy && (existsSync(file) || !isCopyName(file));
}

export async function restoreCommand(call: Call, io: Console): Promise<number> {
  const {
    operands: [file = ''],
    values,
  } = call;
  const { into = '.', beside, 'dry-run': dryRun } = values;
  if (values.list && file) throw new UsageError('--list takes no FILE');
  if (!namesFile(call)) return restoreFromCopies(call, io).catch(explainRefusal);
  if (file === '-' && io.stdin.isTTY)
    throw new UsageError('restore - needs a pipe or a file, not a terminal');

  const options = await scanOptions([into], io);
  const read = file === '-' ? () => io.stdin : fileReader(file);
  const result = await withProgress(io, (onProgress) =>
    restoreJob(read, { into: [into], beside, dryRun, options, onProgress }),
  ).catch(explainRefusal);
  if (values.json) printJson(io, result);
  else printRestored(result, [], io);
  return Number(!result.complete);
}
