import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { AtRiskMonitor } from '../../src/at-risk/monitor';
import { rescanPaths } from '../../src/at-risk/rescan';
import { AtRiskWatch } from '../../src/at-risk/watch';
import { atRisk, linesOf, scanOf } from '../support/at-risk';
import { sandbox, scratch, write } from '../support/environment';
import { git } from '../support/git';
import { optionsFor, steps } from '../support/rescue';
import { activeWatches } from '../support/tracking';
import { becomes } from '../support/wait';

describe('the monitor', () => {
  let monitor;
  const found = () => linesOf(monitor.scan);
  const start = (roots) => {
    const options = optionsFor(roots);
    monitor = new AtRiskMonitor(
      roots,
      () => options,
      () => undefined,
    );
    return becomes(() => monitor.isPending, false);
  };
  afterEach(() => monitor.dispose());

  it('follows a commit, a push and a dropped stash', async () => {
    const { repo } = git.cloned();
    git.run(repo, 'worktree', 'add', '-q', '--detach', '../side');
    const plain = scratch();
    await start([repo, plain]);
    git.run(repo, 'switch', '-qc', 'deep/topic');
    git.commit(repo, 'local');
    git.run(write(repo, { 'file.txt': 'x' }), 'stash', '-qm', 'idea');
    await becomes(found, ['deep/topic: local', 'stash@{0}: On deep/topic: idea']);
    steps(repo, 'push -q origin deep/topic', 'stash drop -q');
    await becomes(found, []);
    write(plain, { new: '' });
    monitor.pathChanged(path.join(plain, 'new'));
    await becomes(found, ['folder, untracked new']);
  });

  it('is pending from an edit until it has looked, but not for an edit among dependencies', async () => {
    const repo = write(git.cloned({ '.gitignore': 'node_modules\n' }).repo, { 'node_modules/a/b': '' });
    await start([repo]);
    await monitor.refresh();
    for (const unimportant of [path.join(repo, 'node_modules/a/b'), scratch()])
      monitor.pathChanged(unimportant);
    assert.equal(monitor.isPending, false);
    monitor.pathChanged(path.join(write(repo, { '.gitignore': '' }), '.gitignore'));
    assert.equal(monitor.isPending, true);
    await becomes(() => [monitor.isPending, found()], [false, ['modified .gitignore']]);
  });

  it('gives a sign of a change that only a sweep found', async () => {
    const [{ repo }, signs] = [git.cloned(), []];
    const options = optionsFor(repo);
    monitor = new AtRiskMonitor(
      [repo],
      () => options,
      () => undefined,
      (canChangeCount) => signs.push(canChangeCount),
    );
    await monitor.refresh();
    await monitor.refresh();
    assert.deepEqual(signs, []);
    write(repo, { unreported: '' });
    await monitor.refresh();
    assert.deepEqual(signs, [true]);
  });

  it("keeps the remote's answer for later scans", async () => {
    const { repo } = git.cloned();
    steps(repo, 'commit -q --allow-empty -m pushed', 'push -q', 'update-ref refs/remotes/origin/main HEAD~');
    await start([repo]);
    assert.deepEqual(found(), ['main: pushed']);
    await monitor.verify();
    git.commit(repo, 'later');
    await becomes(found, ['main: later']);
  });

  it('ends a look quietly when it is disposed of, and hides no fault of its own', async () => {
    await start([git.create()]);
    const look = monitor.verify();
    monitor.dispose();
    await look;
    monitor = new AtRiskMonitor(
      [],
      () => assert.fail('a bug'),
      () => undefined,
    );
    await assert.rejects(monitor.refresh(), /a bug/);
  });

  it('holds few watches, however many folders of refs there are', async () => {
    const { repo } = git.cloned();
    const id = git.run(repo, 'rev-parse', 'HEAD');
    write(
      repo,
      Object.fromEntries(
        Array.from({ length: 300 }, (_, index) => [`.git/refs/remotes/origin/${index}/x`, id]),
      ),
    );
    await start([repo]);
    assert.ok(activeWatches() < 100);
  });
});

describe('a look at only the changed paths', () => {
  const NAMES = ['file.txt', 'a/b', 'a/new', 'c/d/e', 'data/x.bin', '.env', 'node_modules/x'];

  it('finds what a full scan does', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.constantFrom(...NAMES), fc.constantFrom('b', 'other', null)), { minLength: 4 }),
        async (edits) => {
          const { repo } = git.cloned({ 'a/b': 'b', '.gitignore': 'data/\n.env\n' });
          let scan = await scanOf(repo);
          for (const [name, text] of edits) {
            if (text === null) fs.rmSync(path.join(repo, name), { force: true });
            else write(repo, { [name]: text });
            scan = await rescanPaths(scan, [path.join(repo, name)], optionsFor(repo));
          }
          assert.deepEqual(linesOf(scan), await atRisk(repo));
        },
      ),
      { numRuns: 8 },
    ));

  it('goes by their folders when they are many, and gives up at a new repository', async () => {
    const { repo } = git.cloned();
    const [scan, names] = [
      await scanOf(repo),
      Array.from({ length: 150 }, (_, index) => `deep/${index % 2}/${index}`),
    ];
    write(repo, Object.fromEntries(names.map((name) => [name, ''])));
    const again = (paths) =>
      rescanPaths(
        scan,
        paths.map((name) => path.join(repo, name)),
        optionsFor(repo),
      );
    assert.equal(linesOf(await again(names)).length, 150);
    git.create(path.join(repo, 'nested'));
    assert.equal(await again(['nested']), null);
  });
});

describe('a window', () => {
  let watch;
  afterEach(() => watch.dispose());
  function open(repo, { trackDirty = true, ...options } = {}) {
    const inputs = { ...optionsFor(repo, options), trackDirty, isWanted: false, hasVirtualFolder: false };
    watch = new AtRiskWatch(
      () => inputs,
      () => undefined,
    );
    watch.configure();
    return (change) => (Object.assign(inputs, change), watch.configure());
  }

  it('looks for work on a laptop only while someone wants the list, and raises no alarm', async () => {
    const repo = write(git.cloned().repo, { new: '' });
    const change = open(repo);
    assert.deepEqual([watch.monitor, watch.folders], [undefined, []]);
    change({ isWanted: true });
    await becomes(() => watch.exposure?.count, 1);
    assert.deepEqual([watch.alarm(0), watch.folders], [null, [repo]]);
    change({ isWanted: false });
    assert.equal(watch.exposure, undefined);
  });

  it('counts unasked where work is lost, and follows a new probe of the place', async () => {
    const { repo, remote } = git.cloned({ '.gitignore': '.env\n' });
    const known = { losesIgnored: true, mayEndWithPlace: false };
    const change = open(write(repo, { new: '', '.env': '' }), { env: sandbox([remote]) });
    await becomes(() => watch.alarm(2), { ...known, count: 3, doomed: 3, isComplete: true });
    change({ ...optionsFor(repo, { env: sandbox() }), hasVirtualFolder: true });
    await becomes(() => watch.alarm(0), { ...known, count: 2, doomed: 2, isComplete: false });
  });

  it('watches an opened folder apart where the repository around it ignores it', async () => {
    const repo = write(git.cloned({ '.gitignore': 'scratch/\n' }).repo, { 'scratch/a': '' });
    const folder = path.join(repo, 'scratch');
    open(folder)({ isWanted: true });
    await becomes(() => watch.folders.sort(), [repo, folder]);
  });

  it('counts unasked under a deadline', async () => {
    open(write(git.cloned().repo, { new: '' }), { env: { RUN_CONTEXT_DEADLINE: '2999-01-01T00:00:00Z' } });
    await becomes(() => [watch.alarm(0)?.count, watch.alarm(0)?.doomed], [1, 0]);
  });

  it('does not take a window with no folder for one with no work', async () => {
    open([])({ isWanted: true });
    await becomes(
      () => watch.exposure && linesOf(watch.exposure.scan),
      ['No folder is open, so no file was checked.'],
    );
  });

  it('tells once that the dirty mark or the commit contradicts its scan', async () => {
    const { repo } = git.cloned();
    open(repo)({ isWanted: true });
    const clean = { dirty: false, commitSha: git.run(repo, 'rev-parse', 'HEAD') };
    const [dirty, moved] = [
      { ...clean, dirty: true },
      { ...clean, commitSha: 'other' },
    ];
    await becomes(() => watch.monitor.isPending, false);
    assert.deepEqual(
      [clean, dirty, dirty, moved, { ...clean, dirty: null }].map((state) =>
        watch.newlyContradicts(repo, state),
      ),
      [false, true, false, true, false],
    );
  });

  it("starts nothing without trust, and says that it can't tell", () => {
    open(git.cloned().repo, { env: sandbox(), git: { trusted: false } });
    assert.deepEqual([watch.monitor, watch.alarm(0).isComplete], [undefined, false]);
  });
});
