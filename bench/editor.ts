import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

import { write } from '../test/support/environment';
import { git } from '../test/support/git';
import { project } from '../test/support/places';
import { becomes, eventually } from '../test/support/wait';
import { Workbench } from '../test/support/workbench';
import probeManifest from './probe/package.json';
import { median, round, row, time } from './measure';

const FOLDER = '/home/dev/widget';
/** The built-in git rests for five seconds after a refresh, and one switch can cause two. */
const BUILT_IN_IDLE_MS = 14_000;

async function withBench(prepare, measure) {
  const bench = new Workbench({});
  try {
    const { query, settings, ...rest } = prepare(bench.machine);
    await bench.open(query, { settings });
    await measure(bench, rest);
  } finally {
    await bench.stop();
  }
}

/** When each of the two items first shows `name`, by the wall clock that the page shares with us. */
async function whenShown(page, name) {
  // The function that runs in the page names no inner function, since tsx would wrap that in a helper of its own.
  const watch = (wanted) => {
    globalThis.shownAt = Promise.all(
      ['[id$="runContext.repository"]', '[id="status.scm.0"]'].map(
        (selector) =>
          new Promise((resolve) => {
            const observer = new MutationObserver(() => {
              if (!document.querySelector(selector)?.textContent.includes(wanted)) return;
              resolve(Date.now());
              observer.disconnect();
            });
            observer.observe(document.querySelector('.statusbar'), {
              subtree: true,
              childList: true,
              characterData: true,
            });
          }),
      ),
    );
  };
  await page.evaluate(watch, name);
  return () => page.evaluate('globalThis.shownAt');
}

export const branchSwitch = () =>
  withBench(
    (machine) => project(machine, FOLDER),
    async ({ page }, { repo }) => {
      await page.locator('[id="status.scm.0"]').waitFor();
      const switchTo = (name) =>
        promisify(execFile)(git.program, ['checkout', '-qb', name], { cwd: repo, env: git.env });
      const delaysOfSwitch = async (name) => {
        const times = await whenShown(page, name);
        const start = Date.now();
        await switchTo(name);
        return (await times()).map((at) => at - start);
      };
      const [afterRest, afterSwitch] = [[], []];
      for (let count = 0; count < 11; count++) {
        await sleep(BUILT_IN_IDLE_MS);
        afterRest.push(await delaysOfSwitch(`switch-${count}`));
        await switchTo(`between-${count}`);
        await page.locator('[id$="runContext.repository"]', { hasText: `between-${count}` }).waitFor();
        afterSwitch.push(await delaysOfSwitch(`again-${count}`));
      }
      for (const [measure, samples] of [
        ['Branch switch to the name on screen', afterRest],
        ['The same, right after another switch', afterSwitch],
      ]) {
        const [ours, builtIn] = [0, 1].map((index) => median(samples.map((sample) => sample[index])));
        row(
          measure,
          `${time(ours)} (${round(builtIn / ours)} times sooner)`,
          `built-in: ${time(builtIn)}`,
          '40 times sooner',
          builtIn / ours >= 40,
        );
      }
    },
  );

function traced(machine) {
  machine.env.GIT_TRACE = machine.inside('/home/dev/trace');
  return { ...project(machine, FOLDER), trace: write(machine.outside('/home/dev'), { trace: '' }) };
}

export const processes = () =>
  withBench(traced, async (bench, { repo, trace }) => {
    const count = () => {
      const lines = fs.readFileSync(path.join(trace, 'trace'), 'utf8').match(/built-in: git .*/g) ?? [];
      const ours = lines.filter((line) => line.includes('status --porcelain --no-renames')).length;
      return [ours, lines.length - ours];
    };
    const during = async (action) => {
      const before = count();
      await action();
      return count().map((after, index) => after - before[index]);
    };
    await sleep(BUILT_IN_IDLE_MS);
    const [idle, builtInIdle] = await during(() => sleep(60_000));
    const [edit, builtInEdit] = await during(async () => {
      write(repo, { 'file.txt': 'edited' });
      await becomes(() => bench.itemText('repository'), /\*/);
      await sleep(BUILT_IN_IDLE_MS);
    });
    row(
      'Processes per dirty refresh; in an idle minute',
      `${edit}; ${idle}`,
      `built-in: ${builtInEdit}; ${builtInIdle}`,
      '1; 0',
      edit === 1 && idle === 0,
    );
  });

/** An extension with no code shows how much of the figure is time spent waiting for others. */
function withEmptyExtension(machine) {
  const manifest = JSON.stringify({ ...probeManifest, name: 'empty' });
  write(path.join(machine.base, 'profile/extensions/run-context.empty-1.0.0'), {
    'package.json': manifest,
    'extension.js': '',
  });
  return project(machine, FOLDER);
}

export const activation = () =>
  withBench(withEmptyExtension, async (bench, { query }) => {
    const samples = [];
    for (let count = 0; count < 21; count++) {
      await bench.open(query);
      await bench.command('Developer: Show Running Extensions');
      const timeOf = async (name) => {
        const entry = bench.page
          .locator('.runtime-extensions-editor .monaco-list-row')
          .filter({ has: bench.page.getByText(name, { exact: true }) });
        return Number(/Activation: (\d+)ms/.exec(await entry.innerText())[1]);
      };
      samples.push(await eventually(() => Promise.all(['Run Context', 'Git', 'empty'].map(timeOf))));
    }
    const [ours, builtIn, empty] = [0, 1, 2].map((index) => median(samples.map((sample) => sample[index])));
    row(
      'Activation, by Show Running Extensions',
      time(ours),
      `built-in: ${time(builtIn)}; an empty extension: ${time(empty)}`,
      'no slower',
      ours <= builtIn,
    );
  });

/** Runs bench/probe in the host, on a window with `count` repositories. */
async function probeHost(count) {
  let result;
  const prepare = (machine) => {
    const folders = Array.from({ length: count }, (_, index) => ({
      path: project(machine, `/home/dev/r${index}`).query.folder,
    }));
    write(machine.outside('/home/dev'), { 'all.code-workspace': JSON.stringify({ folders }) });
    fs.cpSync(
      path.join(__dirname, 'probe'),
      path.join(machine.base, 'profile/extensions/run-context.probe-1.0.0'),
      { recursive: true },
    );
    return {
      query: { workspace: machine.inside('/home/dev/all.code-workspace') },
      settings: { 'git.enabled': false },
    };
  };
  await withBench(prepare, async (bench) => {
    result = await eventually(
      () => JSON.parse(fs.readFileSync(bench.machine.outside('/home/dev/probe.json'), 'utf8')),
      240_000,
    );
  });
  return result;
}

export async function blocking() {
  const [few, many] = [await probeHost(5), await probeHost(50)];
  row(
    'Longest block of the host, 50 folders',
    time(many.longest),
    `5 folders: ${time(few.longest)}; with no git started: ${time(many.longestWithoutGit)} and ${time(few.longestWithoutGit)}; idle: ${time(many.longestIdle)} and ${time(few.longestIdle)}`,
    'at most 50 ms',
    Math.max(few.longest, many.longest) <= 50,
  );
  row(
    'Refresh of 50 folders',
    time(many.refresh),
    `5 folders: ${time(few.refresh)}`,
    'no more than linear',
    many.refresh / few.refresh <= 10,
  );
}
