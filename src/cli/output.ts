import { writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { attempt, Fault } from '../system/fault';
import { sleepSync } from '../system/sleep';
import type { Output } from './console';

/** Writes at once, and spares the time that it takes to set `process.stdout` up. */
export function directOutput(fd: number): Output {
  const isTTY = isatty(fd);
  const write = (text: string) => {
    for (let rest = Buffer.from(text); rest.length > 0;) {
      const written = attempt(() => writeSync(fd, rest));
      if (!(written instanceof Fault)) rest = rest.subarray(written);
      // A reader such as `head` may close the pipe early, which is no error of ours.
      else if (written.code === 'EPIPE') return;
      else if (written.code === 'EAGAIN') sleepSync(1);
      else throw written;
    }
  };
  // A Windows console needs Node's own stream, which converts text and colours for it.
  const terminal = () => (fd === 1 ? process.stdout : process.stderr);
  return { isTTY, write: isTTY ? (text) => terminal().write(text) : write };
}
