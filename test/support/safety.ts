import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { CheckoutCopies } from '../../src/safety/checkout/copies';
import { Copier } from '../../src/safety/copying/copier';
import { foldersAt } from '../../src/safety/checkout/known-folders';
import { Presence } from '../../src/safety/checkout/presence';
import { localHistoryFolder } from '../../src/system/state-folder';
import { cliInProcess, cliJson } from './cli';
import { sandbox, scratch, write } from './environment';
import { git } from './git';
import { freshTarget, optionsFor, unpack } from './rescue';
import { fingerprint } from './trees';
import { becomes } from './wait';

/** The files of one kind in a folder of copies, oldest first. */
export const partsIn = (folder, kind = '') =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => name.includes('/') && !name.endsWith('.partial') && name.endsWith(kind))
    .sort((a, b) => (path.basename(a) < path.basename(b) ? -1 : 1))
    .map((name) => path.join(folder, name));

export const copiesIn = (folder) => partsIn(folder, '.copy');
export const bytesIn = (folder) => partsIn(folder).reduce((sum, file) => sum + fs.statSync(file).size, 0);
export const read = (folder, name) => fs.readFileSync(path.join(folder, name), 'utf8');

/** Writes files that look as if they had been finished a while ago. */
export function writeSettled(folder, files, secondsAgo = 60) {
  write(folder, files);
  const time = Date.now() / 1000 - secondsAgo;
  for (const name of Object.keys(files)) fs.utimesSync(path.join(folder, name), time, time);
  return folder;
}

/** Runs `action` on a machine whose clock is so many milliseconds ahead. */
export async function later(ms, action) {
  const real = Date.now;
  Date.now = () => real() + ms;
  try {
    return await action();
  } finally {
    Date.now = real;
  }
}

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

/** The commands, as someone in `folder` would run them. With `to`, `exported` and `holds` read that destination alone. */
export function commandsIn(folder, env, to = undefined) {
  const from = (args) => (to === undefined || args.includes('--from') ? args : [...args, '--from', to]);
  const run = (...args) => cliInProcess(args, { env, cwd: folder });
  const json = (...args) => cliJson(args, { env, cwd: folder });
  /** A copy as an unpacked rescue file. With no name, the one that a restore would take. */
  const exported = async (...name) => {
    const file = path.join(scratch('export'), 'copy.tar.gz');
    await json('restore', ...from(name), '--output', file);
    return { file, ...unpack(file) };
  };
  const history = async (...args) => (await json('history', ...args)).copies;
  return {
    run,
    json,
    history,
    exported,
    copy: (...flags) => json('rescue', ...flags),
    /** The hook that runs before an agent's shell command. */
    async hook(command = 'ls', session = 'one') {
      const call = { cwd: folder, session_id: session, tool_name: 'Bash', tool_input: { command } };
      return cliInProcess(['rescue', '--hook', 'claude'], { env, input: JSON.stringify(call) });
    },
    /** Whether any copy has this text. */
    async holds(text) {
      for (const { name } of (await history(...from(['--all']))).reverse()) {
        const { folder: unpacked, read } = await exported(name);
        if (
          Object.keys(fingerprint(unpacked)).some(
            (entry) => fs.lstatSync(path.join(unpacked, entry)).isFile() && read(entry).includes(text),
          )
        )
          return true;
      }
      return false;
    },
    async fails(...args) {
      const { status, stderr } = await run(...args);
      assert.notEqual(status, 0, 'The call should have failed');
      return stderr;
    },
  };
}

export const ownFolders = () => ({ XDG_STATE_HOME: scratch('state'), XDG_DATA_HOME: scratch('data') });

/** A clone with one edit, in a sandbox that keeps only its remote and the folder `kept`, where its copies go. */
export function inSandbox(
  files = {},
  { to = (kept) => kept, settings = {}, variables = {}, lasting = [] } = {},
) {
  const [{ repo, remote }, kept] = [git.cloned(files), scratch('kept')];
  const destination = to(kept);
  const config = sandbox([remote, kept, ...lasting], { safetyCopies: { to: destination, ...settings } });
  /** Each machine has a state folder and a local history of its own. */
  const machine = (folder, more = {}) => {
    const env = { ...config, ...ownFolders(), ...variables, ...more };
    const options = optionsFor(folder, { env, git: { env: { ...process.env, ...env } } });
    const open = (address = options.place.facts.declared.safetyCopies.to, store = undefined) =>
      CheckoutCopies.open(folder, address, () => options, store);
    return {
      repo: folder,
      env,
      options,
      /** The folder of this machine's history. */
      local: localHistoryFolder(env),
      open,
      copier: async (...where) => new Copier(await open(...where)),
      ...commandsIn(folder, env, destination),
    };
  };
  write(repo, { 'file.txt': 'edit' });
  return { ...machine(repo), remote, kept, machine, next: (more = {}) => machine(freshTarget(remote), more) };
}

/** Runs `--watch` in this process from its first copy on, until `action` is done. That gets the output so far. */
export async function whileWatching({ repo, env }, action, flags = []) {
  const abort = new AbortController();
  const running = cliInProcess(['rescue', repo, '--watch', ...flags], { env, signal: abort.signal });
  try {
    await becomes(() => running.result.stdout, /until stopped\n\S+ Copied/);
    await action(running.result);
  } finally {
    abort.abort();
    await running;
  }
  assert.equal((await running).status, 0, running.result.stderr);
}

/** The windows, watchers and background copiers that are at work on a checkout. */
export const copiersOf = ({ repo, options }) =>
  foldersAt(repo, options.git.env).flatMap((folder) => new Presence(folder, options.git.env).living());

/** The process ids of a checkout's background copiers. */
export const backgroundCopiers = (machine) =>
  copiersOf(machine).map(({ file }) => Number(path.basename(file).split('-')[1]));

export function bareRepositoryIn(folder) {
  git.run(folder, 'init', '-q', '--bare', 'safe.git');
  return path.join(folder, 'safe.git');
}

export const COMPUTER = { kind: 'computer', where: '' };

/** Stands for the editor's storage, which is three calls on a map. The UI tests use the real one. */
export function clientStore(values = new Map()) {
  return {
    keys: () => [...values.keys()],
    get: (key) => values.get(key),
    update: async (key, value) => void (value === undefined ? values.delete(key) : values.set(key, value)),
  };
}
