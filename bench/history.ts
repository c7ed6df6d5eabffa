// What the local history costs before a tool and in an undo. The floor is Node's start plus one `git status`.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratch, write } from '../test/support/environment';
import { git } from '../test/support/git';
import { lines, onLaptop } from '../test/support/laptop';
import { bareRepositoryIn, copiesIn, inSandbox, partsIn } from '../test/support/safety';
import { eventually } from '../test/support/wait';
import { enlarge, runIn } from './fixtures';
import { CLI, delayRow, median, megabytes, race, round, row, time } from './measure';

const FILES = 20_000;
const ONE_BY_ONE = { calls: 1, rounds: 15 };
let edits = 0;

const largeLaptop = () => onLaptop(enlarge(git.cloned().repo, FILES));

function runHook({ repo, env }, command = 'ls', wrapper = []) {
  const input = JSON.stringify({ cwd: repo, tool_name: 'Bash', tool_input: { command } });
  const [program, ...args] = [...wrapper, process.execPath, CLI, 'rescue', '--hook', 'claude'];
  const { status, stderr } = spawnSync(program, args, {
    input,
    env: { ...process.env, ...env },
    encoding: 'utf8',
  });
  assert.equal(status, 0, stderr);
  return stderr;
}

const hookAfterEdit = (made) => () => runHook((write(made.repo, { 'file.txt': `edit ${edits++}` }), made));

const floorIn =
  ({ repo }) =>
  () => {
    execFileSync(process.execPath, ['-e', '']);
    execFileSync('git', ['--no-optional-locks', 'status', '--porcelain'], { cwd: repo });
  };

function floorRow(measure, ms, floor, target) {
  row(
    measure,
    `${time(ms)}, ${round(ms / floor)} times the floor`,
    `floor: ${time(floor)}`,
    `${target} times`,
    ms <= target * floor,
  );
}

function addUntracked({ repo }, count) {
  for (let folder = 0; folder < count / 500; folder++)
    write(
      path.join(repo, `made/${folder}`),
      Object.fromEntries(Array.from({ length: 500 }, (_, index) => [index, `${folder} ${index}\n`])),
    );
}

export function hookCost() {
  const [same, edited] = [largeLaptop(), largeLaptop()];
  write(same.repo, { 'file.txt': 'an edit' });
  const [floor, unchanged, afterEdit] = race(
    [floorIn(edited), () => runHook(same), hookAfterEdit(edited)],
    ONE_BY_ONE,
  );
  floorRow('The tool hook with no change', unchanged, floor, 2);
  floorRow('The same after a one-line edit', afterEdit, floor, 3);
  addUntracked(same, 18_000);
  const [again, beside] = race([floorIn(edited), hookAfterEdit(same)], ONE_BY_ONE);
  floorRow('The same beside 18,000 untracked files', beside, again, 8);
}

export async function crowd() {
  const laptop = largeLaptop();
  addUntracked(laptop, 200_000);
  write(laptop.repo, { 'file.txt': 'an edit' });
  const start = performance.now();
  const peak = Number(runHook(laptop, 'ls', ['/usr/bin/time', '-f', '%M']).trim().split('\n').at(-1)) * 1024;
  const ms = performance.now() - start;
  const [{ changed, gaps }] = await laptop.history();
  assert.deepEqual([changed, /takes at most 50,000/.test(gaps.join())], [['file.txt'], true]);
  row(
    'The first hook beside 200,000 untracked files',
    `${time(ms)}, ${megabytes(peak)}`,
    '',
    '5 s, 500 MB',
    ms < 5000 && peak < 500e6,
  );
}

export function stashes() {
  const [none, many] = [largeLaptop(), largeLaptop()];
  for (let count = 0; count < 200; count++)
    git.run(write(many.repo, { 'file.txt': `stash ${count}` }), 'stash', '-q');
  const [alone, beside] = race([hookAfterEdit(none), hookAfterEdit(many)], ONE_BY_ONE);
  row(
    'The tool hook beside 200 stashes',
    time(beside),
    `with none: ${time(alone)}`,
    'within 1.5 times',
    beside <= 1.5 * alone,
  );
}

export async function hangingDestination() {
  const made = inSandbox({}, { to: (kept) => `git+${bareRepositoryIn(kept)}` });
  const hang = path.join(scratch(), 'hang');
  enlarge(made.repo, FILES);
  runIn(made, 'start');
  fs.writeFileSync(hang, '');
  const hooks = write(path.join(made.kept, 'safe.git/hooks'), {
    'pre-receive': `#!/bin/sh\nwhile [ -e '${hang}' ]; do sleep 0.2; done\n`,
  });
  fs.chmodSync(path.join(hooks, 'pre-receive'), 0o755);
  const delays = [];
  for (let count = 0; count < 11; count++) {
    await sleep(4000);
    const [copies, start] = [copiesIn(made.local).length, performance.now()];
    write(made.repo, { 'file.txt': `edit ${count}` });
    await eventually(() => assert.ok(copiesIn(made.local).length > copies));
    delays.push(performance.now() - start);
  }
  fs.rmSync(hang);
  runIn(made, 'stop');
  delayRow('An edit to its local copy while the destination hangs', delays, 0.4);
}

export async function worktrees() {
  const made = inSandbox();
  enlarge(made.repo, FILES);
  const folders = Array.from({ length: 50 }, (_, index) => path.join(made.repo, `../tree-${index}`));
  for (const folder of folders) git.run(made.repo, 'worktree', 'add', '-q', '--detach', folder);
  // Git reads every file that is as new as its index, so each index is written once more, as any later command does.
  await sleep(1000);
  for (const folder of folders) git.run(write(folder, { 'file.txt': folder }), 'status', '-s');
  let start = performance.now();
  for (const repo of folders)
    execFileSync('git', ['--no-optional-locks', 'status', '--porcelain'], { cwd: repo });
  const statuses = performance.now() - start;
  start = performance.now();
  runIn(made, 'start');
  while (new Set(partsIn(made.kept, '.copy').map(path.dirname)).size < folders.length) await sleep(200);
  const ms = performance.now() - start;
  // The watches begin after the first copies, and a stop before their scans have ended can run out of time.
  await sleep(30_000);
  runIn(made, 'stop');
  row('50 worktrees with one edit each', time(ms), `their statuses: ${time(statuses)}`, '10 s', ms < 10_000);
  fs.rmSync(path.dirname(made.repo), { recursive: true });
}

export async function undoStep() {
  const laptop = largeLaptop();
  const sources = (word) =>
    Object.fromEntries(
      Array.from({ length: 40 }, (_, index) => [`app/${index}.py`, lines(`${word} of ${index}`, 100)]),
    );
  git.commit(laptop.repo, 'sources', sources('line'));
  git.run(laptop.repo, 'push', '-q');
  const samples = [];
  for (let count = 0; count < 7; count++) {
    runHook(laptop, `rewrite ${count}`);
    write(laptop.repo, sources(`LINE ${count}`));
    const [id, start] = [await laptop.idBefore(`rewrite ${count}`), performance.now()];
    runIn(laptop, 'undo', id);
    samples.push(performance.now() - start);
    assert.equal(git.run(laptop.repo, 'status', '-s'), '');
  }
  row('`undo` of a step that changed 40 files', time(median(samples)), '', '1 s', median(samples) < 1000);
}
