import { assessExposure } from '../at-risk/exposure';
import { scanAtRisk } from '../at-risk/scan';
import { atRiskJob } from '../library/at-risk-job';
import { requireFolder } from '../library/session';
import { atRiskText } from '../present/terminal';
import type { Call } from './arguments';
import { paintFor, printJson, scanOptions, type Console } from './console';

const WORK_AT_RISK = 3;

export async function atRiskCommand({ operands, values }: Call, io: Console): Promise<number> {
  const folders = operands.length > 0 ? operands : ['.'];
  folders.forEach(requireFolder);
  const options = { ...(await scanOptions(folders, io)), verify: values.verify };
  const exitCode = (count: number, isComplete: boolean) =>
    values['exit-code'] && count > 0 ? WORK_AT_RISK : Number(!isComplete);

  if (values.json) {
    const result = await atRiskJob(folders, options);
    printJson(io, result);
    return exitCode(result.atRisk.count, result.atRisk.complete);
  }
  const exposure = assessExposure(await scanAtRisk(folders, options), options.place);
  io.stdout.write(atRiskText(exposure, options.place, paintFor(io.stdout, io.env)));
  return exitCode(exposure.count, exposure.scan.problems.length === 0);
}
