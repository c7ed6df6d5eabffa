// Real FUSE mounts: one that gives no events, and one that never answers.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { scanAtRisk } from '../../src/at-risk/scan';
import { Tracker } from '../../src/context/tracker';
import { built, fromSource, sourceOf } from '../support/built';
import { scratch, write } from '../support/environment';
import { inMountNamespace, canUnshare, needs } from '../support/gates';
import { git } from '../support/git';
import { optionsFor, steps } from '../support/rescue';
import { handMadeRepository, trackerInputs } from '../support/tracking';
import { becomes } from '../support/wait';

const canOpenFuse = canUnshare && spawnSync('sh', ['-c', 'exec 3<>/dev/fuse']).status === 0;
const withFuse = needs(canOpenFuse, 'a mount namespace and /dev/fuse');

/** Runs a command while `point` is a FUSE mount whose server never answers. */
function besideDeadMount(point, command, env = {}) {
  const lines =
    'set -e; exec 3<>/dev/fuse; mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 dead "$1"; shift; timeout -s KILL 60 "$@" 3>&-';
  return inMountNamespace(lines, [point, process.execPath, ...command], env);
}

function withWorktreeOn(point) {
  const { repo } = git.cloned();
  steps(repo, `worktree add -q --detach ${point}/tree`);
  return write(repo, { new: '' });
}

describe('a dead mount', () => {
  withFuse('costs the monitor only the worktree that is on it, and its timers keep running', () => {
    const point = scratch();
    const program = `const [{ AtRiskMonitor }, { optionsFor }] = process.argv.slice(1, 3).map(require);
      const options = optionsFor(process.argv[3]);
      let ticks = 0;
      const timer = setInterval(() => ticks++, 10);
      const monitor = new AtRiskMonitor(options.place.roots, () => options, () => {});
      monitor.refresh().then(() => {
        console.log(JSON.stringify({ ticks, files: monitor.scan.sites[0].files.length, problems: monitor.scan.problems }));
        monitor.dispose();
        clearInterval(timer);
      });`;
    const { status, stdout, stderr } = besideDeadMount(point, [
      ...fromSource(),
      '-e',
      program,
      sourceOf('src/at-risk/monitor'),
      sourceOf('test/support/rescue'),
      withWorktreeOn(point),
    ]);
    assert.equal(status, 0, stderr);
    const { ticks, files, problems } = JSON.parse(stdout);
    assert.deepEqual([ticks > 10, files], [true, 1]);
    assert.match(problems[0].sentence, /tree could not be checked: its mount does not answer/);
  });

  withFuse('does not keep a rescue from ending on SIGTERM', () => {
    const [point, folder] = [scratch(), scratch()];
    // The signal comes as soon as the command has started the git that tries the mount.
    const program = `const child = require('child_process').spawn(process.execPath, process.argv.slice(1), { stdio: 'inherit' });
      const read = (file) => { try { return require('fs').readFileSync(file, 'utf8'); } catch { return ''; } };
      const timer = setInterval(() => {
        const isTrying = (pid) => read('/proc/' + pid + '/cmdline').includes('-C\\0${point}');
        if (require('fs').readdirSync('/proc').some(isTrying)) child.kill();
      }, 10);
      child.on('exit', (code) => process.exit(code ?? 9));`;
    const { status, stderr } = besideDeadMount(point, [
      '-e',
      program,
      built('src/cli'),
      'rescue',
      withWorktreeOn(point),
      '-o',
      path.join(folder, 'r'),
    ]);
    assert.deepEqual([status, fs.readdirSync(folder)], [1, []]);
    assert.match(stderr, /cancelled/);
  });

  withFuse('is named as a destination and as the home of a config file', () => {
    const [point, repo] = [scratch(), git.create()];
    assert.match(
      besideDeadMount(point, [...fromSource(), sourceOf('src/cli'), 'rescue', repo, '--to', point]).stderr,
      /does not answer/,
    );
    const { stdout } = besideDeadMount(point, [...fromSource(), sourceOf('src/cli'), repo, '--json'], {
      RUN_CONTEXT_CONFIG: path.join(point, 'c.json'),
    });
    assert.match(JSON.stringify(JSON.parse(stdout).problems), /c\.json is on a mount that does not answer/);
  });
});

describe('a mount that gives no events', () => {
  it('is searched for repositories at paths that git tracks', async () => {
    const { repo } = git.cloned({ 'lib/a': 'a' });
    steps(write(repo, { 'lib/a': 'edit' }), '-C lib init -q');
    const options = optionsFor(repo);
    options.place.givesNoEvents = () => true;
    const { sites } = await scanAtRisk([repo], options);
    assert.deepEqual(
      sites.map((site) => site.path),
      [repo, path.join(repo, 'lib')],
    );
  });

  it('has its HEAD checked by stat, and says so', async () => {
    const repo = handMadeRepository();
    // A write through a hard link in another folder reaches no watch, as on such a mount.
    const unwatched = path.join(scratch(), 'HEAD');
    fs.linkSync(path.join(repo, '.git/HEAD'), unwatched);
    const inputs = trackerInputs(repo, { git: { trusted: false } });
    inputs.place.givesNoEvents = () => true;
    const tracker = new Tracker(
      repo,
      () => inputs,
      () => undefined,
    );
    try {
      assert.match(
        (await tracker.current()).problems.find(({ field }) => field === 'watch').message,
        /checked every 3 seconds/,
      );
      fs.writeFileSync(unwatched, 'ref: refs/heads/next\n');
      await becomes(() => tracker.snapshot.git.branch, 'next');
    } finally {
      tracker.dispose();
    }
  });
});
