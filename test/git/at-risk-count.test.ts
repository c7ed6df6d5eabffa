// Work that a count could miss, and work that it could count wrongly.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { assessExposure } from '../../src/at-risk/exposure';
import { rescanPaths } from '../../src/at-risk/rescan';
import { showObject } from '../../src/at-risk/show-object';
import * as core from '../../src/core';
import { saveNoticeFor } from '../../src/place/save-notice';
import { holdReason } from '../../src/present/at-risk';
import { stateFolder } from '../../src/system/state-folder';
import { atRisk, fetchedClone, linesOf, scanOf, withHistory } from '../support/at-risk';
import { built } from '../support/built';
import { cliInProcess } from '../support/cli';
import { configured, sandbox, scratch, withVariables, write } from '../support/environment';
import { inMountNamespace, linuxOnly, withMounts } from '../support/gates';
import { git } from '../support/git';
import { filesIn, optionsFor, rescueOf, steps } from '../support/rescue';

describe('a dependency folder', () => {
  const NAMED = ['.cache/notes', '.next/plan.md', 'lib/venv/a.py', 'src/target/arm.rs', 'target/goal.md'];
  const MARKED = [
    'out/CACHEDIR.TAG',
    'out/debug/a',
    'env/pyvenv.cfg',
    'env/lib/a.py',
    'c/conda-meta/history',
  ];
  const files = (names) => Object.fromEntries(names.map((name) => [name, 'x']));

  it('is told by its mark, and never by an ordinary name', async () => {
    const all = files([...NAMED, ...MARKED]);
    const expected = NAMED.map((name) => `untracked ${name}`);
    assert.deepEqual(await atRisk(write(git.cloned().repo, all)), expected);
    assert.deepEqual(
      await atRisk(write(scratch(), all)),
      expected.map((line) => `folder, ${line}`),
    );
  });

  it('is none when git tracks files in it, so its ignored files are listed', async () => {
    const { repo } = git.cloned({ '.gitignore': '.env\n', ...files(['build/make.sh', 'env/pyvenv.cfg']) });
    write(repo, files(['build/.env', 'env/new.py']));
    assert.deepEqual(await atRisk(repo), ['ignored build/.env', 'untracked env/new.py']);
  });

  it('is told the same way inside ignored data', async () => {
    const { repo } = git.cloned({ '.gitignore': 'data/\n' });
    write(repo, files(['data/target/labels.csv', 'data/env/pyvenv.cfg', 'data/env/more.csv']));
    assert.equal((await scanOf(repo)).sites[0].data[0].bytes, 1);
    assert.deepEqual(filesIn((await rescueOf(repo, { include: ['*.csv'] })).output), [
      'data/target/labels.csv',
    ]);
  });

  it('stays one when only a path in it is looked at again', async () => {
    const repo = write(git.cloned().repo, files(MARKED));
    const [scan, options] = [await scanOf(repo), optionsFor(repo)];
    assert.deepEqual(linesOf(await rescanPaths(scan, [path.join(repo, 'env/lib/a.py')], options)), []);
    assert.equal(await rescanPaths(scan, [path.join(repo, 'env/pyvenv.cfg')], options), null);
  });
});

describe('the count', () => {
  linuxOnly('needs a disk that tells case apart')('has what only core.ignorecase hides', async () => {
    const { repo } = git.cloned({ 'Notes.md': 'old' });
    steps(write(repo, { 'notes.md': 'hours', 'FILE.txt': 'more' }), 'config core.ignorecase true');
    assert.deepEqual(await atRisk(repo), ['untracked FILE.txt', 'untracked notes.md']);
  });

  it("has at most one for the files that hold a workspace's id", async () => {
    const folder = scratch();
    core.captureWorkspaceIdentity(folder);
    assert.deepEqual(await atRisk(folder), ['folder, untracked .vx/workspace-id']);
    assert.equal((await atRisk(write(folder, { '.vx/.gitignore': 'mine' }))).length, 2);
  });

  it('folds what is probably pushed into one line', async () => {
    const repo = fetchedClone(withHistory().remote, ['--bare']);
    const { stdout } = await cliInProcess(['at-risk', repo]);
    assert.match(stdout, /\n\nProbably pushed \(4\) {2}They came with a fetch.*\n\n/);
  });

  it('shows a merge commit as what it brought in', async () => {
    const { repo } = git.cloned();
    steps(repo, 'switch -qc topic');
    git.commit(repo, 'topic', { added: 'merged in\n' });
    steps(repo, 'switch -q main', 'merge -q --no-ff topic');
    assert.match(
      await showObject(repo, { kind: 'commit', id: 'HEAD' }, optionsFor(repo).git),
      /^\+merged in$/m,
    );
  });
});

describe('what a remote has confirmed', () => {
  async function confirmed() {
    const { remote } = withHistory();
    const repo = fetchedClone(remote, ['--depth=1']);
    steps(repo, 'switch -qc topic');
    git.commit(repo, 'mine');
    steps(repo, 'push -q origin topic');
    assert.deepEqual([await atRisk(repo), await atRisk(repo, { verify: true })], [['topic: mine?'], []]);
    return { repo, remote };
  }

  it('holds for later scans, also once the remote is out of reach, and for no other commit', async () => {
    const { repo, remote } = await confirmed();
    assert.deepEqual(await atRisk(repo), []);
    fs.rmSync(remote, { recursive: true });
    assert.match((await atRisk(repo, { verify: true })).join('\n'), /^.*could not be checked with origin.*$/);
    git.commit(repo, 'later');
    assert.deepEqual(await atRisk(repo), ['topic: later?']);
  });

  it('does not hold for another remote, after the remote takes it back, or from a damaged file', async () => {
    const { repo, remote } = await confirmed();
    const url = git.run(repo, 'remote', 'get-url', 'origin');
    git.run(repo, 'remote', 'set-url', 'origin', git.cloned().remote);
    assert.deepEqual(await atRisk(repo), ['topic: mine?']);
    git.run(repo, 'remote', 'set-url', 'origin', url);
    steps(remote, 'branch -qD topic');
    assert.deepEqual(
      [await atRisk(repo, { verify: true }), await atRisk(repo)],
      [['topic: mine'], ['topic: mine?']],
    );
    const folder = path.join(stateFolder(process.env), 'remotes');
    for (const name of fs.readdirSync(folder)) write(folder, { [name]: '{"has":["--all"]}' });
    assert.deepEqual(await atRisk(repo), ['topic: mine?']);
  });

  it('gives way to a fetch that finds the branch gone', async () => {
    const { repo, remote } = git.cloned();
    steps(repo, 'switch -qc topic');
    git.commit(repo, 'mine');
    steps(repo, 'push -q origin topic');
    assert.deepEqual(await atRisk(repo, { verify: true }), []);
    steps(remote, 'branch -qD topic');
    steps(repo, 'fetch -q --prune');
    assert.deepEqual(await atRisk(repo), ['topic: mine']);
  });

  it('is kept in memory where it cannot be written down', () =>
    withVariables({ XDG_STATE_HOME: write(scratch(), { 'run-context/remotes': 'in the way' }) }, async () => {
      const [{ repo }, answers] = [await confirmed(), new Map()];
      await atRisk(repo, { verify: true, answers });
      assert.deepEqual([await atRisk(repo, { answers }), await atRisk(repo)], [[], ['topic: mine?']]);
    }));
});

describe('a folder with a fate of its own', () => {
  async function judged(declare) {
    const { repo, base, remote } = git.cloned();
    const data = path.join(repo, 'data');
    write(repo, { 'file.txt': 'edit', 'data/a.csv': '1', 'data/deep/b.csv': '2' });
    const env = declare({ base, data, remote });
    const { place } = optionsFor(repo, { env });
    const exposure = assessExposure(await scanOf(repo, { env }), place);
    const text = async (...args) => (await cliInProcess([...args, repo], { env })).stdout;
    const notices = ['file.txt', 'data/deep/b.csv'].map((name) =>
      saveNoticeFor(place, path.join(repo, name)),
    );
    return { repo, data, place, exposure, text, notices };
  }

  it('is lost alone in a project that is kept', async () => {
    const { data, place, exposure, text, notices } = await judged(({ base, data }) =>
      configured({ persistentPaths: [path.dirname(base)], temporaryPaths: [data] }),
    );
    assert.deepEqual([place.losesWork, exposure.count, exposure.doomed], [true, 3, 2]);
    assert.deepEqual([notices[0], notices[1].location], [null, data]);
    assert.match(await text(), /Files in data are lost when this place stops/);
    assert.match(await text('at-risk'), /3 at risk: 2 of them lost.*modified {2}file.*temporary {2}data\/a/s);
    assert.match(holdReason(exposure, place), /2 changed files: "data\/a.csv" and "data\/deep\/b.csv"/);
  });

  it('is kept alone in a project that is lost', async () => {
    const { repo, exposure, text, notices } = await judged(({ data, remote }) => sandbox([data, remote]));
    assert.deepEqual([exposure.count, exposure.doomed, notices[0].location, notices[1]], [3, 1, repo, null]);
    assert.match(await text(), /Files here are lost when the session ends, except in data\./);
  });

  withMounts('can be a mount, unless it holds dependencies or is read-only', () => {
    const { repo } = git.cloned();
    const lines = `cd "$1"; mkdir masked; mount -t tmpfs -o ro none masked
      for name in node_modules data; do mkdir $name; mount -t tmpfs none $name; "$2" "$3"; done
      echo 1 >data/a; echo 2 >file.txt; "$2" "$3" at-risk`;
    const { stdout } = inMountNamespace(lines, [repo, process.execPath, built('src/cli')], configured({}));
    assert.doesNotMatch(stdout, /node_modules|masked/);
    assert.match(stdout, /Files in data are lost.*held in memory.*2 at risk: 1 of them lost/s);
  });
});
