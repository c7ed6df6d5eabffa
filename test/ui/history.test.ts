import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { write } from '../support/environment';
import { git } from '../support/git';
import { PLACES, cloneAgain } from '../support/places';
import { steps } from '../support/rescue';
import { commandsIn, copiesIn, later, MINUTE } from '../support/safety';
import { declareKept, isCopied, readIn, uiTest, unsavedTabs } from '../support/ui';
import { becomes, eventually } from '../support/wait';

const IN_HISTORY = { title: 'History' };
const notebook = (line) =>
  JSON.stringify({
    cells: [{ cell_type: 'code', source: [line], metadata: {}, outputs: [], execution_count: null }],
    metadata: {},
    nbformat: 4,
    nbformat_minor: 2,
  });

const isInSight = (bench, title, locator) =>
  eventually(async () => {
    const [pane, box] = [await bench.pane(title).boundingBox(), await locator.boundingBox()];
    assert.ok(box && box.y + box.height <= pane.y + pane.height + 1, `${title} is cut off`);
  });

describe('the history in the editor', () => {
  uiTest(
    'undoes a wipe on a laptop in two clicks, and leaves later typing alone',
    PLACES.laptop,
    async (bench, { repo, query }) => {
      write(repo, { 'src/index.js': 'precious\n', 'notes.md': 'notes\n' });
      await bench.open(query);
      await bench.command('Run Context: Turn On Safety Copies');
      await bench.quickPickRows().getByText('Guards against slips').waitFor();
      await bench.pick(bench.machine.inside('/home/dev/.local/share/run-context/copies'));
      await isCopied(bench);

      steps(repo, 'reset -q --hard', 'clean -fdq');
      await becomes(() => bench.itemText('environment'), 'undo loss');
      await bench.openFile('README.md');
      await bench.type('typed later ');
      await bench.page.keyboard.press('Control+S');
      await becomes(() => readIn(repo, 'README.md'), /typed later/);
      await bench.reload();
      await becomes(() => bench.itemText('environment'), 'undo loss');
      assert.equal(await bench.page.locator('.notification-list-item').count(), 0);

      await bench.item('environment').click();
      await bench.answer(/Bring back .*notes\.md/, 'Bring Back');
      await isCopied(bench);
      assert.deepEqual(
        ['src/index.js', 'notes.md', 'README.md'].map((name) => readIn(repo, name)),
        ['precious\n', 'notes\n', 'typed later # Widget\n'],
      );
    },
  );

  uiTest(
    'gives back one version of a text, a picture, a notebook, a deleted file and an unsaved editor',
    PLACES.sandbox,
    async (bench, { repo, query }) => {
      const kept = declareKept(bench, { to: '~/persist' });
      const earlier = {
        'a.js': 'worked\n',
        'b.png': '\x89PNG\0one',
        'c.ipynb': notebook('worked()'),
        'gone.txt': 'gone\n',
      };
      await later(-20 * MINUTE, () => commandsIn(write(repo, earlier), {}).copy('--to', kept));
      write(repo, { 'a.js': 'broken\n', 'b.png': '\x89PNG\0two', 'c.ipynb': notebook('broken()') });
      fs.rmSync(path.join(repo, 'gone.txt'));
      await bench.open(query);
      await becomes(() => copiesIn(kept).length, 2);

      const compareOldest = async (name) => {
        await bench.command('Notifications: Clear All Notifications');
        await bench.openFile(name);
        await bench.chooseFromMenu(
          bench.page.locator('.tab.active'),
          'Show File History',
          bench.quickPickRows(),
        );
        await becomes(() => bench.quickPickRows().count(), 2);
        await bench.quickPickRows().last().click();
      };
      const restoreShown = async (name) => {
        await bench.page.locator('.tab.active', { hasText: `${name} (` }).waitFor();
        await bench.page.locator('.editor-actions').getByLabel('Restore This Version').click();
        await becomes(() => readIn(repo, name), earlier[name]);
      };
      await compareOldest('a.js');
      await bench.page.locator('.editor.original').getByText('worked').waitFor();
      await restoreShown('a.js');
      await bench.press('Brought back a.js', 'Undo');
      await becomes(() => readIn(repo, 'a.js'), 'broken\n');
      for (const name of ['b.png', 'c.ipynb']) {
        await compareOldest(name);
        await restoreShown(name);
      }

      await bench.command('Notifications: Clear All Notifications');
      await bench.showOnly('History');
      const oldest = bench.pane('History').locator('.monaco-list-row[aria-level="2"]').last();
      const gone = bench.pane('History').locator('.monaco-list-row[aria-level="3"]', { hasText: 'gone.txt' });
      await bench.clickUntil(oldest.locator('.monaco-tl-twistie'), gone);
      await bench.clickUntil(gone, bench.page.locator('.tab.active', { hasText: 'gone.txt (' }));
      await restoreShown('gone.txt');

      await bench.openFile('README.md');
      await bench.type('never saved ');
      await becomes(async () => (await commandsIn(repo, {}).history('--from', kept))[0].counts.unsaved, 1);
      await bench.command('File: Revert File');
      await becomes(async () => (await commandsIn(repo, {}).history('--from', kept))[0].counts.unsaved, 0);
      await bench.command('Run Context: Show File History');
      await bench.quickPickRows().last().click();
      await bench.page.locator('.editor.original').getByText('never saved').waitFor();
      await bench.page.locator('.editor-actions').getByLabel('Restore This Version').click();
      await becomes(async () => (await unsavedTabs(bench)).includes('README.md'), true);
    },
  );

  uiTest(
    'tells three dead sandboxes apart and compares them, with the sidebar in sight',
    PLACES.sandbox,
    async (bench, made) => {
      const kept = declareKept(bench, { to: '~/persist' });
      for (const name of ['retry', 'cache', 'login']) {
        const { repo } = cloneAgain(bench.machine, `/home/dev/${name}`, made);
        git.run(repo, 'switch', '-qc', `fix/${name}`);
        await commandsIn(write(repo, { [`${name}.js`]: `work on ${name}\n` }), {
          CLAUDE_CODE_REMOTE: 'true',
        }).copy('--to', kept);
        fs.rmSync(repo, { recursive: true });
      }
      await bench.open(made.query);
      await bench.openSidebar();
      await bench.openHistory();
      await becomes(
        async () =>
          (await bench.rows('History')).slice(0, 3).map((row) => /^Waiting: 1 file on (\S+),/.exec(row)?.[1]),
        ['fix/login', 'fix/cache', 'fix/retry'],
      );
      await bench.clickRow(
        'fix/cache',
        bench.page.locator('.view-line', { hasText: 'work on cache' }),
        IN_HISTORY,
      );
      assert.equal(git.run(made.repo, 'status', '--porcelain'), '');
      await isInSight(bench, 'Ephemeral Mode', bench.panel().locator('table'));
      await isInSight(bench, 'Capabilities', bench.pane('Capabilities').getByText('Lifetime'));

      await bench.clickRow('fix/cache', bench.pane('History').getByText('Today'), {
        ...IN_HISTORY,
        button: 'Stop Offering This Work',
      });
      await becomes(
        async () => (await bench.rows('History')).filter((row) => row.startsWith('Waiting')).length,
        2,
      );
    },
  );
});
