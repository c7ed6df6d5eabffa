import { spawn, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { Bytes } from '../system/bytes';
import { attempt, errorCode } from '../system/fault';
import { sleepSync } from '../system/sleep';
import type { Env } from '../system/variables';
import { findGit, gitEnvironment } from './executable';
import { PAUSE_MS, type GitRequest, type GitResult, type Task } from './task';

const LOOK_UP_TIMEOUT_MS = 5000;
const MAX_STDERR = 64 * 1024;
const IS_WINDOWS = process.platform === 'win32';

export interface GitOptions {
  /** False in Restricted Mode, where no process starts: a repository's config can name programs. */
  trusted: boolean;
  env: Env;
  /** Tried before PATH. */
  paths?: readonly string[];
  /** Ends every running process. */
  signal?: AbortSignal;
}

export interface StreamRequest extends GitRequest {
  input?: Bytes;
  /** Takes the output in place of `stdout`. Returning `'enough'` ends git, as a success. */
  onOutput?: (chunk: Bytes) => 'enough' | undefined;
}

function failed(failure: string): GitResult {
  return { code: null, stdout: '', stderr: '', failure };
}

function timedOut(request: GitRequest): GitResult {
  return failed(
    `git gave no answer within ${(request.timeoutMs ?? LOOK_UP_TIMEOUT_MS) / 1000} s and was stopped`,
  );
}

function finished(code: number | null, stdout: Bytes, rawStderr: string): GitResult {
  // Git quotes URLs in some errors, credentials and all.
  const stderr = rawStderr.replace(/:\/\/\S+/g, '://…');
  const said = /^(?:fatal|error): (.*(?:\n\t.*)?)/m.exec(stderr)?.[1] ?? stderr.trim().split('\n')[0];
  const cause =
    said?.replace('\n\t', ' ').slice(0, 300) || (code === null ? 'it was killed' : `exit code ${code}`);
  return { code, stdout, stderr, failure: code === 0 ? null : `git failed: ${cause}` };
}

/** Git starts filters and other gits, so the whole tree is ended. */
function killTree(pid: number | undefined): void {
  if (!pid) return;
  /* c8 ignore start: Windows has no process groups */
  if (IS_WINDOWS) {
    const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
    const killAlone = () => attempt(() => process.kill(pid));
    spawn(taskkill, ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true, detached: true })
      .on('error', killAlone)
      .on('exit', (code) => code === 0 || killAlone());
    return;
  }
  /* c8 ignore stop */
  attempt(() => process.kill(-pid, 'SIGKILL'));
}

/** Each git has a process group of its own, so nothing else would end it when this process exits. */
const running = new Set<() => void>();
function cancelAll(): void {
  for (const cancel of running) cancel();
}

/** Every start of git passes here: the trust check, the program, its environment and its time limit. */
function prepare(request: GitRequest, { trusted, env, paths, signal }: GitOptions) {
  if (!trusted) return 'git is not run in Restricted Mode';
  if (signal?.aborted) return 'git was cancelled';
  const program = findGit(env, paths);
  if (!program) return 'git was not found on PATH';
  return {
    program,
    timeout: request.timeoutMs ?? LOOK_UP_TIMEOUT_MS,
    options: { cwd: request.cwd, env: gitEnvironment(env), detached: !IS_WINDOWS, windowsHide: true },
  };
}

export function runGitSync(request: GitRequest, options: GitOptions): GitResult {
  const launch = prepare(request, options);
  if (typeof launch === 'string') return failed(launch);
  const { error, pid, status, stdout, stderr } = spawnSync(launch.program, request.args, {
    ...launch.options,
    timeout: launch.timeout,
    killSignal: 'SIGKILL',
    maxBuffer: 64 * 1024 * 1024,
  });
  if (!error) return finished(status, stdout.toString('latin1'), stderr.toString());
  killTree(pid);
  return errorCode(error) === 'ETIMEDOUT'
    ? timedOut(request)
    : failed(`git could not be run: ${error.message}`);
}

export function runGit(request: StreamRequest, options: GitOptions): Promise<GitResult> {
  const launch = prepare(request, options);
  if (typeof launch === 'string') return Promise.resolve(failed(launch));
  return new Promise<GitResult>((resolve) => {
    const child = spawn(launch.program, request.args, {
      ...launch.options,
      stdio: [request.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    let stdout = '';
    let stderr = '';
    const settle = (result: GitResult) => {
      clearTimeout(timer);
      options.signal?.removeEventListener('abort', cancel);
      if (running.delete(cancel) && running.size === 0) process.off('exit', cancelAll);
      resolve(result);
    };
    const stop = (result: GitResult) => {
      killTree(child.pid);
      child.stdout?.destroy();
      child.stderr?.destroy();
      settle(result);
    };
    const cancel = () => stop(failed('git was cancelled'));
    const timer = launch.timeout ? setTimeout(() => stop(timedOut(request)), launch.timeout) : undefined;
    options.signal?.addEventListener('abort', cancel);
    if (running.add(cancel).size === 1) process.on('exit', cancelAll);

    child.stdout?.setEncoding('latin1').on('data', (chunk: Bytes) => {
      if (!request.onOutput) stdout += chunk;
      else if (request.onOutput(chunk) === 'enough') stop(finished(0, chunk, stderr));
    });
    child.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
      if (stderr.length < MAX_STDERR) stderr += chunk;
    });
    // A git that exits before it has read its input explains itself through its exit code.
    child.stdin?.on('error', () => undefined).end(request.input ?? '', 'latin1');
    child.on('error', (error) => settle(failed(`git could not be run: ${error.message}`)));
    child.on('close', (code) => settle(finished(code, stdout, stderr)));
  }).catch((error: unknown) => failed(`git could not be run: ${(error as Error).message}`));
}

const PAUSED = failed('paused');

export function performSync<T>(task: Task<T>, options: GitOptions): T {
  let step = task.next();
  while (!step.done) {
    if (step.value === 'pause') sleepSync(PAUSE_MS);
    step = task.next(step.value === 'pause' ? PAUSED : runGitSync(step.value, options));
  }
  return step.value;
}

export async function perform<T>(task: Task<T>, options: GitOptions): Promise<T> {
  let step = task.next();
  while (!step.done) {
    if (step.value === 'pause') await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    step = task.next(step.value === 'pause' ? PAUSED : await runGit(step.value, options));
  }
  return step.value;
}
