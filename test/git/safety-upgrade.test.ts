// The copies, the laptop's history and the unsent outbox that ad7fbc8 wrote.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { shortHash } from '../../src/system/file-hash';
import frozen from '../fixtures/copies-layout-2.json';
import { built } from '../support/built';
import { configured, scratch, write } from '../support/environment';
import { inMountNamespace, withMounts } from '../support/gates';
import { git } from '../support/git';
import { onLaptop } from '../support/laptop';
import { bareRepositoryIn, ownFolders, read } from '../support/safety';

const unpacked = (files, folder = scratch('frozen')) =>
  write(
    folder,
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text, 'base64')])),
  );

/** A folder with the remote of the frozen checkout, `widget.git`, and a fresh clone of it, `app`. */
function withClone() {
  const base = unpacked({ bundle: frozen.remoteBundle });
  git.run(base, 'clone', '-q', '--bare', 'bundle', 'widget.git');
  git.run(base, 'clone', '-qb', 'main', 'widget.git', 'app');
  git.run(path.join(base, 'app'), 'remote', 'set-url', 'origin', '/mnt/widget.git');
  return base;
}

function inRepository() {
  const safe = bareRepositoryIn(unpacked({ bundle: frozen.gitBundle }));
  git.run(safe, 'fetch', '-q', '../bundle', 'refs/*:refs/*');
  return `git+${safe}`;
}

describe('copies that ad7fbc8 wrote', () => {
  const PLACES = {
    'to a folder': () => [unpacked(frozen.plain), {}],
    'to a folder with a key': () => [unpacked(frozen.encrypted), { RUN_CONTEXT_KEY: frozen.key }],
    'to a repository': () => [inRepository(), {}],
  };
  for (const [where, make] of Object.entries(PLACES)) {
    it(`${where} are listed, restored, undone from and added to`, async () => {
      const [to, variables] = make();
      const machine = () =>
        onLaptop(path.join(withClone(), 'app'), {
          ...ownFolders(),
          ...variables,
          ...configured({ safetyCopies: { to } }),
        });
      const { repo, history, json, copy } = machine();
      const rows = await history();
      assert.deepEqual(
        rows.map(({ problem, lost }) => [problem, lost.length]),
        [
          [null, 0],
          [null, 0],
          [null, 31],
        ],
      );
      await json('restore');
      await json('undo', rows[2].id);
      await copy(write(repo, { added: 'added' }));
      const last = machine();
      await last.json('restore');
      assert.match(
        ['file.txt', 'notes/30.md', 'later.txt', 'mine.txt', 'added']
          .map((name) => read(last.repo, name))
          .join(),
        /precious 30[^]*added$/,
      );
      assert.equal(git.run(last.repo, 'stash', 'list').split('\n').length, 1);
    });
  }

  /** Runs shell lines in the clone, at the path where the frozen checkout was. `rc` is the command. */
  function atItsOwnPath(home, lines, config = {}) {
    const base = withClone();
    unpacked(home, path.join(base, 'home'));
    unpacked(frozen.outboxDestination, path.join(base, 'kept'));
    const script = `set -e; node=$2 cli=$3; rc() { "$node" "$cli" "$@"; }; mount --bind "$1" /mnt; cd /mnt/app; ${lines}`;
    const env = { HOME: '/mnt/home', ...configured({ persistentPaths: ['/mnt'], ...config }) };
    const { status, stdout, stderr } = inMountNamespace(
      script,
      [base, process.execPath, built('src/cli')],
      env,
    );
    assert.equal(status, 0, stdout + stderr);
    return { base, stdout };
  }

  withMounts("on a laptop are the folder's own history, which undo finds and new copies go on", () => {
    const { base, stdout } = atItsOwnPath(
      frozen.laptopHome,
      'rc undo; rc undo; echo new >new; rc rescue; rc history',
    );
    assert.match(read(base, 'app/file.txt'), /precious 30/);
    assert.match(stdout, /^Copied \d+ files/m);
  });

  withMounts('and left in an outbox are sent, with their pin', () => {
    const { base } = atItsOwnPath(frozen.outboxHome, 'rc rescue; rm -r /mnt/home/.local', {
      safetyCopies: { to: '/mnt/kept' },
    });
    const { repo, history, json } = onLaptop(path.join(withClone(), 'app'));
    const from = ['--from', path.join(base, 'kept')];
    return history(...from)
      .then((rows) => json('undo', rows.find(({ lost }) => lost.includes('unsent.txt')).id, ...from))
      .then(() => assert.ok(fs.existsSync(path.join(repo, 'unsent.txt'))));
  });

  it('and left in an outbox move into the local history', async () => {
    const HOME = unpacked(frozen.outboxHome);
    const { history } = onLaptop(path.join(withClone(), 'app'), { HOME });
    const rows = await history('--all');
    assert.deepEqual(
      [
        rows.some(({ lost }) => lost.includes('unsent.txt')),
        fs.readdirSync(path.join(HOME, '.local/state/run-context/series')),
      ],
      [true, []],
    );
  });

  it('leave a folder its destination', async () => {
    const [{ repo }, env, kept] = [git.cloned(), ownFolders(), scratch()];
    const chosen = JSON.stringify({ address: { kind: 'folder', where: kept }, isOn: true });
    write(env.XDG_STATE_HOME, { [`run-context/copiers/${shortHash(repo, 16)}/destination.json`]: chosen });
    const { hook, json } = onLaptop(write(repo, { new: 'new' }), env);
    await hook();
    assert.equal((await json('status')).destination, kept);
  });
});
