import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { version } from '../../package.json';
import { write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { git } from '../support/git';
import { HOSTNAME } from '../support/machine';
import { PLACES, TOKEN } from '../support/places';
import { fingerprint } from '../support/trees';
import { readIn, uiTest } from '../support/ui';
import { becomes, eventually } from '../support/wait';

const shows = (bench, text) => becomes(() => bench.itemText('repository'), text);
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

function bothFolders({ machine }) {
  write(machine.outside('/home/dev'), {
    'both.code-workspace': JSON.stringify({ folders: [{ path: 'widget' }, { path: 'gadget' }] }),
  });
  return { workspace: machine.inside('/home/dev/both.code-workspace') };
}

/** No hostname, home path or token is in a report, on the screen or in the log. */
async function checkNothingPrivateShows(bench) {
  for (const [format, start] of [
    ['Markdown', /^## Run Context/],
    ['JSON', /^{\n {2}"schemaVersion": 1/],
  ]) {
    await bench.command('Run Context: Copy Report');
    await bench.pick(format);
    await becomes(() => bench.clipboard(), start);
    assert.doesNotMatch(await bench.clipboard(), new RegExp(`${HOSTNAME}|home/dev|${TOKEN}`, 'i'));
    assert.match(await bench.clipboard(), new RegExp(`${version}.*code-server 1\\.`, 's'));
  }
  const screen = await bench.withTooltip('repository', () => bench.page.content());
  assert.doesNotMatch(screen, new RegExp(TOKEN, 'i'));
  const logs = path.join(bench.profile, 'data/logs');
  const readLog = () =>
    readIn(
      logs,
      fs.readdirSync(logs, { recursive: true }).find((file) => file.endsWith('Run Context.log')),
    );
  await becomes(readLog, /venues/);
  assert.doesNotMatch(readLog(), new RegExp(TOKEN, 'i'));
}

/** The second change is in the user's own list of ignored files, which no watcher reports. */
async function followsEditsAboveTheFolder(bench, repo) {
  await shows(bench, /^widget · main ·/);
  write(repo, { 'extra.txt': '' });
  await shows(bench, /main\*/);
  write(bench.machine.outside('/home/dev/.config/git'), { ignore: 'extra.txt\n' });
  await bench.command('Run Context: Refresh');
  await shows(bench, /main ·/);
}

describe('the status bar', () => {
  uiTest(
    'follows edits above an open sub-folder, shows a branch as it is typed, copies from the tooltip, and gives away nothing private',
    PLACES.laptop,
    async (bench, { repo, query }) => {
      const settings = { 'runContext.persistentPaths': ['home/dev/private'] };
      await bench.open({ folder: `${query.folder}/src` }, { settings });
      await followsEditsAboveTheFolder(bench, repo);
      await checkNothingPrivateShows(bench);
      for (const name of ['$(alert)', '__a__/`x`<b>y|#1&amp;](z)']) {
        git.run(repo, 'switch', '-qc', name);
        await shows(bench, `widget · ${name} · ${git.run(repo, 'rev-parse', '--short=7', 'HEAD')}`);
        await becomes(async () => (await bench.tooltipText('repository')).split('\n')[1]?.trim(), name);
        await bench.item('repository').click();
        await eventually(async () =>
          assert.ok((await bench.quickPickRows().allInnerTexts()).join().includes(name)),
        );
        await bench.pick('Branch');
        await becomes(() => bench.clipboard(), name);
      }
      await bench.clickInTooltip('repository', 'a[data-href*="commit"]');
      await becomes(() => bench.clipboard(), git.run(repo, 'rev-parse', 'HEAD'));
      bench.configure({ 'runContext.statusBar.format': 'in ${name}' });
      await shows(bench, 'in widget');
    },
  );

  uiTest(
    'writes nothing to a folder until its id is copied, and then says so',
    PLACES.laptop,
    async (bench) => {
      const folder = write(bench.machine.outside('/home/dev/notes'), { 'a.txt': 'a' });
      const before = fingerprint(folder);
      await bench.open({ folder: bench.machine.inside('/home/dev/notes') });
      await shows(bench, 'notes · no repository');
      await bench.showOnly('At Risk');
      await becomes(async () => (await bench.rows('At Risk')).at(-1), 'a.txt, untracked');
      assert.deepEqual([fingerprint(folder), fs.readdirSync(folder)], [before, ['a.txt']]);
      assert.equal(await bench.page.locator('.activitybar [aria-label*="at risk"]').count(), 0);
      git.run(folder, 'init', '-q');
      await shows(bench, 'notes · main* · no commits');
      await bench.command('Run Context: Copy Workspace ID');
      await bench.findNotification(/\.vx\/workspace-id.*git clean -x/);
    },
  );

  uiTest(
    'follows a file, an image and a staged diff to their root, names a worktree, and warns of a temporary root',
    PLACES.laptop,
    async (bench, { repo }) => {
      const other = bench.machine.outside('/home/dev/gadget');
      git.run(repo, 'worktree', 'add', '-qb', 'side', other);
      // The worktree's links must hold inside the machine.
      write(other, { '.git': 'gitdir: ../widget/.git/worktrees/gadget\n' });
      write(repo, {
        '.git/worktrees/gadget/gitdir': `${bench.machine.inside('/home/dev/gadget')}/.git\n`,
        'own.txt': '',
      });
      const commit = git.commit(other, 'picture', {
        'gadget.png': Buffer.from(PIXEL, 'base64'),
        'gadget.txt': 'one',
      });
      git.run(write(other, { 'gadget.txt': 'two' }), 'add', '.');
      await bench.open(bothFolders(bench));
      const openStaged = async () => {
        await bench.page.locator('.activitybar li:has(a[aria-label^="Source Control"])').click();
        await bench.clickUntil(
          bench.page.locator('.scm-view .monaco-list-row[aria-label^="gadget.txt"]'),
          bench.page.locator('.tab.active', { hasText: '(Index)' }),
        );
      };
      for (const open of [
        () => bench.openFile('gadget.txt'),
        () => bench.openFile('gadget.png'),
        openStaged,
      ]) {
        await bench.openFile('own.txt');
        await shows(bench, /^widget · main/);
        await open();
        await shows(bench, /^widget \(gadget\) · side/);
      }
      await bench.command('Run Context: Show Run Context');
      await bench.pick('Commit');
      await becomes(() => bench.clipboard(), commit);

      await bench.openFile('own.txt');
      bench.configure({ 'runContext.temporaryPaths': ['~/gadget'] });
      await becomes(() => bench.itemText('environment'), 'Temporary · 3 at risk');
      await bench.item('environment').click();
      await becomes(() => bench.panelText(), /Files in gadget are lost.*widget ✓ kept.*gadget ✗ lost/);
    },
  );

  uiTest('says what is missing in an empty window', PLACES.laptop, async (bench) => {
    await bench.open({ ew: true });
    await shows(bench, 'no folder');
    await becomes(() => bench.tooltipText('repository'), /No folder is open/);
    await bench.showOnly('Capabilities');
    await becomes(
      async () => (await bench.rows('Capabilities'))[0],
      'Persistent disk: yes · no sign of loss',
    );
    await bench.showOnly('At Risk');
    await becomes(() => bench.pane('At Risk').innerText(), /Can't tell what is at risk.*No folder is open/s);
  });

  uiTest(
    'starts no process in Restricted Mode, and runs git once it is trusted',
    PLACES.laptop,
    async (bench, { repo, query }) => {
      const { machine } = bench;
      // With an include, even the id would need git.
      git.run(repo, 'config', 'include.path', 'more');
      fs.mkdirSync(machine.outside('/home/dev/bin'));
      const spy = scriptedGit(`exec ${git.program} "$@"`, machine.outside('/home/dev/bin'));
      Object.assign(machine.env, {
        OX_EPHEMERAL: '1',
        PATH: `${machine.inside('/home/dev/bin')}:${machine.env.PATH}`,
      });
      await bench.open(query, {
        restricted: true,
        settings: { 'git.enabled': false, 'runContext.safetyCopies.to': '~/copies' },
      });
      git.run(write(repo, { new: '' }), 'switch', '-qc', 'next');
      await shows(bench, /^widget · next\? · /);
      await becomes(() => bench.tooltipText('repository'), /unknown \(git is not run in Restricted Mode\)/);
      await becomes(() => bench.itemText('environment'), 'Temporary · ? at risk');
      await bench.item('environment').click();
      await becomes(() => bench.panelText(), /Files here are lost.*OX_EPHEMERAL/);
      await becomes(async () => (await bench.rows('At Risk')).join(), /Trust this workspace/);
      await bench.command('Run Context: Refresh');
      for (const [command, answer] of Object.entries({
        'Copy Workspace ID': 'There is no workspace ID',
        'Rescue Work at Risk': 'Rescue needs trust',
        'Restore Work…': 'Restore needs trust',
      })) {
        await bench.command(`Run Context: ${command}`);
        await bench.findNotification(answer);
      }
      assert.deepEqual([spy.calls(), fs.existsSync(machine.outside('/home/dev/copies'))], [[], false]);

      await bench.command('Workspaces: Manage Workspace Trust');
      await bench.page
        .getByRole('button', { name: /^Trust\b/ })
        .first()
        .click();
      await shows(bench, /^widget · next\* · /);
      await becomes(() => bench.itemText('environment'), /1 at risk$/);
    },
  );
});
