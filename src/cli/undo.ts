// `undo`.
import { lossSentence } from '../present/history';
import { causeText, effectText } from '../present/history-table';
import { someOf } from '../present/words';
import { describeStep } from '../safety/history/rows';
import { NothingToUndo, undo } from '../safety/history/undo';
import { shortId } from '../safety/store/names';
import type { Call } from './arguments';
import { print, printJson, type Console } from './console';
import { fromFlag, historiesAt, warnOfFailures } from './copies';
import { printFiles } from './restore-words';
import { sendAfterRestore } from './sending';

const MAX_OTHER_LOSSES = 5;

const NO_COPIES_HERE =
  'This folder has no safety copies on this machine. If a project was deleted whole, run: run-context restore --into ITS-FOLDER';

function nameLastStep({ message, lastStep }: NothingToUndo, from: string, hasCopies: boolean): Error {
  if (!lastStep) return new Error(hasCopies ? message : `${message}. ${NO_COPIES_HERE}`);
  const { name, step } = lastStep;
  const effect = describeStep(step, []);
  const cause = causeText({ then: step.note, step: effect });
  const what = cause === undefined ? 'The last step' : `The last step was ${cause}, which`;
  return new Error(
    `${message}. ${what} ${effectText(effect)}. To take that back: run-context undo ${shortId(name)}${from}`,
  );
}

export async function undoCommand({ operands: [name], values }: Call, io: Console): Promise<number> {
  const histories = await historiesAt('.', values, io);
  const from = fromFlag(values.from, { copies: histories.own });
  const hasCopies = from !== '' || histories.all.some(({ copies }) => copies.localSeries.length > 0);
  const result = await undo(histories, { name, dryRun: values['dry-run'] })
    .catch((error: Error) =>
      Promise.reject(error instanceof NothingToUndo ? nameLastStep(error, from, hasCopies) : error),
    )
    .finally(() => warnOfFailures(histories, io));
  if (values.json) printJson(io, result);
  else printFiles(result, io);
  if (result.sameStep && !values.json)
    print(
      io,
      `The same step changed ${someOf(result.sameStep, 5)}, which may be your own work. To take that back too: run-context undo ${shortId(result.copy)}${from}`,
    );
  const others = values.json ? [] : result.otherLosses.toSorted((a, b) => Number(a.minor) - Number(b.minor));
  for (const other of others.slice(0, MAX_OTHER_LOSSES))
    print(io, `${lossSentence(other)}: run-context undo ${other.id}${from}`);
  if (others.length > MAX_OTHER_LOSSES)
    print(io, `And ${others.length - MAX_OTHER_LOSSES} more losses: see run-context history`);
  for (const { copies } of histories.all) await sendAfterRestore(copies, values, io);
  return Number(result.warnings.length > 0);
}
