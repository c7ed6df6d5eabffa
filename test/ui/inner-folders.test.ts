import assert from 'node:assert/strict';
import path from 'node:path';
import { write } from '../support/environment';
import { PLACES } from '../support/places';
import { clearNotices, declareKept, showsCount, uiTest } from '../support/ui';
import { becomes, eventually } from '../support/wait';

async function markData(bench, fate) {
  await bench.clickInPanel('Mark a folder', bench.quickPickRows());
  await bench.pick('Another Folder…');
  await bench.enterPath('/home/dev/widget/data/');
  await bench.pick(fate);
}

async function markProject(bench, { folder }, fate) {
  await bench.clickInPanel('Mark a folder', bench.quickPickRows());
  await bench.pick(folder);
  await bench.pick(fate);
}

async function save(bench, name) {
  await bench.openFile(name);
  await bench.type('saved ');
  await bench.page.keyboard.press('Control+S');
  await bench.page.locator('.tab.dirty').waitFor({ state: 'hidden' });
}

/** Saves a file in `data` and one outside it. Exactly one of them is lost, and every view must say which. */
async function viewsAgree(bench, { panel, lostRow, notice }) {
  await becomes(() => bench.panelText(), panel);
  await save(bench, 'results.csv');
  await save(bench, 'README.md');
  await showsCount(bench, 2);
  await becomes(() => bench.pane('At Risk').innerText(), /2 at risk: 1 of them lost when/);
  await bench.page.locator('.activitybar a[aria-label*="2 at risk"]').waitFor();
  await becomes(() => bench.tooltipText('environment'), /\n2\sat\srisk/);
  await bench.showOnly('At Risk');
  const marked = async () => (await bench.rows('At Risk')).filter((row) => row.includes('temporary')).join();
  await becomes(marked, lostRow);
  await bench.findNotification(notice);
  await becomes(() => bench.notification(/Files saved in|Keep safety copies/).count(), 1);
}

const DATA_IS_LOST = {
  panel: /Files in data are lost when this place stops\..*widget ✓ kept.*data ✗ lost ✗ lost ✗ lost/,
  lostRow: /^data\/(deep\/)?results\.csv[^/]*temporary$/,
  notice: /Files in data are lost when this place stops\. Keep safety copies/,
};

describe('a folder inside the project', () => {
  uiTest(
    'can be marked as temporary, and a mark that cannot be written says so',
    PLACES.laptop,
    async (bench, { repo, query }) => {
      write(repo, { 'data/deep/results.csv': '' });
      await bench.open(query);
      await bench.openSidebar();
      await markData(bench, 'It is temporary');
      await becomes(async () => (await bench.rows('Capabilities'))[0], 'Persistent disk: not every folder');
      await viewsAgree(bench, DATA_IS_LOST);

      await bench.command('Run Context: Mark a Folder as Kept or Temporary');
      await bench.pick(`${query.folder}/data`);
      await bench.pick('Take my mark off');
      await bench.showOnly('Ephemeral Mode');
      await becomes(() => bench.panelText(), /Nothing suggests that files here are temporary/);
      assert.deepEqual(bench.settingsOf('Machine')['runContext.temporaryPaths'], []);

      write(path.join(bench.profile, 'data/Machine'), { 'settings.json': '{ "broken": ' });
      await markProject(bench, query, 'It is temporary');
      await bench.findNotification(/Writing runContext.temporaryPaths failed/);
    },
  );

  uiTest(
    'can be marked as kept, while the rest gets one notice, a link to the setting and a mark of its own',
    PLACES.sandbox,
    async (bench, { repo, query }) => {
      // Where safety copies can be offered, their offer stands in for the notice of a save.
      declareKept(bench, { allow: [] });
      write(repo, { 'data/deep/results.csv': '' });
      await bench.open(query);
      await bench.openSidebar();
      const setting = 'runContext.persistentPaths';
      // A redraw closes the section again.
      await eventually(async () => {
        await bench.clickInPanel('What to do', bench.panel().getByText(setting));
        await bench.clickInPanel(setting, bench.page.locator(`.settings-editor [data-key="${setting}"]`));
      }, 90_000);
      await bench.command('View: Close All Editors');

      await markData(bench, 'It is kept');
      await viewsAgree(bench, {
        panel:
          /Files here are lost when the session ends, except in data\..*widget ✗ lost.*data ✓ kept ✓ kept/,
        lostRow: /^README\.md[^/]*temporary$/,
        notice: /Files saved in \S+\/widget are lost when the session ends, except in data/,
      });

      await clearNotices(bench);
      await save(bench, 'file.txt');
      await becomes(() => bench.itemText('environment'), 'Sandbox · 3 at risk');
      await eventually(async () => assert.equal(await bench.notification('Files saved in').count(), 0));

      await bench.showOnly('Ephemeral Mode');
      await markProject(bench, query, 'It is kept');
      await becomes(() => bench.panelText(), /widget ✓ kept ✓ kept ✓ kept/);
      const written = ['Machine', 'User'].map((scope) => bench.settingsOf(scope)[setting]);
      assert.deepEqual(written, [[`${query.folder}/data`, query.folder], undefined]);
    },
  );

  uiTest(
    'can be a mount in memory',
    () => PLACES.laptop(),
    async (bench, { query }) => {
      const data = `${query.folder}/data`;
      bench.setUp = [`mkdir ${data}`, `mount -t tmpfs none ${data}`, `touch ${data}/results.csv`];
      await bench.open(query);
      await bench.openSidebar();
      await viewsAgree(bench, DATA_IS_LOST);
    },
  );
});
