// How soon the editor counts and copies an edit in a large repository.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CheckoutCopies } from '../src/safety/checkout/copies';
import { Copier } from '../src/safety/copying/copier';
import { write } from '../test/support/environment';
import { PLACES, project } from '../test/support/places';
import { optionsFor } from '../test/support/rescue';
import { copiesIn } from '../test/support/safety';
import { declareKept } from '../test/support/ui';
import { eventually } from '../test/support/wait';
import { Workbench } from '../test/support/workbench';
import { enlarge, makeCopies } from './fixtures';
import { delayRow, median, percent, processBelow, row, shareOfCore, time } from './measure';

async function inSandbox(files, settings, measure) {
  const bench = new Workbench(PLACES.sandbox());
  try {
    const { repo, query } = project(bench.machine, PLACES.sandbox().folder);
    enlarge(repo, files);
    bench.machine.env.GIT_TRACE = bench.machine.inside('/home/dev/trace');
    await bench.open(query, { settings: { 'git.enabled': false, ...settings } });
    await bench.changeUntil(() => write(repo, { first: '' }), 'environment', /at risk|copied/);
    await measure(bench, repo);
  } finally {
    await bench.stop();
  }
}

/** Eleven delays, each after a pause. */
async function delaysOf(change) {
  const delays = [];
  for (let count = 0; count < 11; count++) {
    await sleep(4000);
    const done = await change(count);
    const start = performance.now();
    await done();
    delays.push(performance.now() - start);
  }
  return delays;
}

export async function countDelay() {
  for (const files of [50_000]) {
    await inSandbox(files, {}, async (bench, repo) => {
      const delays = await delaysOf((count) => {
        write(repo, { [`d0/${count}.txt`]: 'edit' });
        return () =>
          bench.page.waitForFunction(
            `document.querySelector('[id$="runContext.environment"]').textContent.includes(' ${count + 2} at risk')`,
          );
      });
      delayRow(`An edit to the new count on screen, ${files.toLocaleString('en')} files`, delays, 2);
    });
  }
}

function hostUnderEdits(bench, repo) {
  const edit = () => write(repo, { 'd0/0.txt': String(Date.now()) });
  return shareOfCore(edit, {
    everyMs: 200,
    forMs: 60_000,
    pid: processBelow(bench.server.pid, 'extensionHost'),
  });
}

export async function copyDelay() {
  await inSandbox(
    20_000,
    { 'runContext.persistentPaths': ['~/kept'], 'runContext.safetyCopies.to': '~/kept' },
    async (bench, repo) => {
      const kept = bench.machine.outside('/home/dev/kept');
      const newest = () => copiesIn(kept).at(-1);
      await bench.openFile('file.txt');
      const statuses = () => fs.readFileSync(path.join(kept, '../trace'), 'utf8').match(/git status/g).length;
      const counts = [];
      const delays = await delaysOf(async (count) => {
        await eventually(() => bench.item('environment').getByText('copied').waitFor());
        await bench.page.keyboard.type(String(count % 10));
        // The unsaved text gets a copy of its own first.
        await sleep(3000);
        const last = newest();
        counts.push(statuses());
        await bench.page.keyboard.press('Control+S');
        return () => eventually(() => newest() === last && Promise.reject(new Error('No copy yet')));
      });
      delayRow('A saved edit to its copy in the editor', delays, 0.4);
      const each = median(counts.slice(1).map((count, index) => count - counts[index]));
      row('The same: runs of `git status`', String(each), '', '2', each <= 2);

      const share = await hostUnderEdits(bench, repo);
      row(
        'The whole extension host under endless edits, with copies on',
        percent(share),
        '',
        'at most 15%',
        share <= 0.15,
      );
    },
  );
}

export async function historyView() {
  const bench = new Workbench(PLACES.sandbox());
  try {
    const { repo, query } = project(bench.machine, PLACES.sandbox().folder);
    const address = { kind: 'folder', where: declareKept(bench, { to: '~/persist' }) };
    const options = optionsFor(repo);
    await makeCopies(
      { repo, copier: async () => new Copier(await CheckoutCopies.open(repo, address, () => options)) },
      1000,
    );
    const { page } = (await bench.open(query, { settings: { 'git.enabled': false } }), bench);
    const timeUntil = async (target, text, within) => {
      await sleep(2000);
      const { x, y } = await target.boundingBox();
      const start = performance.now();
      await page.mouse.click(x + 20, y + 8);
      await page.waitForFunction(
        `[...document.querySelectorAll('${within}')].some((line) => line.innerText.includes('${text}'))`,
      );
      return performance.now() - start;
    };
    const [opening, comparing] = [[], []];
    for (let count = 0; count < 5; count++) {
      await bench.command('Problems: Focus on Problems View');
      await sleep(6000);
      await bench.reload();
      await sleep(8000);
      const tab = page.locator('.part.panel .composite-bar .action-item', { hasText: 'History' });
      opening.push(await timeUntil(tab, 'scratch-999', '.monaco-list-row'));
    }
    await bench.enlargeBottomPanel();
    const rows = bench.pane('History').locator('.monaco-list-row');
    // The newest copy is just as the files are, so it has no diff.
    for (let edit = 998; edit > 991; edit--) {
      const copy = rows.filter({ hasText: `and scratch-${edit}` });
      await copy.locator('.monaco-tl-twistie').click();
      const file = rows.and(page.locator('[aria-level="3"]')).filter({ hasText: 'file.txt' });
      comparing.push(
        await timeUntil(file.locator('.label-name'), String(edit), '.editor.original .view-line'),
      );
      await copy.locator('.monaco-tl-twistie').click();
    }
    row('History with 1,000 copies opens', time(median(opening)), '', '500 ms', median(opening) < 500);
    row('A file of one opens as a diff', time(median(comparing)), '', '300 ms', median(comparing) < 300);
  } finally {
    await bench.stop();
  }
}
