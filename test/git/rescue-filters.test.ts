// Real git-lfs and git-crypt.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { fetchedClone } from '../support/at-risk';
import { cliInProcess, cliJson } from '../support/cli';
import { scratch, write } from '../support/environment';
import { git } from '../support/git';
import { withGitCrypt, withLfs } from '../support/programs';
import { filesIn, rescueOf, runScript, steps } from '../support/rescue';
import { fingerprint } from '../support/trees';

const WAYS = {
  command: (file, into) => core.restore(file, { into }),
  script: (file, into) => assert.equal(runScript(file, into).status, 0),
};

function lfsClone(remote) {
  const repo = fetchedClone(remote);
  steps(repo, 'lfs install --local', 'lfs pull');
  return repo;
}

function encrypted() {
  const { repo, remote } = git.cloned();
  execFileSync('git-crypt', ['init'], { cwd: repo, env: git.env, stdio: 'pipe' });
  git.commit(repo, 'one', { '.gitattributes': '*.sec filter=git-crypt\n', 'a.sec': 'one' });
  steps(repo, 'push -q');
  git.commit(repo, 'two', { 'a.sec': 'made-up-secret' });
  return { repo, remote };
}

describe('a rescue of filtered files', () => {
  for (const [way, restoreInto] of Object.entries(WAYS)) {
    withLfs(
      `has the LFS objects that only this clone has, so the ${way} leaves work that can be pushed`,
      async () => {
        const { remote } = git.cloned({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' });
        const repo = lfsClone(remote);
        for (const text of ['one', 'two']) git.commit(repo, text, { 'm.bin': text });
        steps(write(repo, { 's.bin': 'staged' }), 'add s.bin');
        const before = fingerprint(write(repo, { 's.bin': 'later' }));
        const { output, warnings } = await rescueOf(repo);
        assert.deepEqual([warnings, fingerprint(repo)], [[], before]);

        const target = lfsClone(remote);
        await restoreInto(output, target);
        const versions = [':s.bin', 'HEAD~:m.bin'].map((name) =>
          git.run(target, 'cat-file', '--filters', name),
        );
        assert.deepEqual(versions, ['staged', 'one']);
        steps(target, 'push -q origin main');
        assert.equal(fs.readFileSync(path.join(lfsClone(remote), 'm.bin'), 'utf8'), 'two');
      },
    );

    withGitCrypt(`gives a locked clone no plain text to commit, by the ${way}`, async () => {
      const { repo, remote } = encrypted();
      const target = fetchedClone(remote);
      await restoreInto((await rescueOf(repo)).output, target);
      git.attempt(target, 'commit', '-qam', 'carry on');
      assert.deepEqual(
        [git.run(target, 'rev-parse', 'HEAD'), git.run(target, 'status', '-s')],
        [git.run(repo, 'rev-parse', 'HEAD'), ''],
      );
    });
  }

  withLfs('names an LFS object that does not fit', async () => {
    const repo = lfsClone(git.cloned({ '.gitattributes': '*.bin filter=lfs\n' }).remote);
    steps(write(repo, { 'm.bin': randomBytes(1e6) }), 'add m.bin');
    assert.match((await rescueOf(repo, { maxSize: 1e5 })).warnings.join(), /lfs.objects.*does not fit/);
  });

  withGitCrypt('keeps their plain text out of a safety copy', async () => {
    const repo = write(encrypted().repo, { 'b.sec': 'made-up-secret', new: 'new' });
    const [kept, file] = [scratch(), path.join(scratch(), 'copy.tar.gz')];
    const { output } = await cliJson(['rescue', repo, '--to', kept]);
    await cliInProcess(['restore', path.basename(output), '--from', kept, '--output', file]);
    assert.deepEqual(filesIn(file), ['new']);
  });
});
