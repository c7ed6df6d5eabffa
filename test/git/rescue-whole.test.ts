// What must go into a rescue together, and what must not keep work out of it.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fetchedClone, scanOf } from '../support/at-risk';
import { write } from '../support/environment';
import { git } from '../support/git';
import { filesIn, rescueOf, restore, stateOf, steps } from '../support/rescue';

const DATABASE = 'SQLite format 3\0pages';

describe('a SQLite database', () => {
  it('takes its ignored log along, which is not counted', async () => {
    const { repo } = git.cloned({ '.gitignore': '*-wal\n*-journal\ndata/\n', 'committed.db': DATABASE });
    write(repo, { 'a.db': DATABASE, 'a.db-wal': 'rows', 'committed.db-journal': 'rows' });
    write(repo, { 'data/b': DATABASE, 'data/b-wal': 'rows', my: 'no database', 'my-journal': 'private' });
    const { output, counts, complete, otherLeftOut } = await rescueOf(repo, { include: ['data/b'] });
    assert.deepEqual(filesIn(output), [
      'a.db',
      'a.db-wal',
      'committed.db-journal',
      'data/b',
      'data/b-wal',
      'my',
    ]);
    assert.deepEqual([counts.files, complete], [3, true]);
    assert.deepEqual(
      otherLeftOut.map((file) => path.basename(file)),
      ['data', 'my-journal'],
    );
  });

  it('is named as a gap when it or its log must stay out', async () => {
    const { repo } = git.cloned({ '.gitignore': 'a.db\n' });
    write(repo, { 'a.db': DATABASE, 'a.db-wal': 'rows', 'b.db': DATABASE, 'b.db-wal': 'rows' });
    const { complete, warnings } = await rescueOf(repo, { exclude: ['b.db-wal'] });
    assert.equal(complete, false);
    assert.match(
      warnings.join(),
      /a\.db is not in the rescue, and a\.db-wal is incomplete.*b\.db-wal is not in/,
    );
  });
});

describe('pushed data', () => {
  const pushBig = (repo, branch, size) => {
    steps(repo, `switch -qC ${branch}`);
    git.commit(repo, 'big', { big: randomBytes(size) });
    steps(repo, `push -q origin ${branch}`);
  };

  for (const [name, pushed, edited] of [
    ['an unpushed commit', 2e6, 1],
    ['an edit', 8e5, 5e5],
  ]) {
    it(`does not crowd out ${name}`, async () => {
      const { repo, remote } = git.cloned();
      pushBig(repo, 'feature', pushed);
      git.commit(repo, 'mine');
      const { output, warnings } = await rescueOf(write(repo, { edit: randomBytes(edited) }), {
        maxSize: 1e6,
      });
      assert.deepEqual([warnings, stateOf(await restore(output, remote))], [[], stateOf(repo)]);
    });
  }

  it('does not crowd out a commit where only the remote can say that it is pushed', async () => {
    const { remote } = git.cloned();
    const repo = fetchedClone(remote, ['--single-branch']);
    pushBig(repo, 'feature', 2e6);
    await scanOf(repo, { verify: true });
    git.commit(repo, 'mine');
    const { output, warnings } = await rescueOf(repo, { maxSize: 1e6 });
    assert.deepEqual([warnings, stateOf(await restore(output, remote))], [[], stateOf(repo)]);
  });

  for (const branch of ['develop', 'production']) {
    it(`is not packed when the default branch is ${branch}, and there is no origin/HEAD`, async () => {
      const { repo, remote } = git.cloned();
      pushBig(repo, branch, 1e6);
      steps(remote, `symbolic-ref HEAD refs/heads/${branch}`, 'branch -qD main');
      steps(repo, 'remote set-head origin -d', 'fetch -q --prune', 'branch -qD main');
      const { output, bytes } = await rescueOf(write(repo, { 'file.txt': 'edit' }));
      assert.ok(bytes < 20_000);
      assert.deepEqual(stateOf(await restore(output, remote)), stateOf(repo));
    });
  }
});

describe('a rescue', () => {
  it('counts a deletion as a file', async () => {
    const { repo } = git.cloned();
    fs.rmSync(path.join(repo, 'file.txt'));
    assert.equal((await rescueOf(repo)).counts.files, 1);
  });
});
