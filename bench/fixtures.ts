import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { scratch, write } from '../test/support/environment';
import { git } from '../test/support/git';
import { CLI } from './measure';

/** Small files, a hundred to a folder. */
function fill(folder, count) {
  for (let index = 0; index < count; index++)
    write(folder, { [`d${Math.floor(index / 100)}/${index}.txt`]: `line ${index}\n`.repeat(20) });
  return folder;
}

/** One large file that does not compress. */
export function addRandomFile(folder, sizeInMegabytes) {
  for (let written = 0; written < sizeInMegabytes; written += 10)
    fs.appendFileSync(path.join(folder, 'data.bin'), randomBytes(10e6));
  return folder;
}

/** Adds `count` files to a clone, and pushes them. */
export function enlarge(repo, count) {
  git.commit(fill(repo, count), 'many', {});
  git.run(repo, 'gc', '-q');
  git.run(repo, 'push', '-q');
  // A file that is as new as the index is read again by every status.
  execFileSync('sleep', ['1']);
  git.run(repo, 'update-index', '--refresh', '--force-write-index');
  return repo;
}

/** Runs the built command on one of the tests' machines. */
export const runIn = ({ repo, env }, ...args) =>
  execFileSync(process.execPath, [CLI, ...args], {
    cwd: repo,
    env: { ...process.env, ...env },
    maxBuffer: 1 << 28,
  });

/** Resolves when the first copy has been made. */
export async function startWatch({ repo, env }) {
  const child = spawn(process.execPath, [CLI, 'rescue', repo, '--watch', '--json'], {
    env: { ...process.env, ...env },
  });
  await once(child.stdout, 'data');
  return child;
}

/** Thinning would keep about 200 copies, so each of these is pinned by the loss of a scratch file. */
export async function makeCopies({ repo, copier }, count) {
  const writer = await copier();
  for (let index = 0; index < count; index++) {
    fs.rmSync(path.join(repo, `scratch-${index - 1}`), { force: true });
    write(repo, { 'file.txt': `edit ${index}`, [`scratch-${index}`]: String(index) });
    await writer.copyAll({});
  }
}

/** Runs the built command, and gives its time and peak memory. */
export function command(...args) {
  const report =
    "process.on('exit', () => console.log(/VmHWM:\\s*(\\d+)/.exec(require('fs').readFileSync('/proc/self/status', 'utf8'))[1]))";
  const preload = path.join(write(scratch(), { 'peak.js': report }), 'peak.js');
  const start = performance.now();
  const output = execFileSync(process.execPath, ['-r', preload, CLI, ...args], { encoding: 'utf8' });
  return { ms: performance.now() - start, peak: Number(output.trim().split('\n').at(-1)) * 1024 };
}

export const remove = (...folders) => folders.forEach((folder) => fs.rmSync(folder, { recursive: true }));
