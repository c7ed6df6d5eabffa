// The command as one file, and the dev container Feature that installs it.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { packageBinary } from '../../scripts/lib/binary';
import { PROJECT } from '../../scripts/lib/tools';
import { builtEnvironment, sandbox, scratch, write } from '../support/environment';
import { inMountNamespace, posixOnly, withMounts } from '../support/gates';
import { git } from '../support/git';
import { freshTarget, stateOf } from '../support/rescue';
import { becomes } from '../support/wait';

let built;
const binary = () => (built ??= packageBinary(scratch('binary')));

describe('the binary', function () {
  this.timeout(300_000);

  posixOnly('links git into a PATH of its own')(
    'copies, starts in the background and restores with no Node',
    async () => {
      const [file, { repo, remote }, kept, tools] = [
        await binary(),
        git.cloned(),
        scratch('kept'),
        scratch('bin'),
      ];
      fs.symlinkSync(git.program, path.join(tools, 'git'));
      const env = {
        ...builtEnvironment(scratch('home'), scratch('temp')),
        ...sandbox([remote, kept]),
        PATH: tools,
      };
      const command = (...args) => spawnSync(file, args, { env, encoding: 'utf8' });
      const succeeds = (...args) => {
        const { status, stdout, stderr } = command(...args);
        assert.equal(status, 0, stdout + stderr);
      };
      const restored = () => {
        const into = freshTarget(remote);
        succeeds('restore', '--from', kept, '--into', into);
        return stateOf(into);
      };
      assert.equal(path.basename(file), `run-context-${process.platform}-${process.arch}`);

      git.commit(repo, 'mine');
      succeeds('rescue', write(repo, { new: 'once' }), '--to', kept);
      assert.deepEqual(restored(), stateOf(repo));

      succeeds('start', repo, '--to', kept);
      try {
        write(repo, { new: 'in the background' });
        await becomes(() => command('status', repo).status, 0);
        assert.deepEqual(restored(), stateOf(repo));
      } finally {
        succeeds('stop', repo);
      }
    },
  );
});

describe('the dev container Feature', function () {
  this.timeout(300_000);
  const FEATURE = path.join(PROJECT, 'feature/run-context');
  const manifest = JSON.parse(fs.readFileSync(path.join(FEATURE, 'devcontainer-feature.json'), 'utf8'));
  const isRoot = process.getuid?.() === 0;

  /** A root with this machine's programs but for Node, and an /etc, a /usr/local and a home of its own. */
  async function container(volume) {
    const root = write(scratch('root'), { 'etc/passwd': 'dev:x:65534:65534::/home/dev:/bin/sh\n' });
    for (const folder of ['home/dev', 'tmp', 'local', 'volume', 'workspace'])
      fs.mkdirSync(path.join(root, folder), { recursive: true });
    fs.cpSync(FEATURE, path.join(root, 'feature'), { recursive: true });
    fs.copyFileSync(await binary(), path.join(root, 'feature', path.basename(await binary())));
    const enter = `set -e; PATH=$PATH:/usr/sbin:/sbin; root=$1 volume=$2; shift 2
      for name in bin dev lib lib64 proc usr; do [ ! -e /$name ] || { mkdir -p "$root/$name"; mount --rbind /$name "$root/$name"; }; done
      mount --bind "$root/local" "$root/usr/local"; mount --bind "$volume" "$root/volume"
      for node in "$root"/bin/node "$root"/usr/bin/node; do [ ! -f "$node" ] || mount --bind /dev/null "$node"; done
      ${isRoot ? 'chown -R 65534:65534 "$root/home/dev" "$root/tmp" "$root/workspace" "$volume"' : ''}
      exec "$@"`;
    const shell = (chroot, lines, variables) =>
      inMountNamespace(enter, [
        root,
        volume,
        ...chroot,
        '/usr/bin/env',
        '-i',
        'PATH=/usr/local/bin:/usr/bin:/bin',
        ...variables,
        'sh',
        '-ec',
        lines,
      ]);
    const asUser = isRoot
      ? ['chroot', '--userspec=65534:65534', root]
      : ['unshare', '--map-user=65534', '--map-group=65534', `--root=${root}`];
    return {
      root,
      install(options) {
        const variables = Object.entries(manifest.options).map(
          ([name, option]) => `${name.toUpperCase()}=${options[name] ?? option.default}`,
        );
        return shell(['chroot', root], '/feature/install.sh', [...variables, '_REMOTE_USER=dev']);
      },
      asUser(lines) {
        const { status, stdout, stderr } = shell(asUser, `cd /workspace; ${lines}`, ['HOME=/home/dev']);
        assert.equal(status, 0, stdout + stderr);
        return stdout;
      },
    };
  }

  withMounts(
    "copies from the container's start, and brings the work into the next, as a user who is not root",
    async () => {
      const volume = scratch('volume');
      fs.mkdirSync(path.join(volume, 'copies'));
      fs.cpSync(git.cloned().remote, path.join(volume, 'widget.git'), { recursive: true });
      const session = async (lines) => {
        const { install, asUser } = await container(volume);
        assert.equal(install({ to: '/volume/copies', restore: true, owner: 'dev' }).status, 0);
        return asUser(`git clone -q /volume/widget.git .; trap 'run-context stop >&2' EXIT
        ${manifest.postStartCommand} >&2; ${lines}`);
      };
      const copied = 'for try in $(seq 300); do run-context status >/dev/null && break; sleep 0.1; done';
      const first = await session(`echo precious >new.txt; ${copied}; run-context status --json`);
      const { copying, destination, current } = JSON.parse(first);
      assert.deepEqual([Boolean(copying), destination, current], [true, '/volume/copies', true]);
      assert.equal(await session('id -u; node -v 2>/dev/null || cat new.txt'), '65534\nprecious\n');
    },
  );

  withMounts("never fails a container's start, and takes the binary compressed", async () => {
    const { root, install, asUser } = await container(scratch('volume'));
    execFileSync('gzip', ['-1', path.join(root, 'feature', path.basename(await binary()))]);
    asUser('git init -q .; echo precious >new.txt');
    for (const [options, variables, cause] of [
      [{}, 'CODESPACES=true', /--to/],
      [{ to: 's3://bucket/copies', restore: true }, 'PATH=/usr/local/bin:$HOME', /without a key/],
      [
        { to: 's3://bucket/copies' },
        'PATH=/usr/local/bin:$HOME RUN_CONTEXT_KEY=$(run-context key)',
        /rclone was not found/,
      ],
    ]) {
      assert.equal(install(options).status, 0);
      // With the home folder as its PATH, the container has no rclone.
      const start = `ln -sf $(command -v git) $(command -v cat) ~; ${variables} ${manifest.postStartCommand} 2>&1`;
      const said = asUser(`trap 'run-context stop >&2 || :' EXIT; ${start}`);
      assert.match(said, cause);
      assert.match(said, /did not start as they should/);
    }
  });

  withMounts(
    "writes its options as they are, keeps an image's own config, and refuses wrong ones",
    async () => {
      const { root, install } = await container(scratch('volume'));
      const read = (name) => JSON.parse(fs.readFileSync(path.join(root, 'etc', name), 'utf8'));
      for (const [options, cause] of [
        [{ restore: true }, /restore needs the option to/],
        [{ requireKey: 'yes' }, /must be true or false/],
        [{ to: '/a\nb' }, /control character/],
      ]) {
        const { status, stderr } = install(options);
        assert.deepEqual([status, fs.readdirSync(path.join(root, 'local'))], [1, []]);
        assert.match(stderr, cause);
      }
      write(root, { 'etc/run-context.json': '{ "name": "Own" }' });
      const safetyCopies = { to: '/a "b" \\ $(c)', keyFile: '/run/key', requireKey: true };
      assert.match(install(safetyCopies).stderr, /is now \/etc\/run-context\.json\.before/);
      assert.deepEqual(
        [read('run-context.json'), read('run-context.json.before')],
        [{ safetyCopies }, { name: 'Own' }],
      );
    },
  );
});
