// Finds the code for a call. Each command is loaded on demand, so that a quick one does not wait for the others' code.
import { BACKGROUND_JOB, type Env } from '../system/variables';
import type { Call } from './arguments';
import type { Console } from './console';

/** Resolves to the exit code. */
type Command = (call: Call, io: Console) => Promise<number>;

async function loadRescue({ values }: Call, env: Env): Promise<Command> {
  if (values.hook !== undefined) return (await import('./tool-hook')).toolHook;
  if (env[BACKGROUND_JOB]) return (await import('./sending')).finishInBackground;
  if (values.output) return (await import('./rescue')).rescueCommand;
  return (await import('./safety-copy')).copyCommand;
}

export async function loadCommand(call: Call, env: Env): Promise<Command> {
  switch (call.command) {
    case 'show':
      return (await import('./show')).showCommand;
    case 'id':
      return (await import('./id')).idCommand;
    case 'at-risk':
      if (call.values.hook !== undefined) return (await import('./stop-hook')).stopHook;
      return (await import('./at-risk')).atRiskCommand;
    case 'rescue':
      return loadRescue(call, env);
    case 'restore':
      return (await import('./restore')).restoreCommand;
    case 'history':
    case 'diff':
    case 'forget':
      return (await import('./history'))[`${call.command}Command`];
    case 'undo':
      return (await import('./undo')).undoCommand;
    case 'start':
    case 'stop':
      return (await import('./background'))[`${call.command}Command`];
    case 'status':
    case 'key':
      return (await import('./status'))[`${call.command}Command`];
  }
}
