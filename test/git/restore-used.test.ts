// Restores into a checkout that has been used.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { restoreNotes, restoreSummary } from '../../src/present/rescue';
import { isAlreadyThere } from '../../src/rescue/restore/restore';
import { asOrdinaryUser, scratch, write } from '../support/environment';
import { linuxOnly, posixOnly } from '../support/gates';
import { git } from '../support/git';
import {
  freshTarget,
  optionsFor,
  rescueOf,
  runScript,
  stateOf,
  steps,
  withSubmodule,
} from '../support/rescue';
import { opened } from '../support/restore';
import { fingerprint } from '../support/trees';

const read = (folder, ...names) => names.map((name) => fs.readFileSync(path.join(folder, name), 'utf8'));
const status = (folder) => git.run(folder, 'status', '--porcelain', '-uall').split('\n');
const remove = (folder, name) => (fs.rmSync(path.join(folder, name), { recursive: true }), folder);

/** A rescue of what `work` does to a clone, and another clone. */
async function rescued(work, files = {}, request = {}) {
  const { repo, remote } = git.cloned({ other: 'other', third: 'third', ...files });
  work(repo);
  const [file, into] = [(await rescueOf(repo, request)).output, freshTarget(remote)];
  return { repo, remote, file, into, restore: (options = {}) => core.restore(file, { into, ...options }) };
}

function onTopic(repo) {
  steps(repo, 'switch -qc topic');
  git.commit(repo, 'mine', { 'b.txt': 'committed' });
  write(repo, { 'file.txt': 'edit', new: 'rescued' });
}

async function refuses({ into, restore }, code, message) {
  const before = fingerprint(into);
  for (const dryRun of [true, false]) await assert.rejects(restore({ dryRun }), { code, message });
  assert.deepEqual(fingerprint(into), before);
}

describe("a checkout's own changes", () => {
  it('stay as they are where the restore does not touch them', async () => {
    const { into, restore } = await rescued(onTopic);
    steps(write(remove(into, 'third'), { other: 'staged', added: 'staged' }), 'add other added');
    write(into, { other: 'edited again', 'build.log': 'built' });
    assert.deepEqual((await restore()).renamed, []);
    assert.deepEqual(status(into), [
      'A  added',
      ' M file.txt',
      'MM other',
      ' D third',
      '?? build.log',
      '?? new',
    ]);
    assert.deepEqual(
      [git.run(into, 'branch', '--show-current'), git.run(into, 'show', ':other')],
      ['topic', 'staged'],
    );
  });

  it('keep an untracked name, and the incoming file goes beside it, as the plan says', async () => {
    const { into, restore } = await rescued(onTopic);
    const before = fingerprint(write(into, { new: 'own', 'b.txt': 'own' }));
    const plan = await restore({ dryRun: true });
    assert.deepEqual(fingerprint(into), before);
    const result = await restore();
    assert.deepEqual(result, { ...plan, outcome: 'restored', before: result.before });
    assert.deepEqual(read(into, 'new', 'new.rescued', 'b.txt', 'b.txt.rescued'), [
      'own',
      'rescued',
      'own',
      'committed',
    ]);
    assert.equal((await restore()).outcome, 'already-there');
  });

  const CONFLICTS = {
    'an edit': (into) => write(into, { 'file.txt': 'own' }),
    'a deletion': (into) => remove(into, 'file.txt'),
    'a version that is only staged': (into) => {
      steps(write(into, { 'file.txt': 'own' }), 'add file.txt');
      write(into, { 'file.txt': 'first\n' });
    },
    'a staged file below an incoming one': (into) => steps(write(into, { 'b.txt/own': 'own' }), 'add .'),
  };
  for (const [name, prepare] of Object.entries(CONFLICTS)) {
    it(`are refused where they conflict: ${name}`, async () => {
      const setUp = await rescued(onTopic);
      prepare(setUp.into);
      await refuses(setUp, 'OWN_WORK', /uncommitted changes, such as (file|b)\.txt/);
    });
  }

  it('are no conflict when they are the very same, and are then not counted', async () => {
    const { repo, into, restore } = await rescued(onTopic);
    write(into, { 'file.txt': 'edit' });
    assert.deepEqual((await restore()).counts, { files: 1, unsaved: 0, commits: 1, stashes: 0 });
    assert.deepEqual(stateOf(into), stateOf(repo));
  });
});

describe('a restore checks before its first change', () => {
  for (const lock of ['index.lock', 'HEAD.lock', 'refs/heads/topic.lock']) {
    it(`for ${lock}`, async () => {
      const setUp = await rescued(onTopic);
      write(setUp.into, { [`.git/${lock}`]: '' });
      await refuses(setUp, 'IN_THE_WAY', /\.lock exists/);
    });
  }

  linuxOnly('needs long paths')('that every name fits', async () => {
    const long = 'n'.repeat(250);
    const setUp = await rescued((repo) => onTopic(write(repo, { [long]: 'rescued' })));
    write(setUp.into, { [long]: 'own' });
    await refuses(setUp, 'IN_THE_WAY', /n\.rescued is too long/);
  });

  posixOnly('needs file modes')('that the folder can be written', async () => {
    const { output } = await rescueOf(write(scratch(), { a: '' }));
    const [base, into] = [path.dirname(output), scratch()];
    for (const [file, mode] of [
      [output, 0o644],
      [base, 0o777],
      [into, 0o555],
    ])
      fs.chmodSync(file, mode);
    // `access` goes by the real user, so root is not refused here and fails later.
    await assert.rejects(
      asOrdinaryUser(() => core.restore(output, { into })),
      /cannot be written|EACCES/,
    );
  });

  it('that a checkout shares a commit with a rescue that has no remote', async () => {
    const { output } = await rescueOf(git.create());
    const into = git.cloned({ another: '' }).repo;
    const restore = (options) => core.restore(output, { into, ...options });
    await refuses({ into, restore }, 'OTHER_HISTORY', /than the rescue\. Restore into/);
  });

  it('that the commit which the work builds on can be had', async () => {
    const { repo, remote } = git.cloned();
    steps(repo, 'push -q origin main:refs/heads/side');
    const into = freshTarget(remote);
    git.commit(repo, 'pushed');
    steps(repo, 'push -q origin main');
    const { output } = await rescueOf(write(repo, { new: '' }));
    fs.rmSync(remote, { recursive: true });
    const restore = (options) => core.restore(output, { into, ...options });
    await refuses({ into, restore }, 'OTHER_HISTORY', /no remote gives out now/);
  });

  it("that a submodule's commits can be had, and restores the rest when they cannot", async () => {
    const { repo, remote, lib } = withSubmodule();
    const into = freshTarget(remote);
    steps(into, 'submodule -q update --init');
    steps(lib, 'push -q origin HEAD:refs/heads/side');
    steps(path.join(into, 'lib'), 'fetch -q');
    git.commit(lib, 'pushed');
    steps(lib, 'push -q origin HEAD:main');
    const { output } = await rescueOf(write(repo, { new: 'new', 'lib/new': 'new' }));
    fs.rmSync(git.run(lib, 'remote', 'get-url', 'origin'), { recursive: true });
    const { complete, warnings } = await core.restore(output, { into });
    assert.deepEqual([complete, ...read(into, 'new')], [false, 'new']);
    assert.match(warnings.join(), /lib was not restored: This work builds on commit/);
  });

  it('that a checkout with no commits belongs to the project', async () => {
    const { repo, remote, file } = await rescued(onTopic);
    const emptyWith = (url) => {
      const into = scratch();
      steps(into, 'init -q');
      git.run(into, 'remote', 'add', 'origin', url);
      return { into, restore: (options = {}) => core.restore(file, { into, ...options }) };
    };
    await refuses(emptyWith(git.cloned({ another: '' }).remote), 'OTHER_HISTORY', /another history/);
    const own = emptyWith(remote);
    await own.restore();
    assert.deepEqual(stateOf(own.into), stateOf(repo));
  });
});

describe('a database and its log', () => {
  const database = (text) => `SQLite format 3\0${text}`;
  const BOTH = { 'app.db': database('rescued'), 'app.db-wal': 'rescued log' };
  const ignored = { '.gitignore': 'app.db*\n' };
  const OWN = {
    'another database': { 'app.db': database('own') },
    'another log': { 'app.db-journal': 'own log' },
    'the same database with another log': { ...BOTH, 'app.db-wal': 'own log' },
  };
  for (const [name, own] of Object.entries(OWN)) {
    it(`are renamed as one beside ${name}, also by the script`, async () => {
      const { into, remote, file, restore } = await rescued((repo) => write(repo, BOTH), ignored, {
        include: ['app.db'],
      });
      const byScript = write(freshTarget(remote), own);
      write(into, own);
      await restore();
      assert.equal(runScript(file, byScript).status, 0);
      assert.deepEqual(read(into, 'app.db.rescued', 'app.db.rescued-wal'), Object.values(BOTH));
      assert.deepEqual(read(into, ...Object.keys(own)), Object.values(own));
      assert.deepEqual(stateOf(byScript).files, stateOf(into).files);
      assert.equal((await restore()).outcome, 'already-there');
    });
  }

  it('leave a committed database alone that has a log of its own, and pass over a name that is taken', async () => {
    const files = { 'app.db': database('committed'), '.gitignore': '*-wal\n' };
    const { into, restore } = await rescued((repo) => write(repo, BOTH), files);
    write(into, { 'app.db-wal': 'own log', 'app.db.rescued-wal': 'older log' });
    await restore();
    assert.deepEqual(read(into, 'app.db', 'app.db-wal'), [database('committed'), 'own log']);
    assert.deepEqual(read(into, 'app.db.rescued.rescued', 'app.db.rescued.rescued-wal'), Object.values(BOTH));
  });

  it('are refused when only the log comes, and the committed database has been changed here', async () => {
    const setUp = await rescued((repo) => write(repo, { 'app.db-wal': 'log' }), {
      'app.db': database('committed'),
    });
    write(setUp.into, { 'app.db': database('own') });
    await refuses(setUp, 'OWN_WORK', /app\.db/);
  });
});

describe('the result of a restore', () => {
  posixOnly('needs file modes')('has a change of mode, of a tracked file or another', async () => {
    const { repo, into, file, restore } = await rescued((repo) => {
      for (const name of ['file.txt', 'run'])
        fs.chmodSync(path.join(write(repo, { run: 'run' }), name), 0o755);
    });
    write(into, { run: 'run' });
    const isThere = () =>
      opened(file, (rescue) => isAlreadyThere(rescue, { into: [into], options: optionsFor(into) }));
    assert.deepEqual([await isThere(), (await restore()).counts.files, await isThere()], [false, 2, true]);
    assert.deepEqual(stateOf(into), stateOf(repo));
  });

  it('names deletions and the real branch, and counts no commit that never left', async () => {
    const { repo, file } = await rescued((repo) => remove((git.commit(repo, 'mine'), repo), 'lib'), {
      'lib/x': '',
    });
    steps(repo, 'checkout -q .');
    git.commit(repo, 'later');
    const said = async (dryRun) => {
      const result = await core.restore(file, { into: repo, dryRun });
      return [restoreSummary(result), ...restoreNotes(result)].join('\n');
    };
    assert.match(
      await said(true),
      /^Would restore 1 file on rescued\/main .*\nWould delete 1 file: lib.x\.\nmain would come/,
    );
    assert.match(
      await said(false),
      /^Restored 1 file on rescued\/main .*\nDeleted 1 file: lib.x\.\nmain came back/,
    );
    assert.equal(fs.existsSync(path.join(repo, 'lib')), false);
  });

  posixOnly('needs symlinks')('is "already there" for work that was committed and built upon', async () => {
    const { repo, file } = await rescued((repo) => {
      steps(write(remove(repo, 'third'), { 'file.txt': 'draft', staged: 'draft' }), 'add staged');
      fs.symlinkSync('other', path.join(repo, 'link'));
    });
    const outcome = async () => (await core.restore(file, { into: repo, dryRun: true })).outcome;
    git.commit(repo, 'draft', {});
    git.commit(remove(repo, 'link'), 'later', { 'file.txt': 'later', staged: 'later', third: 'back' });
    assert.equal(await outcome(), 'already-there');
    steps(repo, 'reset -q --soft HEAD~2', 'commit -qm squashed');
    assert.equal(await outcome(), 'planned');
  });
});
