import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { write } from '../support/environment';
import { git } from '../support/git';
import { PLACES } from '../support/places';
import { declareKept, isCopied, uiTest } from '../support/ui';
import { becomes, eventually } from '../support/wait';
import { tidy } from '../support/workbench';

const ALL_LOST = Array(3).fill('lost lost lost');
/** The environment item, the headline, and the grid by rows: its head, then workspace, home and temp. */
const EXPECTED = {
  laptop: [
    null,
    'Nothing suggests that files here are temporary.',
    'Stop Rebuild Delete',
    'kept ? ?',
    'kept ? ?',
    '? ? ?',
  ],
  codespace: [
    'Codespace',
    'Your home folder is lost when this place is rebuilt.',
    'Stop Rebuild Delete',
    'kept kept lost',
    'kept lost lost',
    'lost kept lost',
  ],
  devcontainer: [
    'Container',
    'Your home folder is lost when this place is rebuilt.',
    'Stop Rebuild Delete',
    'kept ? ?',
    '? lost lost',
    '? lost lost',
  ],
  ci: [
    'CI job · 1 at risk',
    'Files here are lost when the job ends.',
    'Job end Next job',
    ...Array(3).fill('lost lost'),
  ],
  sandbox: [
    'Sandbox · 1 at risk',
    'Files here are lost when the session ends.',
    'Session end New session Delete',
    ...ALL_LOST,
  ],
  slurm: [
    /^Slurm job · 1 at risk · \dm$/,
    'Files here may be lost when the job ends.',
    'Job end Next job',
    ...Array(3).fill('? ?'),
  ],
};

const isInSight = (element) =>
  element.getBoundingClientRect().bottom <= element.ownerDocument.defaultView.innerHeight;
const textsThatAreCut = (elements) =>
  elements
    .filter((element) => element.scrollWidth > element.clientWidth)
    .map((element) => element.textContent);

async function checkPanel(bench, headline, grid) {
  const panel = bench.panel();
  assert.equal(await panel.locator('h1').innerText(), headline);
  assert.deepEqual(
    (await panel.locator('tr').allInnerTexts()).map((row) => tidy(row.replace(/widget|Home|Temp|[✓✗]/g, ''))),
    grid,
  );
  assert.deepEqual(await panel.locator('xpath=..').evaluateAll(textsThatAreCut), []);
  assert.equal(await panel.locator('a.button').evaluate(isInSight), true);
  assert.ok((await bench.panelText()).split(' ').length <= 120);
}

async function checkSidebar(bench) {
  const lifetime = bench.pane('Capabilities').locator('.monaco-list-row[aria-label^="Lifetime"]');
  const [row, bar] = [
    await lifetime.boundingBox(),
    await bench.page.locator('.part.statusbar').boundingBox(),
  ];
  assert.ok(row.y + row.height <= bar.y);
  assert.deepEqual(
    await bench.page.locator('.sidebar .monaco-icon-label-container').evaluateAll(textsThatAreCut),
    [],
  );
}

async function offersHistory(bench) {
  await bench.clickInPanel(
    'keep a history…',
    bench.quickPickRows().getByText('This Machine', { exact: true }),
  );
  await bench.page.keyboard.press('Escape');
}

async function showsMarkupAndMistakes(bench, repo) {
  fs.rmSync(path.join(repo, 'new'));
  const config = { name: '$(bug) <b>x', ephemeral: true, link: 'javascript:alert(1)' };
  write(bench.machine.outside('/home/dev/.config/run-context'), { 'config.json': JSON.stringify(config) });
  await becomes(() => bench.itemText('environment'), '$(bug)');
  await becomes(
    () => bench.panelText(),
    /^\$\(bug\) <b>x Files here are lost.*"link" in .* must be an http or https address/,
  );
  await becomes(() => bench.panel().locator('.problem').evaluate(isInSight), true);
}

async function hasOfflinePage(bench) {
  await bench.command('Extensions: Show Installed Extensions');
  await bench.page.locator('.extension-list-item', { hasText: 'Run Context' }).locator('.name').click();
  const extensionPage = async () =>
    bench.webview((await bench.page.locator('iframe.webview').count()) - 1).locator('body');
  await becomes(
    async () => tidy(await (await extensionPage()).innerText({ timeout: 5000 })),
    /Start here.*Turn On Safety Copies/,
  );
  // The page is shown offline, where a picture or a link into the project would be broken.
  assert.equal(await (await extensionPage()).locator('img, a[href^="docs"], a[href^="media"]').count(), 0);
}

async function describesTheJob(bench, repo) {
  git.run(repo, 'switch', '-q', '--detach');
  await becomes(() => bench.itemText('repository'), /^widget · topic\* · /);
  await becomes(
    async () => (await bench.rows('Capabilities')).join(),
    /^Persistent disk: only until the job ends,Browser: no sign-in.*Lifetime: minutes.*Background jobs: no/,
  );
  await becomes(() => bench.panelText(), /It is off, because tools can use the disk until the job ends/);
}

async function fitsEachTheme(bench) {
  const [, headline, ...grid] = EXPECTED.sandbox;
  for (const theme of ['dark', 'contrast']) {
    await bench.setTheme(theme);
    await eventually(() => checkPanel(bench, headline, grid));
  }
}

async function hasRoomForMore(bench, repo) {
  write(repo, { 'data/results.csv': '' });
  bench.configure({ 'runContext.ephemeral': true, 'runContext.persistentPaths': ['~/widget/data'] });
  declareKept(bench, { to: '~/persist' });
  await isCopied(bench);
  await bench.panel().getByText('Show Safety Copies').waitFor();
  const grid = [
    'Session end New session Delete',
    'lost lost lost',
    'data kept kept kept',
    ...ALL_LOST.slice(1),
  ];
  await eventually(() =>
    checkPanel(bench, 'Files here are lost when the session ends, except in data.', grid),
  );
  // The reasons stand above the button, which is in sight.
  assert.match(
    await bench.panelText(),
    /CLAUDE_CODE_REMOTE.*runContext\.ephemeral.*Session end.*Show Safety Copies/,
  );
  assert.equal(await bench.panel().evaluate((body) => body.ownerDocument.defaultView.scrollY), 0);
  await eventually(() => checkSidebar(bench));
  const count = bench.pane('At Risk').getByText(/^2 not pushed\. Copied/);
  const [pane, box] = [await bench.pane('At Risk').boundingBox(), await count.boundingBox()];
  assert.ok(box.y + box.height <= pane.y + pane.height);
  assert.match((await bench.rows('Capabilities')).join(), /^Persistent disk: no.*,Browser: .*,Lifetime: /);
  await becomes(() => bench.tooltipText('environment'), /CLAUDE_CODE_REMOTE.*runContext\.ephemeral/);
  await bench.clickInPanel('Show Safety Copies', bench.pane('History').getByText(/^(Today|Yesterday)$/));
}

async function warnsOfDeadlines(bench, repo) {
  write(repo, Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`new${index}`, ''])));
  bench.configure({ 'runContext.ephemeral': true, 'runContext.name': 'Workspaces' });
  await becomes(() => bench.panelText(), /^Workspaces · .*Files here are lost/);
  await becomes(() => bench.itemText('environment'), /99\+ at risk · \dm$/);
  assert.ok((await bench.item('environment').boundingBox()).width < 220);
  assert.match(await bench.item('environment').getAttribute('class'), /error-kind/);
  await bench.findNotification(/This place ends in [5-9] min/);
  bench.configure({ 'runContext.deadline': Math.floor(Date.now() / 1000) + 170 });
  await bench.press(/This place ends in [1-3] min/, 'Rescue Work at Risk');
  await bench.quickPickRows().getByText('Download to My Computer').waitFor();
}

/** What else is looked at while a place's window is open, since opening one takes longer than any of these. */
const ALSO = {
  laptop: {
    'offers a history': offersHistory,
    'keeps markup in a name as text, and shows a mistake in the config at the top': showsMarkupAndMistakes,
    'has an extension page that works offline': hasOfflinePage,
  },
  ci: { 'names the branch and the limits of the job': describesTheJob },
  sandbox: {
    'fits in each theme': fitsEachTheme,
    'has room for two reasons, a marked folder and safety copies': hasRoomForMore,
  },
  slurm: { 'warns once of each deadline, with an item that stays narrow and turns red': warnsOfDeadlines },
};

describe('the sidebar at its default sizes', () => {
  for (const [name, [item, headline, ...grid]] of Object.entries(EXPECTED)) {
    const also = ALSO[name] ?? {};
    uiTest(
      [`shows all that matters on a ${name}, and cuts nothing`, ...Object.keys(also)].join('; '),
      PLACES[name],
      async (bench, { repo, query }) => {
        // In UTC a time is followed by its zone, and so needs the most room.
        bench.machine.env.TZ = 'UTC';
        write(repo, { new: '' });
        await bench.open(query);
        await bench.openSidebar();
        await becomes(() => bench.itemText('environment'), item);
        await eventually(() => checkPanel(bench, headline, grid));
        await bench.pane('At Risk').getByText('Rescue Work…').waitFor();
        await eventually(() => checkSidebar(bench));
        if (item) assert.ok((await bench.item('environment').boundingBox()).width < 220);
        for (const check of Object.values(also)) await check(bench, repo);
      },
    );
  }
});
