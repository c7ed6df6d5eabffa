import { isSea } from 'node:sea';
import { errorCode } from '../system/fault';
import type { Console } from './console';
import { main } from './main';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const GRACE_MS = 2000;
/** Copilot goes on without an answer after 30 s. */
const HOOK_LIMIT_MS = 25_000;

/** Runs the command line on a process's own arguments, streams and signals. */
export async function runInProcess(host: NodeJS.Process): Promise<void> {
  const interrupt = new AbortController();
  const { env, stdout, stderr } = host;
  const io: Console = {
    env,
    stdout,
    stderr,
    signal: interrupt.signal,
    graceMs: GRACE_MS,
    hookLimitMs: HOOK_LIMIT_MS,
    // In a single executable, the script's place among the arguments holds the program's own name.
    command: isSea() ? [host.execPath] : [host.execPath, ...host.execArgv, ...host.argv.slice(1, 2)],
    // Opening standard input takes time, and few commands read it.
    get stdin() {
      return host.stdin;
    },
  };
  const stop = () => {
    interrupt.abort();
    // A thread that waits on a dead mount keeps the process from exiting, and only a signal ends it then.
    setTimeout(() => host.kill(host.pid, 'SIGKILL'), io.graceMs).unref();
  };
  for (const signal of STOP_SIGNALS) host.on(signal, stop);
  for (const stream of [stdout, stderr]) {
    stream.on('error', (error) => {
      // A reader such as `head` may close the pipe early, and a hang-up takes the terminal away.
      if (errorCode(error) !== 'EPIPE' && errorCode(error) !== 'EIO') throw error;
    });
  }
  host.exitCode = await main(host.argv.slice(2), io);
}
