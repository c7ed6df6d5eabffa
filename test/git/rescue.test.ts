import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

import * as core from '../../src/core';
import { scratch, write } from '../support/environment';
import { isWindows, linuxOnly, posixOnly, unlessOldGit, withGit } from '../support/gates';
import { git, newGit } from '../support/git';
import { buildLayout } from '../support/layouts';
import { rescueOf, restoreBothWays, restoreByScript, stateOf, unpack } from '../support/rescue';
import { fingerprint } from '../support/trees';

async function roundTrip(repo, remote) {
  const [expected, bytes] = [stateOf(repo), fingerprint(repo)];
  const result = await rescueOf(repo);
  assert.deepEqual(fingerprint(repo), bytes);
  const restored = await restoreBothWays(result.output, remote);
  assert.deepEqual(stateOf(restored), expected);
  return { ...result, restored };
}

const layout = (name, tool = git) => buildLayout(tool, name, scratch()).folder;

describe('rescue', () => {
  it('works mid-merge, and the merge can be finished', async () => {
    const { restored } = await roundTrip(layout('merge_conflict'));
    git.commit(restored, 'resolved');
    assert.ok(git.run(restored, 'rev-parse', 'HEAD^2'));
  });

  it('keeps what a rebase stashed by itself, and says that the rebase will not resume', async () => {
    const repo = layout('rebase_merge');
    git.run(repo, 'rebase', '--abort');
    git.attempt(write(repo, { 'src/deep/a.txt': 'set aside' }), 'rebase', '--autostash', 'main');
    const { output, warnings } = await rescueOf(repo);
    assert.match(warnings.join(), /rebase .* will not resume/);
    assert.equal(git.run(await restoreBothWays(output), 'show', 'stash:src/deep/a.txt'), 'set aside');
  });

  it('works on a branch with no commits', async () => {
    const repo = write(layout('unborn'), { staged: 'one', loose: 'two' });
    git.run(repo, 'add', 'staged');
    const { output, restored } = await roundTrip(repo);
    assert.equal((await core.restore(output, { into: restored })).outcome, 'already-there');
  });

  const withIntents = isWindows
    ? posixOnly('needs symlinks and run bits')
    : unlessOldGit('mode on disk in the status of an intent to add');
  withIntents('keeps an intent to add whose file went or changed', async () => {
    const { repo, remote } = git.cloned({ empty: '', untracked: 'text' });
    const at = (name) => path.join(repo, name);
    git.run(repo, 'rm', '-q', '--cached', 'untracked');
    write(repo, { same: '1', 'deep/gone\n': '2', folder: '3', runs: '4', ran: '5' });
    fs.symlinkSync('same', at('link'));
    fs.chmodSync(at('ran'), 0o755);
    git.run(repo, 'add', '-N', '.');
    for (const name of ['empty', 'untracked', 'deep', 'folder', 'link'])
      fs.rmSync(at(name), { recursive: true });
    write(repo, { 'folder/file': '6', link: '7' });
    fs.chmodSync(at('runs'), 0o755);
    fs.chmodSync(at('ran'), 0o644);
    await roundTrip(repo, remote);
  });

  it('works in a shallow clone, with and without its remote', async () => {
    const repo = layout('shallow');
    git.commit(repo, 'local');
    await roundTrip(repo, path.join(repo, '../up'));
    git.run(repo, 'remote', 'set-head', 'origin', '-d');
    git.run(repo, 'remote', 'remove', 'origin');
    await roundTrip(repo);
  });

  it('works in a partial clone', async () => {
    const partial = layout('partial_clone');
    git.commit(partial, 'local');
    await roundTrip(partial, path.join(partial, '../up'));
  });

  unlessOldGit('SHA-256')('works with SHA-256', async () => {
    await roundTrip(write(layout('sha256'), { loose: 'x' }));
  });

  const newest = newGit();
  withGit(newest, '2.45')('works with reftable', () =>
    newest.onPath(async () => {
      const repo = layout('reftable', newest);
      newest.run(repo, 'remote', 'set-head', 'origin', '-d');
      newest.run(repo, 'remote', 'remove', 'origin');
      const restored = await restoreBothWays((await rescueOf(repo)).output);
      assert.equal(git.run(restored, 'rev-parse', 'main'), newest.run(repo, 'rev-parse', 'main'));
    }),
  );

  it('works in a folder that is no repository, with a repository inside it', async () => {
    const folder = write(scratch(), { 'notes.txt': 'mine', 'deep/er/x': 'x' });
    const inner = write(git.create(path.join(folder, 'deep/inner')), { 'file.txt': 'edited' });
    const restored = await restoreBothWays((await rescueOf(folder)).output);
    assert.deepEqual(fingerprint(restored, { skipGit: true }), fingerprint(folder, { skipGit: true }));
    assert.deepEqual(stateOf(path.join(restored, 'deep/inner')), stateOf(inner));
  });

  it('takes linked worktrees, inside and outside the repository', async () => {
    const { repo, remote, base } = git.cloned();
    const [outside, inside] = [path.join(base, 'side'), path.join(repo, 'trees/in')];
    git.run(repo, 'worktree', 'add', '-q', '--detach', outside);
    git.run(repo, 'worktree', 'add', '-q', '-b', 'topic', inside);
    for (const folder of [outside, inside]) {
      git.commit(folder, `only in ${path.basename(folder)}`);
      write(folder, { 'file.txt': 'edited' });
    }
    const { restored } = await roundTrip(repo, remote);
    assert.deepEqual(
      [`${restored}-side`, path.join(restored, 'trees/in')].map(stateOf),
      [outside, inside].map(stateOf),
    );
  });

  it('does not depend on a pushed branch that the remote has since lost', async () => {
    const { repo, remote } = git.cloned();
    for (const name of ['merged', 'continued']) {
      git.run(repo, 'switch', '-qc', name, 'main');
      git.commit(repo, name);
      git.run(repo, 'push', '-q', 'origin', name);
      git.run(remote, 'branch', '-qD', name);
    }
    const tip = git.commit(repo, 'unpushed');
    git.run(remote, 'gc', '-q', '--prune=now');
    assert.equal(
      git.run(await restoreBothWays((await rescueOf(repo)).output, remote), 'rev-parse', 'continued'),
      tip,
    );
  });

  it('writes a bundle that git fetches from, and a manifest with the hash of every entry', async () => {
    const { repo, remote, base } = git.cloned();
    const tip = git.commit(repo, 'local');
    const { folder, read } = unpack((await rescueOf(write(repo, { new: 'new' }))).output);
    git.run(base, 'clone', '-q', remote, 'other');
    git.run(
      path.join(base, 'other'),
      'pull',
      '-q',
      path.join(folder, 'repositories/1/commits.bundle'),
      'main',
    );
    assert.equal(git.run(path.join(base, 'other'), 'rev-parse', 'HEAD'), tip);

    const { formatVersion, entries } = JSON.parse(read('manifest.json'));
    assert.equal(formatVersion, 1);
    assert.deepEqual(
      [...entries.map((entry) => entry.path), 'manifest.json'].sort(),
      Object.keys(fingerprint(folder)).sort(),
    );
    for (const entry of entries)
      assert.equal(
        entry.sha256,
        createHash('sha256')
          .update(fs.readFileSync(path.join(folder, entry.path)))
          .digest('hex'),
      );
  });

  it('takes unsaved editors apart from their files, and ignored files only when they are chosen', async () => {
    const repo = write(git.create(write(scratch(), { '.gitignore': '.env*\n' })), {
      '.env': 'chosen',
      '.env.other': 'not chosen',
    });
    const unsaved = [
      { name: path.join(repo, 'file.txt'), text: 'typed' },
      { name: 'picture.png', text: null },
    ];
    const { output, warnings } = await rescueOf(repo, {
      unsaved,
      include: ['.env', path.join(write(scratch(), { stray: '' }), 'stray')],
    });
    assert.equal(unpack(output).read('unsaved/1-file.txt'), 'typed');
    assert.deepEqual(fs.readdirSync(await restoreBothWays(output)).sort(), [
      '.env',
      '.git',
      '.gitignore',
      'file.txt',
    ]);
    assert.equal(fs.readFileSync(path.join(repo, 'file.txt'), 'utf8'), 'first\n');
    assert.match(warnings.join(), /stray is outside.*picture\.png are not in the rescue/);
  });

  it('has one block of commands for each workspace folder, and no credential', async () => {
    const repos = [layout('remote_with_fake_token'), git.create()].sort();
    const { output } = await rescueOf(repos);
    repos.forEach((repo, block) =>
      assert.deepEqual(stateOf(restoreByScript(output, undefined, block)), stateOf(repo)),
    );
    const { read } = unpack(output);
    assert.doesNotMatch(read('RESTORE.md') + read('manifest.json'), /NOT-A-REAL-TOKEN/i);
  });

  posixOnly('needs run bits and file modes')('runs no hook, and is readable by its owner alone', async () => {
    const repo = write(git.create(), { new: 'new' });
    const hook = path.join(scratch(), 'hook');
    fs.writeFileSync(hook, '#!/bin/sh\ntouch "$0.ran"\n', { mode: 0o755 });
    fs.mkdirSync(path.join(repo, '.git/hooks'));
    for (const name of ['reference-transaction', 'post-index-change', 'pre-commit'])
      fs.symlinkSync(hook, path.join(repo, '.git/hooks', name));
    git.run(repo, 'config', 'core.fsmonitor', hook);
    git.run(repo, 'config', 'commit.gpgSign', 'true');
    const { output } = await rescueOf(repo);
    assert.equal(fs.existsSync(`${hook}.ran`), false);
    assert.equal(fs.statSync(output).mode & 0o777, 0o600);
  });

  linuxOnly('only Linux allows file names that are not Unicode')(
    'restores a name that is not UTF-8',
    async () => {
      const repo = git.create();
      fs.writeFileSync(Buffer.from(`${repo}/caf\xe9\n`, 'latin1'), 'bytes');
      await roundTrip(repo);
    },
  );
});
