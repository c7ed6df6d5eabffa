// `rescue --hook`: copies the work before a coding agent's tool runs.
import { existsSync } from 'node:fs';
import { hookedCheckout } from '../safety/checkout/whereabouts';
import type { Note } from '../safety/steps/step';
import { isInside } from '../system/paths';
import { noteOf, readHookCall } from './agents';
import type { Call } from './arguments';
import { checkoutAt } from './checkout';
import type { Console } from './console';
import { hookCopier, leaveToBackground } from './sending';

/** Resolves to the folders of the repository's other work trees. `note` is what is about to run in this one. */
async function copyBeforeTool(folder: string, note: Note | undefined, signal: AbortSignal, io: Console) {
  const given = await checkoutAt(folder, { env: io.env, signal });
  const top = hookedCheckout(given, given.options);
  if (top === undefined) return [];
  const copier = await hookCopier(top === given.top ? given : await checkoutAt(top, { env: io.env, signal }));
  const captured = await copier.captureBeforeTool(note).catch((error: unknown) => {
    if (signal.aborted) leaveToBackground(copier, 'copy', io);
    throw error;
  });
  if (captured.uncovered.some(({ kind }) => kind === 'changed' || kind === 'waiting'))
    leaveToBackground(copier, 'copy', io);
  if (await copier.sendIfQuick()) leaveToBackground(copier, 'send', io);
  return captured.worktrees.filter((path) => !isInside(top, path) && existsSync(path));
}

/** It gives no verdict, since any would steer the agent. A failure in one folder does not cost another its copy. */
export async function toolHook(call: Call, io: Console): Promise<number> {
  const { name, input, folders } = await readHookCall(call, io);
  const { note, command } = noteOf(name, input);
  const signal = AbortSignal.any([io.signal, AbortSignal.timeout(io.hookLimitMs)]);
  const failures: unknown[] = [];
  const copy = (folder: string, about?: Note) =>
    copyBeforeTool(folder, about, signal, io).catch((error: unknown) => (failures.push(error), []));
  for (const folder of folders) {
    const worktrees = await copy(folder, note);
    for (const worktree of /\bworktree\b/.test(command) ? worktrees : []) await copy(worktree);
  }
  if (failures.length > 0) throw failures[0];
  return 0;
}
