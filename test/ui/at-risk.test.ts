import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { write } from '../support/environment';
import { git } from '../support/git';
import { PLACES } from '../support/places';
import { showsCount, uiTest } from '../support/ui';
import { becomes, eventually } from '../support/wait';

const NOTEBOOK = JSON.stringify({ nbformat: 4, nbformat_minor: 4, metadata: {}, cells: [] });

async function countsACommitUntilPushed(bench, repo) {
  await bench.pane('At Risk').getByText('Nothing is at risk').waitFor();
  git.commit(repo, 'local work');
  await showsCount(bench, 1);
  assert.match(await bench.item('environment').getAttribute('class'), /warning-kind/);
  await bench.page.locator('.activitybar a[aria-label*="1 at risk"]').waitFor();
  await bench.pane('At Risk').getByText('1 at risk: lost when the session ends.').waitFor();
  await bench.clickRow('local work', bench.page.locator('.view-line', { hasText: '+local work' }));
  // The key is bound under both context keys.
  await bench.page.keyboard.press('F9');
  await becomes(() => bench.clipboard(), /"reason": "CLAUDE_CODE_REMOTE"/);
  git.run(repo, 'push', '-q');
  await showsCount(bench, 0);
}

async function pagesALongList(bench, repo) {
  const names = Array.from({ length: 5000 }, (_, index) => `many/${String(index).padStart(4, '0')}`);
  write(repo, Object.fromEntries(names.map((name) => [name, ''])));
  await bench.pane('At Risk').getByText('5000 at risk').waitFor();
  await eventually(async () => {
    const closed = bench.pane('At Risk').locator('[aria-label="1 to 500"][aria-expanded="false"]');
    if (await closed.count()) await closed.click({ timeout: 2000 });
    assert.match((await bench.rows('At Risk')).join(), /1 to 500,many\/0000, untracked/);
  });
  fs.rmSync(path.join(repo, 'many'), { recursive: true });
  await showsCount(bench, 0);
}

async function settlesACountWithTheRemote(bench, repo) {
  const remote = bench.machine.outside('/home/dev/remote.git');
  git.run(repo, 'config', 'remote.origin.fetch', '+refs/heads/main:refs/remotes/origin/main');
  git.run(repo, 'switch', '-qc', 'topic');
  git.commit(repo, 'pushed unseen');
  git.run(repo, 'clone', '-q', '--bare', repo, remote);
  git.run(repo, 'remote', 'set-url', 'origin', '../remote.git');
  write(repo, { '.git/info/exclude': 'runs/\n', 'runs/last.pt': Buffer.alloc(2e6) });
  await becomes(
    async () => (await bench.rows('At Risk')).join(),
    /Can't tell if pushed, 1.*Ignored files, 1,runs\/, 2 MB/,
  );
  await bench.clickRow(
    'Check with Remotes',
    bench.pane('At Risk').getByText('Your git work is pushed. 2 MB of ignored files would be lost.'),
  );
}

async function opensEachKindOfRow(bench, repo) {
  git.commit(repo, 'files', { 'a.png': '\0one', 'a.ipynb': NOTEBOOK, 'staged.txt': 'old' });
  git.run(write(repo, { 'staged.txt': 'only-in-the-index' }), 'add', 'staged.txt');
  write(repo, {
    'a.png': '\0two',
    'a.ipynb': `${NOTEBOOK}\n`,
    'staged.txt': 'old',
    'README.md': 'edited',
  });
  fs.symlinkSync('src', path.join(repo, 'link'));
  const find = (selector, hasText?) => bench.page.locator(selector, { hasText });
  await bench.clickRow('README.md', find('.monaco-diff-editor .view-line', 'edited'));
  await bench.clickRow('staged.txt', find('.monaco-diff-editor .view-line', 'only-in-the-index'));
  await bench.clickRow('a.ipynb', find('.notebook-editor:visible'));
  await bench.clickRow('a.png', find('.tab.active[data-resource-name="a.png"]'));
  await becomes(() => find('.monaco-diff-editor:visible').count(), 0);
  await bench.clickRow('link', find('.explorer-viewlet .monaco-list-row.selected', 'link'));
}

describe('At Risk', () => {
  uiTest(
    'counts a commit until it is pushed, pages a very long list, settles a count with the remote, and opens each kind of row',
    PLACES.sandbox,
    async (bench, { repo, query }) => {
      const binding = {
        key: 'f9',
        command: 'runContext.copyReport',
        args: 'json',
        when: 'runContext.isEphemeral && runContext.hasWorkAtRisk',
      };
      write(bench.profile, { 'data/User/keybindings.json': JSON.stringify([binding]) });
      await bench.open(query, { settings: { 'runContext.persistentPaths': ['~/remote.git'] } });
      await bench.showOnly('At Risk');
      await countsACommitUntilPushed(bench, repo);
      await pagesALongList(bench, repo);
      await settlesACountWithTheRemote(bench, repo);
      await opensEachKindOfRow(bench, repo);
    },
  );
});
