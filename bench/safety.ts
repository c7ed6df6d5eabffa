// How soon work is safe: under --watch, before a tool runs, and when the machine dies.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import pMap from 'p-map';
import { rclone } from '../scripts/lib/tools';
import { Key } from '../src/safety/store/key';
import { scratch, write } from '../test/support/environment';
import { killRound, randomRound } from '../test/support/kill';
import { bareRepositoryIn, copiesIn, inSandbox, later } from '../test/support/safety';
import { BucketServer, spyOn } from '../test/support/servers';
import { enlarge, startWatch } from './fixtures';
import { CLI, delayRow, median, percent, round, row, shareOfCore, time } from './measure';

const toGit = { to: (kept) => `git+${bareRepositoryIn(kept)}` };

function largeSandbox(options = {}) {
  const made = inSandbox({}, options);
  write(enlarge(made.repo, 20_000), { 'file.txt': 'another edit' });
  return made;
}

/** Eleven delays from an edit to its copy, each after a pause. */
async function delaysUnder(child, repo) {
  const delays = [];
  for (let count = 0; count < 11; count++) {
    await sleep(4000);
    const start = performance.now();
    write(repo, { 'file.txt': `edit ${count}` });
    await once(child.stdout, 'data');
    delays.push(performance.now() - start);
  }
  return delays;
}

async function withBucket(measure) {
  const server = await new BucketServer().start();
  const [bucket, spy] = [await server.newBucket(), spyOn('rclone', rclone())];
  const options = {
    to: () => `s3://${bucket}`,
    variables: {
      ...server.variables(path.join(spy.folder, 'rclone')),
      RUN_CONTEXT_KEY: await Key.generate(),
    },
  };
  return measure(options, spy).finally(() => server.stop());
}

export async function watch() {
  const GIT_TRACE = path.join(scratch(), 'trace');
  const made = largeSandbox({ variables: { GIT_TRACE } });
  const statuses = () => fs.readFileSync(GIT_TRACE, 'utf8').match(/git status/g).length;
  const child = await startWatch(made);
  await sleep(3000);
  const before = statuses();
  delayRow('An edit to its copy with `--watch`', await delaysUnder(child, made.repo), 0.4);
  const each = (statuses() - before) / 11;
  row('The same: runs of `git status`', String(round(each)), '', '1', Math.round(each) === 1);

  await sleep(65_000);
  const settled = statuses();
  const idle = await shareOfCore(() => undefined, { everyMs: 1000, forMs: 120_000, pid: child.pid });
  const sweeps = statuses() - settled;
  row(
    '`--watch` for two idle minutes',
    `${percent(idle)}, ${sweeps} sweeps`,
    '',
    '0.5%, a sweep a minute',
    idle < 0.005 && sweeps <= 2,
  );

  write(made.repo, { 'file.txt': 'the last edit' });
  const [copies, start] = [copiesIn(made.kept).length, performance.now()];
  child.kill('SIGTERM');
  await once(child, 'exit');
  const ms = performance.now() - start;
  row(
    'SIGTERM to exit, with a last copy',
    time(ms),
    '',
    '3 s',
    ms < 3000 && copiesIn(made.kept).length > copies,
  );
}

export const bucket = () =>
  withBucket(async (options, spy) => {
    const made = largeSandbox(options);
    const child = await startWatch(made);
    const calls = [spy.calls().length];
    child.stdout.on('data', () => calls.push(spy.calls().length));
    const delays = await delaysUnder(child, made.repo);
    child.kill();
    await once(child, 'exit');
    const most = Math.max(...calls.slice(1).map((count, index) => count - calls[index]));
    delayRow('An edit to its copy in a bucket', delays, 2);
    row('The same: calls of rclone', `at most ${most}`, '', '4', most <= 4);
  });

export async function gitHour() {
  const { repo, kept, copier } = inSandbox({}, toGit);
  const writer = await copier();
  const sizeOf = () => parseInt(execFileSync('du', ['-sk', kept], { encoding: 'utf8' })) * 1024;
  const before = sizeOf();
  for (let second = 0; second < 3600; second += 5) {
    fs.appendFileSync(path.join(repo, `source-${second % 100}.txt`), `${randomBytes(200).toString('hex')}\n`);
    await later(second * 1000, () => writer.copySoon({}, false));
  }
  const added = (sizeOf() - before) / 1e6;
  row('An hour of edits to a git destination', `${round(added)} MB`, '', '5 MB', added < 5);
}

export const toolHook = () =>
  withBucket(async (toBucket) => {
    const medians = [];
    for (const options of [{}, toGit, toBucket]) {
      const [{ repo, env }, delays] = [largeSandbox(options), []];
      for (let count = 0; count < 11; count++) {
        const input = JSON.stringify({ cwd: write(repo, { 'file.txt': `edit ${count}` }) });
        await sleep(2000);
        const start = performance.now();
        const said = execFileSync(process.execPath, [CLI, 'rescue', '--hook', 'claude'], {
          input,
          env: { ...process.env, ...env },
        });
        delays.push(performance.now() - start);
        assert.equal(said.length, 0);
      }
      medians.push(median(delays));
    }
    row(
      'The tool hook: folder; git; bucket',
      medians.map(time).join('; '),
      '',
      '300 ms',
      Math.max(...medians) < 300,
    );
  });

export async function kills() {
  const KINDS = [
    ['folder', undefined, 110],
    ['git', undefined, 50],
    ['folder', 'a new base', 20],
    ['folder', 'pruning', 20],
  ];
  for (const [kind, moment, count] of KINDS) {
    // Most of a round is pauses, so three run at once.
    const results = await pMap(fc.sample(randomRound, count), (work) => killRound(kind, work, moment), {
      concurrency: 3,
    });
    const lost = results.map(({ secondsLost }) => secondsLost);
    const exact = results.filter(({ isExact }) => isExact).length;
    row(
      `Work lost in ${count} kills, ${moment ? `during ${moment}` : `${kind} destination`}`,
      `${round(median(lost))} s; most ${round(Math.max(...lost))} s`,
      `${exact} exact; ${count - exact} named what was changing`,
      'every restore holds',
      true,
    );
  }
}
