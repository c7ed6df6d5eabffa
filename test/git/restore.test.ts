// Where a restore goes, and that it only adds.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { restoreJob } from '../../src/library/restore-job';
import { NAME_PREFIXES } from '../../src/rescue/restore/names';
import { fromSource, sourceOf } from '../support/built';
import { cliInProcess } from '../support/cli';
import { scratch, withVariables, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { UNSHARE, posixOnly, withMounts } from '../support/gates';
import { git } from '../support/git';
import { freshTarget, optionsFor, rescueOf, runScript, stateOf, steps } from '../support/rescue';
import { fingerprint } from '../support/trees';

const read = (folder, name) => fs.readFileSync(path.join(folder, name), 'utf8');
const back = (file, into, ...flags) => cliInProcess(['restore', file, '--into', into, ...flags]);
/** Git refreshes the index whenever it looks. */
const everything = (folder) => ({ ...fingerprint(folder), '.git/index': undefined });

async function work(request = {}) {
  const { repo, remote } = git.cloned({ '.gitignore': '*.local\n' });
  steps(repo, 'switch -qc topic');
  git.commit(repo, 'mine', { 'b.txt': 'mine' });
  steps(write(repo, { 'file.txt': 'stashed' }), 'stash -q');
  write(repo, { 'file.txt': 'edit', 'new.txt': 'new', 'a.local': 'rescued' });
  return { repo, remote, file: (await rescueOf(repo, { include: ['a.local'], ...request })).output };
}

const WAYS = {
  command: (file, into) => back(file, into),
  script: (file, into) => withVariables({ RESCUE_FORCE: '1' }, () => runScript(file, into)),
};

for (const [way, run] of Object.entries(WAYS)) {
  describe(`a restore by the ${way}`, () => {
    it('keeps other branches, stashes and ignored files, and renames what has diverged', async () => {
      const { repo, remote, file } = await work();
      const target = freshTarget(remote);
      steps(target, 'switch -qc topic');
      const theirs = git.commit(target, 'idea', { 'i.txt': 'idea' });
      steps(
        write(target, { 'file.txt': 'theirs', 'a.local': 'theirs' }),
        'stash -qm theirs',
        'switch -q main',
      );
      const { status, stdout, stderr } = await run(file, target);
      assert.equal(status, 0, stderr);
      assert.match(stdout + stderr, /came back as .*rescued\/topic.*came back as .*a\.local\.rescued/s);
      assert.equal(
        git.run(target, 'rev-parse', 'topic', 'rescued/topic'),
        `${theirs}\n${git.run(repo, 'rev-parse', 'HEAD')}`,
      );
      assert.deepEqual(
        ['a.local', 'a.local.rescued', 'file.txt'].map((name) => read(target, name)),
        ['theirs', 'rescued', 'edit'],
      );
      assert.equal(stateOf(target).stashes.filter(Boolean).length, 2);
    });

    it('stops and names the commit when every name for its branch is taken', async () => {
      const { repo, remote, file } = await work();
      const target = freshTarget(remote);
      const theirs = git.run(target, 'commit-tree', '-p', 'HEAD', '-m', 'idea', 'HEAD^{tree}');
      const taken = NAME_PREFIXES.map((prefix) => `${prefix}topic`);
      for (const name of taken) git.run(target, 'branch', name, theirs);
      const { status, stderr } = await run(file, target);
      assert.notEqual(status, 0);
      assert.match(stderr, new RegExp(`No name is free .* ${git.run(repo, 'rev-parse', 'HEAD')}`));
      assert.deepEqual(new Set(git.run(target, 'rev-parse', ...taken).split('\n')), new Set([theirs]));
    });

    const REFUSED = {
      'another project': [() => git.cloned({ other: 'project' }).repo, /another history/],
      'an edit': [(clone) => write(clone, { 'file.txt': 'newer' }), /work of its own/],
      'a hidden edit': [
        (clone) => (
          steps(clone, 'update-index --assume-unchanged file.txt'),
          write(clone, { 'file.txt': 'hidden' })
        ),
        /work of its own/,
      ],
      'a commit on no branch': [
        (clone) => (steps(clone, 'switch -q --detach', 'commit -q --allow-empty -m alone'), clone),
        /work of its own/,
      ],
      'a bisect': [(clone) => (steps(clone, 'bisect start'), clone), /work of its own/],
      'a folder with files': [() => write(scratch(), { mine: '' }), /empty folder/],
    };
    for (const [name, [prepare, cause]] of Object.entries(REFUSED)) {
      it(`refuses ${name}, and changes nothing`, async () => {
        const { remote, file } = await work();
        const target = prepare(freshTarget(remote));
        const before = everything(target);
        const { status, stderr } = await run(file, target);
        assert.deepEqual([status, everything(target)], [1, before]);
        assert.match(stderr, cause);
      });
    }

    posixOnly('needs file modes and symlinks')(
      'keeps a private folder private, and follows no symlink',
      async () => {
        const { repo, remote } = git.cloned();
        fs.chmodSync(path.join(write(repo, { 'private/a': 'a', 'out/b': 'b' }), 'private'), 0o700);
        const [target, outside] = [write(freshTarget(remote), { '.git/info/exclude': 'out\n' }), scratch()];
        fs.symlinkSync(outside, path.join(target, 'out'));
        assert.equal((await run((await rescueOf(repo)).output, target)).status, 0);
        assert.deepEqual(
          [
            fs.statSync(path.join(target, 'private')).mode & 0o777,
            fs.readdirSync(outside),
            read(target, 'out.rescued/b'),
          ],
          [0o700, [], 'b'],
        );
      },
    );

    posixOnly('needs a shell script in place of git')('writes many tags in one call', async () => {
      const { repo, remote } = git.cloned();
      git.feed(
        repo,
        Array.from({ length: 500 }, (_, index) => `create refs/tags/v${index} HEAD\n`).join(''),
        'update-ref',
        '--stdin',
      );
      const [{ output }, target, spy] = [
        await rescueOf(repo),
        freshTarget(remote),
        scriptedGit(`exec ${git.program} "$@"`),
      ];
      await withVariables({ PATH: `${spy.folder}:${process.env.PATH}` }, () => run(output, target));
      assert.deepEqual([stateOf(target), spy.calls().length < 100], [stateOf(repo), true]);
    });
  });
}

describe('the restore command', () => {
  it('plans, clones into a missing folder, says what came back, and then has nothing to do', async () => {
    const { repo, remote, file } = await work({ unsaved: [{ name: 'Untitled-1', text: 'an idea' }] });
    const target = path.join(scratch(), 'new/clone');
    assert.match(
      (await back(file, target, '--dry-run')).stdout,
      /^Would restore 1 commit, 3 files, 1 stash and 1 unsaved editor on topic/,
    );
    assert.equal(fs.existsSync(path.dirname(target)), false);
    const { stdout, stderr } = await cliInProcess(['restore', file, '--into', target], { isTTY: true });
    assert.match(stderr, /Checking/);
    assert.equal(fs.readFileSync(/Untitled-1 is in (.*)/.exec(stdout)[1], 'utf8'), 'an idea');
    assert.deepEqual(
      [stateOf(target), git.run(target, 'remote', 'get-url', 'origin')],
      [stateOf(repo), remote],
    );
    const again = await back(file, target);
    assert.deepEqual([again.status, stateOf(target)], [0, stateOf(repo)]);
    assert.match(again.stdout, /^This work is already in/);
  });

  it('names --beside, which leaves a checkout with work as it is', async () => {
    const { repo, remote, file } = await work();
    const target = write(freshTarget(remote), { 'file.txt': 'my own' });
    write(`${target}-restored`, { taken: '' });
    assert.match((await back(file, target)).stderr, /Nothing was changed\. Use --beside/);
    for (const outcome of ['restored', 'already-there'])
      assert.equal((await core.restore(file, { into: target, beside: true })).outcome, outcome);
    assert.deepEqual([read(target, 'file.txt'), stateOf(`${target}-restored-2`)], ['my own', stateOf(repo)]);
    await assert.rejects(
      core.restore(file, { into: git.cloned({ other: '' }).repo, beside: true }),
      /another history/,
    );
  });

  it('works from a sub-folder, with the rescue file lying in the clone, and names what was left behind', async () => {
    const { repo, remote } = git.cloned({ 'pkg/a': '', '.gitignore': '.env\n' });
    const target = freshTarget(remote);
    const { output } = await rescueOf(write(repo, { new: '', '.env': '' }), {
      output: path.join(target, 'r.tar.gz'),
    });
    const { stdout } = await back(output, path.join(target, 'pkg'));
    assert.match(
      stdout,
      /^Restored 1 file on main into \S+clone\.\n.*\.env was ignored or excluded, and is not in the rescue/,
    );
    const empty = scratch();
    fs.copyFileSync(output, path.join(empty, 'r.tar.gz'));
    assert.equal((await back(path.join(empty, 'r.tar.gz'), empty)).status, 0);
  });

  it('knows the same history by its commits, whatever the remote is called', async () => {
    const { repo, remote } = git.cloned();
    const behind = freshTarget(remote);
    steps(
      repo,
      'commit -q --allow-empty -m pushed',
      'push -q',
      'remote set-url origin http://127.0.0.1:1/proxy',
    );
    await core.restore((await rescueOf(write(repo, { new: '' }))).output, { into: behind });
    assert.deepEqual(stateOf(behind), stateOf(repo));
  });

  it('brings several folders back in one call, each to the checkout that it belongs to', async () => {
    const repos = [write(git.cloned({ a: '' }).repo, { one: '' }), write(scratch('notes'), { two: '' })];
    const { output } = await rescueOf(repos, {
      unsaved: [{ name: path.join(repos[1], 'two'), text: 'typed' }],
    });
    const { folders, unsaved } = await core.restore(output, { into: scratch() });
    const contents = (list) => list.map((folder) => fingerprint(folder, { skipGit: true }));
    assert.deepEqual([contents(folders), unsaved[0].target], [contents(repos), path.join(folders[1], 'two')]);
    const into = [
      path.join(scratch(), path.basename(repos[1])),
      freshTarget(path.join(repos[0], '../widget.git')),
    ];
    const opened = await restoreJob(() => fs.createReadStream(output), { into, options: optionsFor(into) });
    assert.deepEqual(opened.folders, into.toReversed());
  });

  it('says which pushed branch it could not bring back', async () => {
    const { repo, remote } = git.cloned();
    steps(
      repo,
      'switch -qc merged',
      'commit -q --allow-empty -m merged',
      'push -q origin merged',
      'switch -q main',
    );
    steps(remote, 'branch -qD merged', 'gc -q --prune=now');
    const { warnings } = await core.restore((await rescueOf(write(repo, { new: '' }))).output, {
      into: freshTarget(remote),
    });
    assert.match(warnings.join(), /merged was skipped: it was pushed/);
  });

  withMounts('copies files onto another file system than the one they were unpacked to', async () => {
    const { output } = await rescueOf(write(scratch(), { 'a/b': 'content' }));
    const lines = 'mount -t tmpfs tmpfs "$0"; "$@" --into "$0" >/dev/null; cd "$0"; ls -A a; cat a/b';
    const command = [process.execPath, ...fromSource(), sourceOf('src/cli'), 'restore', output];
    assert.equal(
      execFileSync(UNSHARE[0], [...UNSHARE.slice(1), 'sh', '-ec', lines, scratch(), ...command], {
        encoding: 'utf8',
      }),
      'b\ncontent',
    );
  });

  it('names a missing file, a folder, and a target that is a file', async () => {
    const { file } = await work();
    for (const [args, cause] of [
      [['gone', scratch()], /gone does not exist/],
      [[scratch(), scratch()], /is a folder.*--from/],
      [[file, file], /is not a folder/],
    ])
      assert.match((await back(...args)).stderr, cause);
  });
});
