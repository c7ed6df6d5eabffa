// One round of the kill test, which the benchmark runs too.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { built } from './built';
import { write } from './environment';
import { randomStep, takeStep } from './random-work';
import { stateOf } from './rescue';
import { bareRepositoryIn, inSandbox } from './safety';

/** The work, the pause after each step, and so the moment of the kill. */
export const randomRound = fc.noBias(
  fc.array(fc.tuple(randomStep, fc.nat(350)), { minLength: 3, maxLength: 25, size: 'max' }),
);

/** A copy can fall between the two halves of a step, so each half is recorded. Pushed work would need no copy. */
function atomsOf(action) {
  if (action === 'push') return [];
  if (action === 'commit') return ['stageAll', action];
  return ['text', 'binary', 'runnable', 'symlink'].includes(action) ? ['delete', action] : [action];
}

/** For each moment that kill-at.js knows, the copies to make first, and the edit that then leads there. */
const MOMENTS = {
  'a new base': {
    copies: 1,
    edit: (text) =>
      Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`many/${index}`, text + index])),
  },
  pruning: { copies: 105, edit: (text) => ({ counter: text }) },
};

async function watchAndKill({ repo, kept, env, copier }, round, moment) {
  const [writer, states] = [await copier(), []];
  let lastKnown;
  const noteState = () => states.push({ state: stateOf(repo), since: Date.now() });
  for (let count = 0; count < (MOMENTS[moment]?.copies ?? 1); count++) {
    write(repo, MOMENTS[moment]?.edit(`before ${count}`) ?? {});
    lastKnown = (await writer.copyAll({})).copy.name;
  }
  noteState();
  const preload = moment ? ['-r', path.join(__dirname, 'kill-at.js')] : [];
  const child = spawn(process.execPath, [...preload, built('src/cli'), 'rescue', repo, '--watch'], {
    env: { ...process.env, ...env, KILL_AT: moment, KILL_IN: kept },
  });
  const ended = once(child, 'close');
  await once(child.stdout, 'data');
  child.stdout.resume();
  for (const [step, pauseMs] of round) {
    if (child.signalCode) break;
    for (const action of atomsOf(step.action)) {
      takeStep(repo, { ...step, action });
      noteState();
    }
    await sleep(pauseMs);
  }
  while (moment && !child.signalCode) {
    write(repo, MOMENTS[moment].edit(String(states.length)));
    noteState();
    await Promise.race([ended, sleep(2000)]);
  }
  child.kill('SIGKILL');
  const killedAt = Date.now();
  await ended;
  return { states, killedAt, lastKnown };
}

async function checkRestore(made, { states, killedAt, lastKnown }) {
  const { repo, history, json } = made.next();
  const copies = await history();
  assert.ok(copies[0].name >= lastKnown && copies.every(({ problem }) => problem === null));
  await made.next().json('restore', copies.at(-1).name);
  const { warnings, createdAt } = await json('restore', copies[0].name);
  const restored = stateOf(repo);
  const index = states.findLastIndex(({ state }) => isDeepStrictEqual(state, restored));
  const wasChanging = warnings.some((warning) => /changed|during the rescue/.test(warning));
  if (index < 0 && !wasChanging)
    assert.deepEqual(
      { state: restored, warnings },
      { state: states.findLast(({ since }) => since <= Date.parse(createdAt)).state, warnings: [] },
    );
  const lostSince = index >= 0 ? (states[index + 1]?.since ?? killedAt) : Date.parse(createdAt);
  return { secondsLost: (killedAt - lostSince) / 1000, isExact: index >= 0 };
}

/** The commands run in this process and change its folder, so rounds that run at once take turns to check. */
let lastCheck: Promise<unknown> = Promise.resolve();

/** Kills `--watch` in the middle of random work, and checks the restore. Gives the seconds of work that were lost. */
export async function killRound(kind, round, moment = undefined) {
  const made = inSandbox({}, kind === 'git' ? { to: (kept) => `git+${bareRepositoryIn(kept)}` } : {});
  const killed = await watchAndKill(made, round, moment);
  fs.rmSync(made.repo, { recursive: true });
  const check = lastCheck.then(() => checkRestore(made, killed));
  lastCheck = check.catch(() => undefined);
  return check;
}
