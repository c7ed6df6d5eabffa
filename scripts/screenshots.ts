// Makes the pictures in media/ again, from the packaged extension on made-up machines, with views at their default sizes.
import '../test/support/setup';
import path from 'node:path';
import { write } from '../test/support/environment';
import { git } from '../test/support/git';
import { PLACES, cloneAgain, project } from '../test/support/places';
import { manyLines } from '../test/support/ui';
import { Workbench } from '../test/support/workbench';
import { drawIcon } from './lib/icon';
import { PROJECT, script } from './lib/tools';

const SETTINGS = {
  'runContext.deadlineWarning': false,
  'git.enabled': false,
  'workbench.colorTheme': 'Dark Modern',
};
const LEFT_HALF = { x: 0, y: 0, width: 620, height: 720 };
const picture = (name) => path.join(PROJECT, 'media/screenshots', `${name}.png`);

async function sideBySide(browser, pictures, file) {
  const page = await browser.newPage();
  const images = pictures.map((png) => `<img src="data:image/png;base64,${png.toString('base64')}">`);
  await page.setContent(
    `<body style="margin:0"><div style="display:inline-flex;gap:8px">${images.join('')}</div></body>`,
  );
  await page.locator('div').screenshot({ path: file });
}

function doSomeWork(repo) {
  git.run(repo, 'switch', '-qc', 'fix/retry');
  git.commit(repo, 'Retry a failed upload', { 'src/retry.js': 'export const RETRIES = 3;\n' });
  write(repo, {
    'src/index.js': "import { RETRIES } from './retry.js';\n\nexport const attempts = RETRIES + 1;\n",
    // A loss of under 20 lines is minor, and would not show in the status bar.
    'notes.md': `# Notes\n\n${manyLines('- Retry a failed upload:')}`,
  });
}

async function placeInBothThemes(bench, name, { repo, query }) {
  doSomeWork(repo);
  await bench.open(query, { settings: SETTINGS });
  await bench.openSidebar();
  await bench.pane('At Risk').getByText('3 at risk').waitFor();
  await bench.command('Notifications: Clear All Notifications');
  await bench.page.mouse.move(900, 500);
  const pictures = [];
  for (const theme of ['light', 'dark']) {
    await bench.setTheme(theme);
    pictures.push(await bench.page.screenshot({ clip: LEFT_HALF }));
  }
  await sideBySide(bench.browser, pictures, picture(name));
}

/** The run context itself: the status bar, Show Run Context and the sidebar, with two reasons, a kept folder and copies on. */
async function overview(bench, { repo, query }) {
  doSomeWork(write(repo, { 'data/.keep': '', '.git/info/exclude': '.keep' }));
  bench.machine.env.OX_EPHEMERAL = '1';
  write(bench.machine.outside('/home/dev'), { 'persist/.keep': '' });
  const copies = {
    'runContext.persistentPaths': ['~/persist', '~/widget/data'],
    'runContext.safetyCopies.to': '~/persist',
  };
  await bench.open(query, { settings: { ...SETTINGS, ...copies } });
  await bench.openSidebar();
  await bench.panel().getByText('Show Safety Copies').waitFor();
  await bench.item('environment').getByText('copied').waitFor();
  await bench.item('repository').click();
  await bench.quickPickRows().first().waitFor();
  await bench.page.mouse.move(1100, 600);
  await bench.page.screenshot({ path: picture('show') });
}

async function wipeAndUndo(bench) {
  await bench.command('View: Close All Editors');
  await bench.openFile('index.js');
  await bench.command('Terminal: Create New Terminal');
  await bench.page.locator('.xterm.focus').waitFor();
  await bench.page.keyboard.type('git reset --hard && git clean -fd\n');
  await bench
    .item('environment')
    .getByText(/ lost$/)
    .click();
  await bench.page.locator('.monaco-dialog-box').waitFor();
  await bench.page.mouse.move(900, 200);
  await bench.page.screenshot({ path: picture('undo') });
  await bench.answer('Bring back', 'Bring Back');
  await bench.pane('At Risk').getByText('3 not pushed. Copied').waitFor();
}

/** Work is copied on one machine, wiped and brought back, and offered on the next. */
async function story(bench, made) {
  doSomeWork(made.repo);
  await bench.open(made.query, { settings: SETTINGS });
  await bench.openFile('notes.md');
  await bench.openSidebar();
  await bench.panel().getByText('Turn On Safety Copies').waitFor();
  await bench.notification('Keep safety copies').waitFor();
  await bench.press('Keep safety copies', 'Turn On');
  await bench.item('environment').getByText('copied').waitFor();
  await wipeAndUndo(bench);
  await bench.replaceMachine(PLACES.sandbox());
  await bench.open(cloneAgain(bench.machine, PLACES.sandbox().folder, made).query, { settings: SETTINGS });
  await bench.openSidebar();
  await bench.command('View: Close All Editors');
  await bench.openFile('index.js');
  await bench.pane('At Risk').getByText('Nothing is at risk').waitFor();
  await bench.panel().getByText('Turn off').waitFor({ state: 'attached' });
  await bench.openHistory();
  await bench.notification('Restore your work').waitFor();
  await bench.page.screenshot({ path: picture('restore') });
  await drawIcon(bench.browser);
}

async function on(place, draw) {
  const bench = new Workbench(place);
  try {
    await draw(bench, project(bench.machine, place.folder));
  } finally {
    await bench.stop();
  }
}

const IN_A_SANDBOX = { overview, story };

script(async () => {
  const all = Object.keys({ ...IN_A_SANDBOX, ...PLACES });
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : all)
    await (IN_A_SANDBOX[name]
      ? on(PLACES.sandbox(), IN_A_SANDBOX[name])
      : on(PLACES[name](), (bench, made) => placeInBothThemes(bench, name, made)));
});
