import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { write } from '../support/environment';
import { git } from '../support/git';
import { PLACES, cloneAgain } from '../support/places';
import { rescueOf, restore, stateOf, unpack } from '../support/rescue';
import { clearNotices, download, readIn, showsCount, uiTest, unsavedTabs } from '../support/ui';
import { becomes } from '../support/wait';

const RESCUE = 'Run Context: Rescue Work at Risk';
const CELL = { cell_type: 'code', metadata: {}, source: 'print(1)', outputs: [], execution_count: null };
const NOTEBOOK = JSON.stringify({ nbformat: 4, nbformat_minor: 4, metadata: {}, cells: [CELL] });
const confirmPicks = (bench) =>
  bench.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();

async function saveAs(bench, file) {
  await bench.command(RESCUE);
  await bench.pick('Save to a File…');
  await bench.enterPath(file);
}

async function asksAboutATemporaryFolder(bench, repo) {
  write(repo, { '.env': 'KEY=1\n' });
  bench.configure({ 'runContext.ephemeral': true });
  await showsCount(bench, 1);
  await bench.command(RESCUE);
  await bench.quickPickRows().getByText('.env').waitFor();
  await bench.page.keyboard.press('ArrowDown');
  await bench.page.keyboard.press('Enter');
  await bench.pick('Save to a File…');
  await bench.enterPath('/home/dev/out/r.tar.gz');
  await bench.pressInFileDialog('OK', { asking: 'create it?' });
  await bench.page
    .locator('.monaco-dialog-box')
    .getByRole('button', { name: 'Download to My Computer' })
    .waitFor();
  await bench.answer('is itself temporary', 'Save Anyway');
  await bench.press(/Saved as.*Left behind: \.env/, 'Show Warnings');
  await bench.page.locator('.view-line', { hasText: '.env is ignored' }).waitFor();
  assert.deepEqual(
    [fs.readdirSync(bench.machine.outside('/home/dev/out')), await unsavedTabs(bench)],
    [['r.tar.gz'], []],
  );
  await showsCount(bench, 1);
}

describe('a rescue in the editor', () => {
  uiTest(
    'downloads with the pop-up blocker on, and comes back in a fresh clone with each kind of unsaved editor',
    PLACES.sandbox,
    async (bench, made) => {
      const { repo, remote, query } = made;
      git.commit(repo, 'unpushed', { 'file.txt': 'unpushed\n', 'a.ipynb': NOTEBOOK });
      write(repo, { '.env': 'KEY=1\n', 'new.txt': 'new\n' });
      await bench.open(query, { blockPopUps: true, settings: { 'workbench.editor.enablePreview': false } });
      await bench.command('File: New Untitled Text File');
      await bench.type('an idea');
      await bench.openFile('a.ipynb');
      await bench.page.locator('.notebookOverlay .view-line', { hasText: 'print' }).click();
      await bench.page.keyboard.insertText('#typed');
      await bench.openFile('file.txt');
      await bench.type('unsaved ');
      // The editor keeps unsaved text a moment after it is typed. After a reload, it loads only the editor in front.
      const stored = () => fs.readdirSync(path.join(bench.profile, 'data'), { recursive: true });
      await becomes(() => stored().filter((name) => /Backups\/[^/]+\/[^/]+\/[^/.]+$/.test(name)).length, 3);
      await bench.reload();
      await showsCount(bench, 5);
      await bench.command(RESCUE);
      await bench.pick('.env');
      await confirmPicks(bench);
      await bench.pick('Download to My Computer');
      // A browser allows a pop-up only for a few seconds after a click, and a slow rescue outlasts them.
      const session = await bench.context.newCDPSession(bench.page);
      await becomes(
        async () =>
          (await session.send('Runtime.evaluate', { expression: 'navigator.userActivation.isActive' })).result
            .value,
        false,
      );
      const file = await download(bench);
      assert.match(path.basename(file), /^widget-rescue-\d{8}-\d{6}\.tar\.gz$/);
      assert.deepEqual(stateOf(await restore(file, remote)), stateOf(repo));
      assert.equal(readIn(repo, 'file.txt'), 'unpushed\n');
      const { read } = unpack(file);
      const { warnings, unsaved } = JSON.parse(read('manifest.json'));
      const [idea, edit, notebook] = unsaved.map(({ entry }) => read(entry)).sort();
      assert.deepEqual([warnings, idea, edit], [[], 'an idea', 'unsaved unpushed\n']);
      assert.match(JSON.parse(notebook).cells[0].source, /#typed/);

      const fresh = cloneAgain(bench.machine, '/home/dev/fresh', made);
      await bench.open(fresh.query);
      await bench.command('Run Context: Restore Work…');
      await bench.pick('Upload a Rescue File…');
      await bench.webview().locator('input[type=file]').setInputFiles(file);
      await bench.answer('Restore 1 commit, 2 files and 3 unsaved editors on main?', 'Restore');
      await becomes(() => unsavedTabs(bench), ['Untitled-1', 'a.ipynb', 'file.txt']);
      for (const [name, line, text] of [
        ['file.txt', '.view-line:visible', 'unsaved unpushed'],
        ['a.ipynb', '.notebookOverlay .view-line:visible', '#typed'],
      ])
        await bench.clickUntil(
          bench.page.locator(`.tab[data-resource-name="${name}"]`),
          bench.page.locator(line, { hasText: text }),
        );
      assert.deepEqual(stateOf(fresh.repo), stateOf(repo));
    },
  );

  uiTest(
    'says when there is no work, when a folder may not last and what stayed behind, and is written whole through "Show Local"',
    PLACES.laptop,
    async (bench, { repo, query }) => {
      await bench.open(query);
      await bench.command(RESCUE);
      await bench.findNotification(/Nothing is at risk.*nothing to rescue/);
      await clearNotices(bench);

      write(repo, { 'new.txt': 'new\n' });
      await saveAs(bench, '/tmp/r.tar.gz');
      await bench.answer('may itself be temporary', 'Download to My Computer');
      assert.equal(unpack(await download(bench)).read('repositories/1/files/new.txt'), 'new\n');

      await clearNotices(bench);
      // A headless browser has no file dialog, so the picker hands out a real file of the browser's own disk.
      await bench.page.evaluate(`window.showSaveFilePicker = async () =>
      (window.picked = await (await navigator.storage.getDirectory()).getFileHandle('r.tar.gz', { create: true }))`);
      await bench.command(RESCUE);
      await bench.pick('Save to a File…');
      await bench.pressInFileDialog('Show Local');
      await bench.findNotification('Saved as');
      const bytes = await bench.page.evaluate(
        'picked.getFile().then(async (file) => [...new Uint8Array(await file.arrayBuffer())])',
      );
      const file = path.join(write(bench.machine.base, { 'r.tar.gz': Buffer.from(bytes) }), 'r.tar.gz');
      assert.equal(unpack(file).read('repositories/1/files/new.txt'), 'new\n');

      await clearNotices(bench);
      await asksAboutATemporaryFolder(bench, repo);
    },
  );

  uiTest(
    'is restored beside a checkout that has work of its own, and opened there',
    PLACES.laptop,
    async (bench, made) => {
      const unsaved = [{ name: path.join(made.repo, 'README.md'), text: 'typed before' }];
      await rescueOf(write(made.repo, { 'file.txt': 'rescued' }), {
        output: bench.machine.outside('/home/dev/r.tar.gz'),
        unsaved,
      });
      await bench.open(made.query);
      write(made.repo, { 'file.txt': 'my own' });
      await bench.command('Run Context: Restore Work…');
      await bench.pick('Open a Rescue File…');
      await bench.enterPath('/home/dev/r.tar.gz');
      await bench.answer('Restore 1 file', 'Restore');
      await bench.answer('Restore beside this folder?', 'Restore Beside');
      const opened = bench.context.waitForEvent('page');
      await bench.press('widget-restored', 'Open Folder');
      bench.page = await opened;
      await becomes(() => unsavedTabs(bench), ['README.md']);
      assert.deepEqual(
        [made.repo, `${made.repo}-restored`].map((folder) => readIn(folder, 'file.txt')),
        ['my own', 'rescued'],
      );
    },
  );
});
