import { version } from '../../package.json';
import { errorMessage } from '../system/fault';
import { visible } from '../system/text';
import { parseCall, UsageError, type Call, type CommandName } from './arguments';
import { atRiskCommand } from './at-risk';
import { keyCommand, startCommand, statusCommand, stopCommand } from './background';
import type { Console } from './console';
import { HELP } from './help';
import { diffCommand, forgetCommand, historyCommand, undoCommand } from './history';
import { idCommand } from './id';
import { rescueCommand } from './rescue';
import { restoreCommand } from './restore';
import { showCommand } from './show';

const COMMANDS: Record<CommandName, (call: Call, io: Console) => Promise<number>> = {
  show: showCommand,
  id: idCommand,
  'at-risk': atRiskCommand,
  rescue: rescueCommand,
  restore: restoreCommand,
  history: historyCommand,
  diff: diffCommand,
  undo: undoCommand,
  forget: forgetCommand,
  start: startCommand,
  stop: stopCommand,
  status: statusCommand,
  key: keyCommand,
};

/** Resolves to the exit code. */
export async function main(args: string[], io: Console): Promise<number> {
  try {
    const call = parseCall(args);
    if (!call.values.help && !call.values.version) return await COMMANDS[call.command](call, io);
    io.stdout.write(call.values.help ? HELP[call.command] : `${version}\n`);
    return 0;
  } catch (error) {
    const isWrongCall = error instanceof UsageError;
    const message = error === io.signal.reason ? 'It was cancelled' : errorMessage(error);
    io.stderr.write(`run-context: ${visible(message)}${isWrongCall ? '. See run-context --help.' : ''}\n`);
    // Some agents read a hook's exit code as an order to go on working, so a hook never fails.
    if (args.some((arg) => /^--hook(=|$)/.test(arg))) return 0;
    return isWrongCall ? 2 : 1;
  }
}
