import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { scratch, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { posixOnly } from '../support/gates';
import { commit, equalsGit, git, run, useFollowing } from '../support/following';
import { testFor } from '../support/layout-check';
import { LAYOUTS, buildLayout } from '../support/layouts';
import { trackerInputs } from '../support/tracking';
import { becomes } from '../support/wait';

describe('the tracker, against git', () => {
  const track = useFollowing();

  for (const name of ['worktree', 'subfolder', 'reftable_worktree', 'refs_stored_elsewhere', 'submodule']) {
    testFor(LAYOUTS[name][1] ?? {}, git)(
      `follows a commit, a switch and a staged file in the layout ${name}`,
      async () => {
        const { folder } = buildLayout(git, name, scratch());
        const tracker = await track(folder);
        write(folder, { 'new.txt': 'new' });
        for (const line of ['add new.txt', 'commit -qm new', 'switch -qc next/one', 'switch -q --detach']) {
          await run(folder, ...line.split(' '));
          await equalsGit(tracker);
        }
      },
    );
  }

  it('names a linked worktree, and shows a new place at once', async () => {
    const tracker = await track(buildLayout(git, 'worktree', scratch()).folder);
    await tracker.current();
    assert.deepEqual([tracker.workTree, tracker.linkedWorktree], [tracker.root, path.basename(tracker.root)]);
    tracker.given.place = trackerInputs(tracker.root, { settings: { ephemeral: true } }).place;
    tracker.placeChanged(true);
    tracker.filesChanged();
    assert.deepEqual([tracker.snapshot.reason, tracker.isChecking], ['user-config', true]);
  });

  it('gives a folder that is off screen its new place in a turn of its own', async () => {
    const tracker = await track(git.create());
    await tracker.current();
    tracker.given.place = trackerInputs(tracker.root, { settings: { ephemeral: true } }).place;
    tracker.placeChanged(false);
    assert.equal(tracker.snapshot.reason, '');
    assert.equal((await tracker.current()).reason, 'user-config');
  });

  it('notices git init, the first commit and a new remote', async () => {
    const tracker = await track(scratch());
    await run(tracker.root, 'init', '-q');
    await becomes(() => tracker.snapshot.git.head, 'unborn');
    await commit(tracker.root);
    await equalsGit(tracker);
    await run(tracker.root, 'remote', 'add', 'origin', 'git@github.com:o/r');
    await becomes(() => tracker.snapshot.workspace.id, '71379b8785207db3');
  });

  it('notices a change in an included config file', async () => {
    const { folder } = buildLayout(git, 'config_include_path', scratch());
    const tracker = await track(folder);
    write(folder, { '.git/remotes.inc': '[remote "origin"]\nurl = git@github.com:o/r\n' });
    await becomes(() => tracker.snapshot.workspace.name, 'r');
  });

  posixOnly('needs a shell script in place of git')(
    'runs one status for a burst of edits, and takes no lock',
    async () => {
      const { folder, calls } = scriptedGit(`[ "$GIT_OPTIONAL_LOCKS" = 0 ] && exec ${git.program} "$@"`);
      const tracker = await track(git.create(), { git: { env: { PATH: folder } } });
      await tracker.current();
      const before = calls().length;
      write(tracker.root, { 'file.txt': 'edited' });
      for (let count = 0; count < 100; count++) tracker.filesChanged();
      assert.equal((await tracker.current()).git.dirty, true);
      await tracker.current();
      assert.equal(calls().length - before, 1);
    },
  );

  posixOnly('needs a shell script in place of git')(
    'does not look clean while a slow status rests',
    async () => {
      const tracker = await track(git.create(), { git: { env: { PATH: scriptedGit('sleep 1').folder } } });
      // Only a second slow status earns the long rest.
      await tracker.current();
      tracker.filesChanged();
      assert.equal((await tracker.current()).git.dirty, false);
      tracker.filesChanged();
      assert.equal(tracker.snapshot.git.dirty, null);
    },
  );

  posixOnly('needs a shell script in place of git')(
    'drops a status that began before HEAD moved',
    async () => {
      const repo = git.create();
      const firstIsDirty =
        'if mkdir ../first; then while [ ! -e ../go ]; do sleep 0.01; done; echo " M stale"; fi';
      const { folder, calls } = scriptedGit(firstIsDirty.replaceAll('../', `${repo}-`));
      const tracker = await track(repo, { git: { env: { PATH: folder } } });
      await becomes(() => calls().length, 1);
      await run(repo, 'switch', '-qc', 'moved');
      await becomes(() => tracker.snapshot.git.branch, 'moved');
      fs.writeFileSync(`${repo}-go`, '');
      assert.equal((await tracker.current()).git.dirty, false);
      assert.ok(tracker.history.every(({ git: { dirty } }) => dirty !== true));
    },
  );
});
