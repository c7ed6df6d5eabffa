import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Readable, Writable } from 'node:stream';
import { main } from '../../src/cli/main';
import { built } from './built';
import { scratch } from './environment';

/** Runs the built command. Its output goes through files, since pipes are unreliable under Wine. */
export function cli(args, env = {}, cwd = undefined) {
  const folder = scratch('cli');
  const files = ['stdout', 'stderr'].map((name) => path.join(folder, name));
  const descriptors = files.map((file) => fs.openSync(file, 'w'));
  const options = { cwd, env: { ...process.env, ...env }, stdio: ['ignore', ...descriptors] };
  const { status } = spawnSync(process.execPath, [built('src/cli'), ...args], options);
  descriptors.forEach((fd) => fs.closeSync(fd));
  const [stdout, stderr] = files.map((file) => fs.readFileSync(file, 'utf8'));
  return { status, stdout, stderr };
}

/** Runs it in this process, where the output can claim to be a terminal. `result` fills while it runs. */
export function cliInProcess(
  args,
  {
    env = {},
    isTTY = false,
    input = '',
    cwd = undefined,
    signal = undefined,
    hookLimitMs = 100_000,
    patienceMs = 100_000,
  } = {},
) {
  const result = { stdout: '', stderr: '' };
  const stream = (name) => {
    const write = (chunk, _, done) => done(void (result[name] += chunk));
    return Object.assign(new Writable({ write }), { isTTY });
  };
  const io = {
    env: { ...process.env, ...env },
    stdin: Object.assign(Readable.from([Buffer.from(input)]), { isTTY }),
    stdout: stream('stdout'),
    stderr: stream('stderr'),
    signal: signal ?? new AbortController().signal,
    graceMs: 0,
    hookLimitMs,
    patienceMs,
    get command() {
      return env.TEST_STARTS_NOTHING ? ['true'] : [process.execPath, built('src/cli')];
    },
  };
  const before = process.cwd();
  if (cwd) process.chdir(cwd);
  return Object.assign(
    main(args, io).then((status) => (cwd && process.chdir(before), { status, ...result })),
    { result },
  );
}

/** The JSON of a call that must succeed. */
export async function cliJson(args, options = {}) {
  const { status, stdout, stderr } = await cliInProcess([...args, '--json'], options);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}
