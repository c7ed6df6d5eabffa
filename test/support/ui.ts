// Each UI test gets a machine, a server and a browser of its own, so that it passes alone.
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../../scripts/lib/tools';
import { scratch, write } from './environment';
import { withMounts } from './gates';
import { PLACES, project } from './places';
import { becomes } from './wait';
import { Workbench } from './workbench';

/** `test` gets the workbench, not yet open, and a pushed clone in the place's usual folder. */
export function uiTest(title, describePlace, test) {
  (describePlace === PLACES.laptop || describePlace === PLACES.sandbox ? it : withMounts)(
    title,
    async function () {
      this.timeout(300_000);
      const place = describePlace();
      const bench = new Workbench(place);
      try {
        await test(bench, project(bench.machine, place.folder));
      } catch (error) {
        const picture = path.join(PROJECT, 'out/failures', `${title.replace(/\W+/g, '-').slice(0, 60)}.png`);
        await bench.page?.screenshot({ path: picture }).catch(() => undefined);
        throw error;
      } finally {
        await bench.stop();
      }
    },
  );
}

export const showsCount = (bench, count) =>
  becomes(
    async () => /(\d+\+?) at risk/.exec(await bench.itemText('environment'))?.[1] ?? '0',
    String(count),
  );

/** Clicks Download in the dialog, and gives the file that the browser saved. */
export async function download(bench) {
  const started = new Promise((resolve) => bench.context.once('download', resolve));
  await bench.answer('ready to download', 'Download');
  const received = await started;
  const file = path.join(scratch(), received.suggestedFilename());
  await received.saveAs(file);
  return file;
}

/** The names of the editors whose tabs show the dot. */
export const unsavedTabs = (bench) =>
  bench.page.locator('.tab.dirty').evaluateAll((tabs) => tabs.map((tab) => tab.dataset.resourceName).sort());

export const readIn = (folder, name) => fs.readFileSync(path.join(folder, name), 'utf8');

export const isCopied = (bench) => becomes(() => bench.itemText('environment'), /copied \d\d:\d\d$/);

/** Types at the top of a file, and saves it. */
export async function typeAndSave(bench, repo, name, text) {
  await bench.openFile(name);
  await bench.type(text);
  await bench.page.keyboard.press('Control+S');
  await becomes(() => readIn(repo, name).includes(text), true);
}

export const clearNotices = (bench) => bench.command('Notifications: Clear All Notifications');

export const TURN_ON = 'Run Context: Turn On Safety Copies (History and Undo)';

/** Some text that is long enough for its loss not to be minor. */
export const manyLines = (word, count = 30) =>
  Array.from({ length: count }, (_, line) => `${word} line ${line}\n`).join('');

/** Declares the folder `~/persist` as one that lasts, and gives its path. */
export function declareKept({ machine }, safetyCopies = {}) {
  const config = JSON.stringify({ persistentPaths: ['~/persist'], safetyCopies });
  const home = write(machine.outside('/home/dev'), {
    '.config/run-context/config.json': config,
    'persist/.keep': '',
  });
  return path.join(home, 'persist');
}
