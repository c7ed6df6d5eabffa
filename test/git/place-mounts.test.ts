import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { built, fromSource, sourceOf } from '../support/built';
import { scratch } from '../support/environment';
import { letters } from '../support/facts';
import { UNSHARE, withMounts } from '../support/gates';
import { git } from '../support/git';
import { Machine } from '../support/machine';

const CLI = built('src/cli');

function output([program, ...args], env) {
  const { status, stdout, stderr } = spawnSync(program, args, { env, encoding: 'utf8' });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** The snapshot of /w on a made-up machine, after these shell lines. */
function snapshotAfter(setUp, options) {
  const machine = new Machine(options);
  fs.copyFileSync(CLI, machine.outside('/cli.js'));
  try {
    return output(machine.wrap([process.execPath, '/cli.js', '/w', '--json'], ['mkdir -p /w', ...setUp]), {
      ...machine.env,
      NODE_V8_COVERAGE: '',
    });
  } finally {
    machine.remove();
  }
}

describe('real mounts', () => {
  const volume = (name) => [`mkdir -p /volumes/${name}/_data`, `mount --bind /volumes/${name}/_data /w`];
  const docker = { files: { '.dockerenv': '' } };
  const ROWS = {
    'a disk': [[], 'kuu', 'a disk'],
    tmpfs: [['mount -t tmpfs tmpfs /w'], 'lll', 'memory'],
    overlay: [[], 'ull', "the container's own layer", { container: true, ...docker }],
    'a bind': [['mount --bind /workspaces /w'], 'kuu', 'a bind mount', { container: true, ...docker }],
    'a read-only bind': [
      ['mount --bind /tmp /w', 'mount -o remount,bind,ro /w'],
      'kuu',
      'a bind mount, read-only',
    ],
    'a named volume': [volume('src'), 'kkk', 'a named volume', docker],
    'an anonymous volume': [volume('0f'.repeat(32)), 'ull', 'an anonymous volume', docker],
    "a job's private folder": [
      ['mkdir -p /jobs/7/.7/_w', 'mount --bind /jobs/7/.7/_w /w'],
      'lll',
      "the job's private folder",
    ],
    'an overlay whose upper folder is in memory': [
      [
        'mkdir /live /lower',
        'mount -t tmpfs tmpfs /live',
        'mkdir /live/rw /live/work',
        'mount -t overlay overlay -o lowerdir=/lower,upperdir=/live/rw,workdir=/live/work /w',
      ],
      'lll',
      'memory',
    ],
    'a tmpfs that covers a deeper bind': [
      [
        'mkdir -p /a/b',
        'mount --bind /tmp /a/b',
        'mount -t tmpfs tmpfs /a',
        'mkdir /a/b',
        'rmdir /w',
        'ln -s /a/b /w',
      ],
      'lll',
      'memory',
    ],
    'a symlink into a mount with a space and an accent in its name': [
      ['mkdir "/à b"', 'mount -t tmpfs tmpfs "/à b"', 'rmdir /w', 'ln -s "/à b" /w'],
      'lll',
      'memory',
    ],
  };
  for (const [name, [setUp, fate, words, options]] of Object.entries(ROWS)) {
    withMounts(name, () => {
      const { storage, storageEvidence } = snapshotAfter(setUp, options);
      assert.deepEqual([letters(storage.workspace), storageEvidence.workspace.mount], [fate, words]);
    });
  }

  withMounts('a home in memory, and read-only temp and workspace folders', () => {
    const { capabilities, workspace, venues } = snapshotAfter(
      [
        'mount -t tmpfs tmpfs /home/dev',
        'mount -t tmpfs -o ro tmpfs /workspaces',
        'mount -t tmpfs -o ro tmpfs /w',
      ],
      { env: { TMPDIR: '/workspaces' } },
    );
    assert.deepEqual(
      [capabilities.persistDisk, capabilities.tmpdirWritable, workspace.source, venues],
      [false, false, 'path', []],
    );
  });

  withMounts('the search for a repository stops at a mount, as git does', () => {
    const lines = 'mkdir "$1/m"; mount -t tmpfs tmpfs "$1/m"; "$2" "$3" "$1/m" --json';
    assert.equal(
      output([...UNSHARE, 'sh', '-ec', lines, 'sh', git.create(), process.execPath, CLI]).git.head,
      'no-repository',
    );
  });

  withMounts('with no watches left, the tracker says so and still refreshes on request', () => {
    const program = `(async () => {
      const { Tracker } = require(${JSON.stringify(sourceOf('src/context/tracker'))});
      const { trackerInputs, handMadeRepository } = require(${JSON.stringify(sourceOf('test/support/tracking'))});
      const inputs = trackerInputs(process.argv[1]);
      const tracker = new Tracker(handMadeRepository({}, process.argv[1]), () => inputs, () => {});
      await tracker.current();
      handMadeRepository({ '.git/HEAD': 'ref: refs/heads/next' }, tracker.root);
      tracker.poke();
      console.log(JSON.stringify(await tracker.current()));
      tracker.dispose();
    })()`;
    // The limit belongs to the new user namespace, so the machine's own is untouched.
    const lines = 'echo 0 >/proc/sys/user/max_inotify_watches; exec "$@"';
    const { git: state, problems } = output([
      'unshare',
      '--map-root-user',
      'sh',
      '-ec',
      lines,
      'sh',
      process.execPath,
      ...fromSource(),
      '-e',
      program,
      scratch(),
    ]);
    assert.equal(state.branch, 'next');
    assert.match(
      problems
        .filter(({ field }) => field === 'watch')
        .map(({ message }) => message)
        .join('|'),
      /^The system has no file watches left[^|]*$/,
    );
  });
});
