import type { Readable, Writable } from 'node:stream';
import type { ScanOptions } from '../at-risk/look';
import { optionsFor } from '../library/session';
import { progressText } from '../present/rescue';
import { painter, type Paint } from '../present/terminal';
import type { Progress } from '../rescue/rescue';
import { visibleJson } from '../system/text';
import type { Env } from '../system/variables';

const CLEAR_LINE = '\r\x1b[K';
const REDRAW_MS = 100;

export type Output = Writable & { isTTY?: boolean };

/** The process, as far as the command line sees it. */
export interface Console {
  env: Env;
  stdin: Readable & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
  /** Aborted by Ctrl-C, SIGTERM and SIGHUP. */
  signal: AbortSignal;
  /** How long the command may take to end by itself after such a signal. */
  graceMs: number;
  /** How long a hook may take before it gives up, or answers with what it knows. */
  hookLimitMs: number;
  /** How long a look into the history waits for a destination, where that is not the usual time. */
  patienceMs?: number;
  /** The program and the arguments that start this command again. */
  command: readonly string[];
}

export function paintFor(output: Output, env: Env): Paint {
  return painter(output.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb');
}

export function scanOptions(
  folders: readonly string[],
  { env, signal }: Pick<Console, 'env' | 'signal'>,
): Promise<ScanOptions> {
  return optionsFor(folders, env, { trusted: true, env, signal });
}

export function print(io: Console, line: string, output = io.stdout): void {
  output.write(`${paintFor(output, io.env)(line)}\n`);
}

export function printJson(io: Console, value: unknown, output = io.stdout): void {
  output.write(`${visibleJson(value)}\n`);
}

export function warn({ stderr, env }: Console, sentence: string): void {
  stderr.write(`${paintFor(stderr, env)(`warning: ${sentence}`, 'warning')}\n`);
}

/** Shows one line that redraws while `job` runs. A log gets nothing. */
export async function withProgress<T>(
  { stderr }: Console,
  job: (onProgress?: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  if (!stderr.isTTY) return job();
  let drawn = -Infinity;
  const draw = (progress: Progress) => {
    if (performance.now() - drawn < REDRAW_MS) return;
    drawn = performance.now();
    stderr.write(CLEAR_LINE + progressText(progress));
  };
  return job(draw).finally(() => stderr.write(CLEAR_LINE));
}
