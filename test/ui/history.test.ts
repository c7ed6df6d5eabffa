import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { write } from '../support/environment';
import { git } from '../support/git';
import { PLACES, cloneAgain } from '../support/places';
import { steps } from '../support/rescue';
import { commandsIn, copiesIn, later, MINUTE } from '../support/safety';
import {
  clearNotices,
  declareKept,
  isCopied,
  manyLines,
  readIn,
  TURN_ON,
  typeAndSave,
  uiTest,
  unsavedTabs,
} from '../support/ui';
import { becomes, eventually } from '../support/wait';

const IN_HISTORY = { title: 'History' };
const notebook = (line) =>
  JSON.stringify({
    cells: [{ cell_type: 'code', source: [line], metadata: {}, outputs: [], execution_count: null }],
    metadata: {},
    nbformat: 4,
    nbformat_minor: 2,
  });

const rowsLike = async (bench, pattern) => (await bench.rows('History')).filter((row) => pattern.test(row));

const isInSight = (bench, title, locator) =>
  eventually(async () => {
    const [pane, box] = [await bench.pane(title).boundingBox(), await locator.boundingBox()];
    assert.ok(box && box.y + box.height <= pane.y + pane.height + 1, `${title} is cut off`);
  });

describe('the history in the editor', () => {
  uiTest(
    'is quiet through ordinary work on a laptop, and shows, undoes and dismisses real losses',
    PLACES.laptop,
    async (bench, { repo, query }) => {
      await bench.open(query);
      await bench.quickOpen('>history', TURN_ON);
      await bench.quickPickRows().getByText('History and undo on this machine').waitFor();
      await bench.pick('This Machine');
      await becomes(() => bench.itemText('environment'), 'Copies on');
      await bench.watchForAlarms();
      for (const typo of ['@', '%', '~']) {
        await typeAndSave(bench, repo, 'README.md', typo);
        await isCopied(bench);
        await bench.page.keyboard.press('Backspace');
        await bench.page.keyboard.press('Control+S');
        await becomes(() => bench.itemText('environment'), 'Copies on');
      }
      write(repo, { 'src/index.js': manyLines('first') });
      await isCopied(bench);
      steps(repo, 'stash -q', 'stash pop -q', 'commit -qam first', 'mv src lib', 'commit -qm move');
      steps(repo, 'commit -q --amend -m moved', 'push -q', 'switch -qc topic');
      await becomes(() => bench.itemText('environment'), 'Copies on');

      write(repo, { 'gen/a.js': manyLines('a', 300), 'gen/b.js': manyLines('b', 300) });
      write(repo, { 'lib/index.js': manyLines('precious'), 'notes.md': 'notes\n', 'todo.md': 'todo\n' });
      await bench.showOnly('History');
      await bench
        .pane('History')
        .getByText(/todo\.md|and \d more/)
        .first()
        .waitFor();
      assert.deepEqual(await bench.alarms(), []);
      fs.rmSync(path.join(repo, 'gen'), { recursive: true });
      await becomes(() => bench.itemText('environment'), '2 files lost');
      // Losses within ten seconds are one, unless a commit comes between them.
      git.run(repo, 'commit', '-qm', 'Plan the work', '--allow-empty');
      await becomes(async () => (await rowsLike(bench, /^Commit “Plan the work”/)).length, 1);
      steps(repo, 'reset -q --hard', 'clean -fdq');
      await becomes(() => bench.itemText('environment'), '3 files lost');
      await typeAndSave(bench, repo, 'README.md', 'typed later ');
      await bench.reload();
      await becomes(() => bench.itemText('environment'), '3 files lost');
      await bench.openHistory();
      await becomes(
        async () => (await bench.rows('History')).slice(0, 3).join('\n'),
        /^Lost .*3 files.*\nLost gen\/a.js and gen\/b.js.*600 lines.*\n\d small loss/,
      );
      assert.equal(await bench.page.locator('.notification-list-item').count(), 0);

      await bench.openFile('lib/index.js');
      await bench.type('unsaved typing ');
      await bench.item('environment').click();
      await bench.answer(/Bring back .*notes\.md.*Also in History: gen\/a\.js/, 'Bring Back');
      await becomes(() => bench.itemText('environment'), '2 files lost');
      assert.deepEqual(
        ['lib/index.js', 'notes.md', 'README.md'].map((name) => readIn(repo, name)),
        [manyLines('precious'), 'notes\n', 'typed later # Widget\n'],
      );
      await becomes(() => unsavedTabs(bench), ['Untitled-1']);
      await typeAndSave(bench, repo, 'lib/index.js', 'saves again ');
      assert.equal(readIn(repo, 'lib/index.js'), `saves again ${manyLines('precious')}`);
      await bench.item('environment').click();
      await bench.answer('Bring back gen/a.js', 'Dismiss');
      await isCopied(bench);
      await clearNotices(bench);
      await bench.clickRow('Lost gen/a.js', bench.page.locator('.monaco-dialog-box'), {
        ...IN_HISTORY,
        button: 'Undo',
      });
      await bench.answer('Bring back gen/a.js', 'Bring Back');
      await becomes(() => readIn(repo, 'gen/b.js'), manyLines('b', 300));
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

      const contentOf = {
        'a.js': bench.page.locator('.view-line', { hasText: 'broken' }),
        'b.png': bench.webview().locator('body.image'),
        'c.ipynb': bench.page.locator('.notebookOverlay .view-line', { hasText: 'broken' }),
      };
      const showHistory = async (name, versions) => {
        await bench.openFile(name);
        // A picture or a notebook takes the focus when it has loaded, which would close the menu.
        await contentOf[name].waitFor();
        await bench.chooseFromMenu(
          bench.page.locator('.tab.active'),
          'Show File History',
          bench.quickPickRows(),
        );
        await becomes(() => bench.quickPickRows().count(), versions);
      };
      const previewOldest = async (name) => {
        await bench.pressUntil('ArrowDown', bench.quickPickRows().last().and(bench.page.locator('.focused')));
        await bench.page.locator('.tab.active', { hasText: `${name} (` }).waitFor();
      };
      const restoreShown = async (name) => {
        await bench.page.locator('.tab.active', { hasText: `${name} (` }).waitFor();
        await bench.page.locator('.editor-actions').getByText('Restore This Version').click();
        await becomes(() => readIn(repo, name), earlier[name]);
      };
      await bench.openFile('a.js');
      await bench.type('typing ');
      await becomes(async () => (await commandsIn(repo, {}).history('--from', kept))[0].counts.unsaved, 1);
      await showHistory('a.js', 3);
      await previewOldest('a.js');
      await bench.page.locator('.editor.original').getByText('worked').waitFor();
      // A preview leaves the keys to the list.
      await bench.page.keyboard.press('Enter');
      await bench.input().waitFor({ state: 'hidden' });
      await restoreShown('a.js');
      await bench.findNotification('What you had not saved in a.js is now in an untitled editor');
      await becomes(() => unsavedTabs(bench), ['Untitled-1']);
      await bench.page.locator('.tab', { hasText: 'typing broken' }).waitFor();
      await bench.page.keyboard.press('Escape');
      for (const name of ['b.png', 'c.ipynb']) {
        await showHistory(name, 2);
        await previewOldest(name);
        await bench.quickPickRows().last().click();
        await restoreShown(name);
      }
      await bench.press('Brought back a.js', 'Undo');
      await becomes(() => readIn(repo, 'a.js'), 'broken\n');
      assert.equal(readIn(repo, 'c.ipynb'), earlier['c.ipynb']);
      await clearNotices(bench);
      await typeAndSave(bench, repo, 'a.js', 'saves again ');

      await bench.command('Notifications: Clear All Notifications');
      await bench.showOnly('History');
      const oldest = bench
        .pane('History')
        .locator('.monaco-list-row[aria-label^="a.js, b.png, c.ipynb and 1"]')
        .last();
      const gone = bench.pane('History').locator('.monaco-list-row[aria-level="3"]', { hasText: 'gone.txt' });
      await bench.clickUntil(oldest.locator('.monaco-tl-twistie'), gone);
      await bench.clickUntil(gone, bench.page.locator('.tab.active', { hasText: 'gone.txt (' }));
      await restoreShown('gone.txt');

      await bench.openFile('README.md');
      await bench.type('never saved ');
      const unsavedInCopy = async () =>
        (await commandsIn(repo, {}).history('--from', kept))[0].counts.unsaved;
      await becomes(unsavedInCopy, 2);
      await bench.command('File: Revert File');
      await becomes(unsavedInCopy, 1);
      await bench.command('Run Context: Show File History');
      await bench.quickPickRows().last().click();
      await bench.page.locator('.editor.original').getByText('never saved').waitFor();
      await bench.page.locator('.editor-actions').getByText('Restore This Version').click();
      await becomes(async () => (await unsavedTabs(bench)).includes('README.md'), true);
    },
  );

  uiTest(
    'tells dead sandboxes apart, learns of another on focus, and says where its work goes',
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
      await bench.page.locator('.editor.modified').getByText('work on cache').waitFor();
      assert.equal(git.run(made.repo, 'status', '--porcelain'), '');
      await isInSight(bench, 'Ephemeral Mode', bench.panel().locator('table'));
      await isInSight(bench, 'Capabilities', bench.pane('Capabilities').getByText('Lifetime'));

      await clearNotices(bench);
      await bench.clickRow('fix/cache', bench.pane('History').getByText('Today'), {
        ...IN_HISTORY,
        button: 'Dismiss',
      });
      await becomes(
        async () => (await bench.rows('History')).filter((row) => row.startsWith('Waiting')).length,
        2,
      );

      // A fourth machine wipes some work and edits on, and then a teammate pushes.
      const other = cloneAgain(bench.machine, '/home/dev/other', made).repo;
      const copy = () => commandsIn(other, { CLAUDE_CODE_REMOTE: 'true' }).copy('--to', kept);
      write(other, { 'wiped.md': manyLines('wiped'), 'wiped.js': manyLines('gone') });
      await copy();
      steps(other, 'clean -fdq');
      await copy();
      write(other, { 'README.md': 'edited afterwards\n' });
      await copy();
      fs.rmSync(other, { recursive: true });
      git.commit(made.repo, 'By a teammate', { 'theirs.txt': 'theirs\n' });
      steps(made.repo, 'push -q');
      await bench.leaveAndReturn();
      await bench.press(/branch rescued\/main, because main has newer commits.*also lost 2 files/, 'Restore');
      const result = await bench.findNotification(
        /Restored 1 file on rescued\/main.*main is unchanged: merge it/,
      );
      assert.doesNotMatch(await result.innerText(), /Deleted|Show Details/);
      await result.getByRole('button', { name: 'Merge main' }).click();
      await becomes(() => bench.itemText('repository'), /^widget · main\* /);
      await becomes(
        () => ['theirs.txt', 'README.md'].map((name) => readIn(made.repo, name)),
        ['theirs\n', 'edited afterwards\n'],
      );
      await clearNotices(bench);
      await bench.clickRow('Lost wiped', bench.notification('Brought back'), {
        ...IN_HISTORY,
        button: 'Undo',
      });
      assert.equal(readIn(made.repo, 'wiped.md'), manyLines('wiped'));

      fs.renameSync(kept, `${kept}-unplugged`);
      await bench.leaveAndReturn();
      await becomes(async () => (await rowsLike(bench, /^Copies can’t be read: .*persist/)).length, 1);
    },
  );
});
