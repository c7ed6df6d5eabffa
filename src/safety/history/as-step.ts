// A restore and an undo are steps like any other: a local copy is made first, so that each can be taken back.
import { readdirSync } from 'node:fs';
import { attemptOr, errorMessage } from '../../system/fault';
import { addToHistory } from '../capture/add-to-history';
import type { CopyInputs } from '../capture/gather';
import type { CheckoutCopies } from '../checkout/copies';
import { isWorkTree } from '../checkout/whereabouts';
import { startStep, writeRunningStep, type StepStart } from '../steps/running-step';
import { copyName } from '../store/names';

const MODE = { inlineBytes: Infinity, prunesNothing: true, skipsOuterWorktrees: true, then: 'end' } as const;

export interface Before {
  /** The name of the copy of the files as they are. Undefined where none could be made. */
  name?: string;
  /** Why not. */
  problem?: string;
}

/** Copies the files as they are now, which also finds a loss that no copier saw. */
export async function copyFirst(copies: CheckoutCopies, unsaved?: CopyInputs['unsaved']): Promise<Before> {
  try {
    if (copies.isOutdated) await copies.refresh();
    const { time } = await addToHistory(copies, { unsaved }, MODE);
    return { name: copyName(copies.identity.series.id, time) };
  } catch (error) {
    copies.options.git.signal?.throwIfAborted();
    return { problem: errorMessage(error) };
  }
}

/** Whether a copy is made before a restore. An empty folder needs none, and a plain folder with no copies may be a whole home. */
export function hasSteps(copies: CheckoutCopies): boolean {
  const isEmpty = attemptOr([], () => readdirSync(copies.identity.top)).length === 0;
  return copies.localSeries.length > 0 || (!isEmpty && isWorkTree(copies.identity.top, copies.options));
}

export async function asStep<T>(
  copies: CheckoutCopies,
  { before, unsaved, ...start }: StepStart & { before: Before; unsaved?: CopyInputs['unsaved'] },
  run: () => Promise<T>,
): Promise<T> {
  if (before.name === undefined) return run();
  writeRunningStep(copies.cacheFolder, startStep(start));
  try {
    return await run();
  } finally {
    await copyFirst(copies, unsaved).catch(() => undefined);
    // A window goes on running, and what happens in it later is not this step's doing.
    writeRunningStep(copies.cacheFolder, undefined);
  }
}
