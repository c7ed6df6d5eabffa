// Work that was carried on elsewhere comes back to the checkout that it started in.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { restoreNotes } from '../../src/present/rescue';
import { unfinishedRestore } from '../../src/rescue/restore/journal';
import { restoreRescue } from '../../src/rescue/restore/restore';
import { scratch, write } from '../support/environment';
import { git } from '../support/git';
import { freshTarget, optionsFor, rescueOf, stateOf, steps } from '../support/rescue';
import { opened, restoreInto } from '../support/restore';

const read = (folder, name) => fs.readFileSync(path.join(folder, name), 'utf8');

/** The work in `first` goes to a second folder, where `carryOn` changes it. */
async function carriedOn(first, remote, carryOn, request = {}) {
  const [{ output: earlier }, second] = [await rescueOf(first, request), freshTarget(remote)];
  await core.restore(earlier, { into: second });
  carryOn(second);
  const { output } = await rescueOf(second);
  return {
    second,
    comeBack: () => opened(earlier, (supersedes) => restoreInto(first, output, { supersedes })),
  };
}

function evening() {
  const { repo, remote } = git.cloned({ gone: 'gone', other: 'other', '.gitignore': '.env\n' });
  steps(repo, 'switch -qc feat');
  git.commit(repo, 'mine', { committed: 'one' });
  steps(write(repo, { 'file.txt': 'evening', staged: 'evening', 'scratch/note': 'evening' }), 'add staged');
  fs.rmSync(path.join(repo, 'gone'));
  return { repo, remote };
}

describe('handing work back', () => {
  const NIGHTS = {
    'more edits': (repo) => steps(write(repo, { 'file.txt': 'night', staged: 'night' }), 'add staged'),
    'a commit': (repo) => git.commit(repo, 'night'),
    'an amend': (repo) => steps(write(repo, { committed: 'two' }), 'commit -qa --amend -m amended'),
    'a revert of all edits': (repo) => steps(repo, 'reset -q --hard', 'clean -fdq'),
    'a reset': (repo) => steps(repo, 'reset -q --hard HEAD~'),
    'an unstaging': (repo) => steps(repo, 'reset -q'),
    'a new branch': (repo) => steps(repo, 'switch -qc next'),
    'a switch': (repo) => steps(repo, 'switch -qc next', 'commit -qm next'),
  };
  for (const [name, night] of Object.entries(NIGHTS)) {
    it(`is in place and on the same branch after ${name}, and strands no commit`, async () => {
      const { repo, remote } = evening();
      const tip = git.run(repo, 'rev-parse', 'HEAD');
      const { second, comeBack } = await carriedOn(repo, remote, night);
      await comeBack();
      assert.deepEqual(stateOf(repo), stateOf(second));
      assert.match(git.run(repo, 'rev-list', '--all'), new RegExp(tip));
      assert.equal((await comeBack()).outcome, 'already-there');
    });
  }

  it('keeps a file that an older rescue names as left out, in its warnings alone', async () => {
    const { repo, remote } = evening();
    const [{ output: earlier }, second] = [await rescueOf(repo), freshTarget(remote)];
    await core.restore(earlier, { into: second });
    const { output } = await rescueOf(write(second, { 'scratch/note': randomBytes(900_000) }), {
      maxSize: 200_000,
    });
    await opened(earlier, (supersedes) =>
      opened(output, (rescue) =>
        restoreRescue(
          { ...rescue, manifest: { ...rescue.manifest, gaps: undefined } },
          { into: [repo], supersedes, options: optionsFor(repo) },
        ),
      ),
    );
    assert.equal(read(repo, 'scratch/note'), 'evening');
  });

  it('names what it replaced, and leaves what the copy does not hold or the incoming work was not given', async () => {
    const { repo, remote } = evening();
    const night = (second) => steps(second, 'commit -q --amend -m amended', 'checkout -q .', 'clean -fdq');
    const { comeBack } = await carriedOn(write(repo, { '.env': 'key' }), remote, night, {
      include: ['.env'],
    });
    write(repo, { 'scratch/note': 'since the copy', other: 'since the copy' });
    const result = await comeBack();
    assert.deepEqual(result.replaced, [path.join(repo, 'file.txt')]);
    assert.match(
      restoreNotes(result).join(),
      /Replaced 1 file: file\.txt.*old tip of feat is kept as refs\/rescued\//,
    );
    assert.deepEqual(
      ['scratch/note', 'other', '.env'].map((name) => read(repo, name)),
      ['since the copy', 'since the copy', 'key'],
    );
  });

  it('has nothing to do a second time, whatever has been started since', async () => {
    const { repo, remote } = evening();
    const { comeBack } = await carriedOn(repo, remote, NIGHTS['more edits']);
    await comeBack();
    steps(repo, 'bisect start');
    assert.equal((await comeBack()).outcome, 'already-there');
  });

  it('is refused where a file was edited on both sides', async () => {
    const { repo, remote } = evening();
    const { comeBack } = await carriedOn(repo, remote, NIGHTS['more edits']);
    write(repo, { 'file.txt': 'since the copy' });
    await assert.rejects(comeBack(), { code: 'OWN_WORK' });
  });

  it('ends a merge that was finished elsewhere, on a detached HEAD', async () => {
    const { repo, remote } = git.cloned();
    steps(repo, 'switch -qc side');
    git.commit(repo, 'side');
    steps(repo, 'switch -q --detach main');
    git.commit(repo, 'detached');
    git.attempt(repo, 'merge', 'side');
    const { second, comeBack } = await carriedOn(repo, remote, (other) => {
      steps(other, 'merge --abort', 'commit -q --amend -m amended');
    });
    assert.match((await comeBack()).renamed[0].to, /^refs\/rescued\//);
    assert.deepEqual(stateOf(repo), stateOf(second));
  });

  it('works for a plain folder with a repository in it', async () => {
    const folder = write(scratch(), { a: 'evening', b: 'evening' });
    write(git.create(path.join(folder, 'inner')), { new: 'evening' });
    const { second, comeBack } = await carriedOn(folder, undefined, (other) =>
      fs.rmSync(path.join(write(other, { a: 'night', 'inner/new': 'night' }), 'b')),
    );
    await comeBack();
    assert.deepEqual([fs.readdirSync(folder), read(folder, 'a')], [['a', 'inner'], 'night']);
    assert.deepEqual(stateOf(path.join(folder, 'inner')), stateOf(path.join(second, 'inner')));
  });
});

describe('a restore that stopped half way', () => {
  async function stopped() {
    const { repo, remote } = evening();
    const [{ output }, into] = [await rescueOf(repo), freshTarget(remote)];
    const onProgress = ({ files }) => assert.ok(files < 2, 'stopped');
    await assert.rejects(restoreInto(into, output, { source: 'a label', onProgress }), /stopped/);
    return { repo, into, output };
  }

  it('is known by its source until it is finished', async () => {
    const { repo, into, output } = await stopped();
    assert.deepEqual(unfinishedRestore(into), { source: 'a label' });
    write(into, { '.git/.run-context-restore.partial': 'damaged' });
    assert.deepEqual(unfinishedRestore(into), { source: undefined });
    await restoreInto(into, output);
    assert.deepEqual([unfinishedRestore(into), stateOf(into)], [null, stateOf(repo)]);
  });

  it('keeps both sides of what the user has staged since', async () => {
    const { into, output } = await stopped();
    steps(write(into, { staged: 'own', committed: 'own' }), 'add staged committed');
    await restoreInto(into, output);
    assert.deepEqual(
      ['staged', 'staged.rescued', 'committed.rescued'].map((name) => read(into, name)),
      ['own', 'evening', 'one'],
    );
    assert.equal(git.run(into, 'show', ':staged'), 'own');
  });

  it('leaves a folder alone that it had finished, when it stopped in one inside', async () => {
    const { repo, remote } = evening();
    write(git.create(path.join(repo, 'inner')), { new: 'inner' });
    const [{ output }, into] = [await rescueOf(repo), freshTarget(remote)];
    const stop = new AbortController();
    const onProgress = ({ files, totalFiles }) => files === totalFiles && stop.abort();
    const options = optionsFor(into, { git: { signal: stop.signal } });
    await assert.rejects(restoreInto(into, output, { options, onProgress }));
    steps(write(into, { 'file.txt': 'went on' }), 'commit -qam later');
    const before = git.run(into, 'status', '--porcelain', '--branch');
    await restoreInto(into, output);
    assert.deepEqual(
      [git.run(into, 'status', '--porcelain', '--branch'), read(into, 'inner/new')],
      [before, 'inner'],
    );
    assert.deepEqual([into, path.join(into, 'inner')].map(unfinishedRestore), [null, null]);
  });

  it('is finished by a newer rescue that supersedes its own', async () => {
    const { repo, into, output } = await stopped();
    steps(write(repo, { 'file.txt': 'newer', committed: 'two' }), 'commit -q --amend -m amended committed');
    const newer = (await rescueOf(repo)).output;
    await opened(output, (supersedes) => restoreInto(into, newer, { supersedes }));
    assert.deepEqual(stateOf(into), stateOf(repo));
  });
});
