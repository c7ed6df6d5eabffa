import { version } from '../../package.json';
import { errorMessage } from '../system/fault';
import { visible } from '../system/text';
import { parseCall, UsageError } from './arguments';
import { loadCommand } from './commands';
import type { Console } from './console';
import { HELP } from './help';

/** Resolves to the exit code. */
export async function main(args: string[], io: Console): Promise<number> {
  try {
    const call = parseCall(args);
    if (!call.values.help && !call.values.version) return await (await loadCommand(call, io.env))(call, io);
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
