import { spawn, spawnSync } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { bytes, bytesOf, type Bytes } from '../system/bytes';
import { attempt, errorCode, errorMessage } from '../system/fault';
import { sleepSync } from '../system/sleep';
import type { Env } from '../system/variables';
import { findProgram, gitEnvironment, withoutKey } from './executable';
import type { GitLocation } from './repository';
import { PAUSE_MS, type GitRequest, type GitResult, type Task } from './task';

const LOOK_UP_TIMEOUT_MS = 5000;
const MAX_STDERR = 64 * 1024;
const OWNER_CURE =
  'Run this as its owner or, if you trust it: git config --global --add safe.directory FOLDER';
const NOT_FOUND = {
  git: 'git was not found on PATH',
  rclone: 'rclone was not found on PATH. Install it with: apt install rclone, or see rclone.org/install',
};
const IS_WINDOWS = process.platform === 'win32';

export interface GitOptions {
  /** False in Restricted Mode, where no process starts: a repository's config can name programs. */
  trusted: boolean;
  env: Env;
  /** Tried before PATH. */
  paths?: readonly string[];
  /** The repository that git works on, in whatever folder it is run. */
  location?: GitLocation;
  /** Ends every running process. */
  signal?: AbortSignal;
}

type ProgramName = keyof typeof NOT_FOUND;

type Reply = 'enough' | undefined;

export interface StreamRequest extends GitRequest {
  /** Bytes, or the descriptor of a file to read from. */
  input?: Bytes | number;
  /** Takes the output in place of `stdout`. Git waits for a promise, and `'enough'` ends it, as a success. */
  onOutput?: (chunk: Bytes) => Reply | Promise<Reply>;
}

function failed(failure: string): GitResult {
  return { code: null, stdout: bytes``, stderr: '', failure };
}

function timedOut(name: ProgramName, request: GitRequest): GitResult {
  const seconds = (request.timeoutMs ?? LOOK_UP_TIMEOUT_MS) / 1000;
  return { ...failed(`${name} gave no answer within ${seconds} s and was stopped`), timedOut: true };
}

function finished(name: ProgramName, code: number | null, stdout: Bytes, rawStderr: string): GitResult {
  // Git quotes URLs in some errors, credentials and all.
  const stderr = rawStderr.replace(/:\/\/\S+/g, '://…');
  const said = /^(?:fatal|error): (.*(?:\n\t.*)?)/m.exec(stderr)?.[1] ?? stderr.trim().split('\n')[0];
  const cause =
    said?.replace('\n\t', ' ').slice(0, 300) || (code === null ? 'it was killed' : `exit code ${code}`);
  const cure = cause.includes('dubious ownership') ? `. ${OWNER_CURE}` : '';
  return { code, stdout, stderr, failure: code === 0 ? null : `${name} failed: ${cause}${cure}` };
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
const FATAL_SIGNALS = IS_WINDOWS ? [] : (['SIGINT', 'SIGTERM', 'SIGHUP'] as const);
let isListening = false;

function cancelAll(): void {
  for (const cancel of running) cancel();
}

/** Listening takes a signal's default action away, so it is raised again unless the program listens too. */
function onSignal(signal: NodeJS.Signals): void {
  cancelAll();
  listenWhileRunning();
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}

function listenWhileRunning(): void {
  setListening(running.size > 0);
}

function setListening(isWanted: boolean): void {
  if (isListening === isWanted) return;
  isListening = isWanted;
  const change = isListening ? 'prependListener' : 'removeListener';
  for (const signal of FATAL_SIGNALS) (process as NodeJS.EventEmitter)[change](signal, onSignal);
  (process as NodeJS.EventEmitter)[change]('exit', cancelAll);
}

/** Every start of git or rclone passes here: the trust check, the program, its environment and its time limit. */
function prepare(name: ProgramName, request: GitRequest, options: GitOptions) {
  const { trusted, env, paths, location, signal } = options;
  if (!trusted) return `${name} is not run in Restricted Mode`;
  if (signal?.aborted) return `${name} was cancelled`;
  const program = findProgram(name, env, name === 'git' ? paths : []);
  if (!program) return NOT_FOUND[name];
  return {
    program,
    timeout: request.timeoutMs ?? LOOK_UP_TIMEOUT_MS,
    options: {
      cwd: request.cwd,
      env: {
        ...(name === 'git' ? gitEnvironment(env, request.network) : withoutKey(env)),
        ...(location && { GIT_DIR: location.gitDir, GIT_WORK_TREE: location.workTree }),
        ...request.env,
      },
      detached: !IS_WINDOWS,
      windowsHide: true,
    },
  };
}

export function runGitSync(request: GitRequest, options: GitOptions): GitResult {
  const launch = prepare('git', request, options);
  if (typeof launch === 'string') return failed(launch);
  const { error, pid, status, stdout, stderr } = spawnSync(launch.program, request.args, {
    ...launch.options,
    timeout: launch.timeout,
    killSignal: 'SIGKILL',
    maxBuffer: 64 * 1024 * 1024,
  });
  if (!error) return finished('git', status, bytesOf(stdout), stderr.toString());
  killTree(pid);
  return errorCode(error) === 'ETIMEDOUT'
    ? timedOut('git', request)
    : failed(`git could not be run: ${error.message}`);
}

export const runGit = (request: StreamRequest, options: GitOptions): Promise<GitResult> =>
  runProgram('git', request, options);

export const runRclone = (request: StreamRequest, options: GitOptions): Promise<GitResult> =>
  runProgram('rclone', request, options);

function runProgram(name: ProgramName, request: StreamRequest, options: GitOptions): Promise<GitResult> {
  const launch = prepare(name, request, options);
  if (typeof launch === 'string') return Promise.resolve(failed(launch));
  return new Promise<GitResult>((resolve) => {
    const { input } = request;
    // Listening starts before git does, or a signal in between would end this process and leave git running.
    setListening(true);
    const child = spawn(launch.program, request.args, {
      ...launch.options,
      stdio: [typeof input === 'number' ? input : input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    let stdout = bytes``;
    let stderr = '';
    const settle = (result: GitResult) => {
      clearTimeout(timer);
      options.signal?.removeEventListener('abort', cancel);
      running.delete(cancel);
      // A signal that has already been caught would be lost if its listener went in this same turn.
      setImmediate(listenWhileRunning);
      resolve(result);
    };
    const stop = (result: GitResult) => {
      if (!running.has(cancel)) return;
      killTree(child.pid);
      child.stdout?.destroy();
      child.stderr?.destroy();
      // A git that waits on a dead mount may outlast even SIGKILL, and must not hold this process.
      child.unref();
      settle(result);
    };
    const cancel = () => stop(failed(`${name} was cancelled`));
    const timer = launch.timeout
      ? setTimeout(() => stop(timedOut(name, request)), launch.timeout)
      : undefined;
    // Many gits can share one signal, which is no leak.
    if (options.signal) setMaxListeners(0, options.signal);
    options.signal?.addEventListener('abort', cancel);
    running.add(cancel);

    const readOutput = async () => {
      for await (const chunk of child.stdout?.setEncoding('latin1') as AsyncIterable<Bytes>) {
        if (!request.onOutput) stdout = bytes`${stdout}${chunk}`;
        else if ((await request.onOutput(chunk)) === 'enough') return stop(finished(name, 0, chunk, stderr));
      }
    };
    const outputRead = readOutput().catch((error: unknown) =>
      stop(failed(`${name} could not be run: ${errorMessage(error)}`)),
    );
    child.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
      if (stderr.length < MAX_STDERR) stderr += chunk;
    });
    // A git that exits before it has read its input explains itself through its exit code.
    child.stdin?.on('error', () => undefined).end(input, 'latin1');
    child.on('error', (error) => settle(failed(`${name} could not be run: ${error.message}`)));
    child.on('close', (code) => void outputRead.then(() => settle(finished(name, code, stdout, stderr))));
  }).catch((error: unknown) => failed(`${name} could not be run: ${(error as Error).message}`));
}

/** Starts this very command again, to outlive this process and its terminal. It has no streams, and keeps the key. */
export function startInBackground(command: readonly string[], args: readonly string[], env: Env): void {
  const [program = '', ...own] = command;
  // The root folder is its working folder, so that it keeps no mount busy.
  spawn(program, [...own, ...args], { cwd: '/', env, detached: true, stdio: 'ignore', windowsHide: true })
    .on('error', () => undefined)
    .unref();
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
