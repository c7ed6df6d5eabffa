import { painter, type Paint } from '../present/terminal';
import type { Env } from '../system/variables';

export interface Output {
  isTTY?: boolean;
  write(text: string): unknown;
}

/** The process, as far as the command line sees it. */
export interface Console {
  env: Env;
  stdout: Output;
  stderr: Output;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
}

export function paintFor(output: Output, env: Env): Paint {
  return painter(output.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb');
}
