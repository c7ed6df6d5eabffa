import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { FolderDestination } from '../../src/safety/destinations/folder';
import { knownDestinations } from '../../src/safety/destinations/known';
import { proposeFolders } from '../../src/safety/destinations/proposals';
import { requireSameFolder } from '../../src/safety/destinations/same-folder';
import { Key } from '../../src/safety/store/key';
import { built } from '../support/built';
import { destinationSuite } from '../support/destination-suite';
import { configured, sandbox, scratch, write } from '../support/environment';
import { AS_NOBODY, inMountNamespace, linuxOnly, posixOnly, withMounts } from '../support/gates';
import { git } from '../support/git';
import { optionsFor, stateOf, steps } from '../support/rescue';
import {
  bareRepositoryIn,
  clientStore,
  COMPUTER,
  copiesIn,
  inSandbox,
  later,
  MINUTE,
  ownFolders,
  partsIn,
  read,
  writeSettled,
} from '../support/safety';

const toGit = { to: (kept) => `git+${pathToFileURL(bareRepositoryIn(kept))}` };

destinationSuite('a folder', () => ({}));
destinationSuite("the user's computer", () => ({ to: () => 'computer', store: clientStore() }));
destinationSuite('a git repository', () => toGit);

describe('a folder', () => {
  /** Runs shell lines with a small disk mounted at `$kept`, where `copy` makes a copy as nobody and prints its exit code. */
  function onSmallDisk({ repo, kept, env }, size, lines) {
    const script = `kept=$1 repo=$2 cli=$4; mount -t tmpfs -o size=${size},mode=777 tmpfs "$kept"; cp "$3" "$repo.node"
      export HOME=$XDG_STATE_HOME TMPDIR=$XDG_STATE_HOME NODE_V8_COVERAGE=; chown -R 65534 "$repo" "$HOME" 2>/dev/null
      copy() { ${AS_NOBODY} "$repo.node" "$cli" rescue "$repo" --strict "$@" >/dev/null; printf %s $?; }; ${lines}`;
    fs.chmodSync(kept, 0o777);
    return inMountNamespace(script, [kept, repo, process.execPath, built('src/cli')], env);
  }

  for (const [fault, line, cure] of [
    ['is full', 'cat /dev/zero >"$kept/filler" 2>/dev/null', 'rm "$kept/filler"'],
    ['is read-only', 'mount -o remount,ro "$kept"', 'mount -o remount,rw "$kept"'],
  ]) {
    withMounts(`that ${fault} says so, keeps the earlier copy, and goes on afterwards`, () => {
      const count = 'ls "$kept"/*/ | grep -c copy$';
      const { stdout, stderr } = onSmallDisk(
        inSandbox(),
        '1m',
        `copy; echo more >>"$repo/file.txt"; ${line}; copy; ${count}; ${cure}; copy; ${count}`,
      );
      assert.deepEqual([stdout, stderr.includes(fault)], ['011\n02\n', true]);
    });
  }

  withMounts('that is small makes room from old versions, and is never filled to its last byte', () => {
    const version = 'head -c 1500k /dev/urandom >"$repo/big"; touch -d "-1 min" "$repo/big"; copy';
    const { stdout } = onSmallDisk(
      inSandbox(),
      '6m',
      `for n in 1 2 3 4 5 6; do ${version}; done; echo; df --output=avail "$kept" | tail -n1`,
    );
    const [codes, freeKilobytes] = stdout.split('\n');
    assert.deepEqual([codes, Number(freeKilobytes) > 250], ['000000', true]);
  });

  withMounts('that was unmounted gets nothing on the disk underneath, until it is chosen again', () => {
    const made = inSandbox();
    const lines = 'copy; umount "$kept"; echo more >"$repo/new"; copy; ls -A "$kept" | wc -l; copy --force';
    const { stdout, stderr } = onSmallDisk(made, '1m', lines);
    assert.deepEqual(
      [stdout, /on another disk than before/.test(stderr), copiesIn(made.kept).length],
      ['010\n0', true, 1],
    );
  });

  linuxOnly('reads the mount table')(
    'that is empty and on another disk than before is not used',
    async () => {
      const [link, env] = [path.join(scratch(), 'link'), { XDG_STATE_HOME: scratch() }];
      fs.symlinkSync(scratch(), link);
      await requireSameFolder(link, env, false);
      fs.unlinkSync(link);
      fs.symlinkSync('/proc/self/fdinfo', link);
      await assert.rejects(requireSameFolder(link, env, false), /on another disk than before/);
    },
  );

  it('that is gone is not made anew, and never lists as empty', async () => {
    const { repo, kept, copy, fails, run } = inSandbox();
    await copy();
    fs.renameSync(kept, `${kept}-unmounted`);
    write(repo, { new: '' });
    assert.match(await fails('rescue'), /is gone/);
    await later(MINUTE, async () => assert.match(await fails('rescue'), /is gone/));
    assert.match(await fails('history', '--from', kept), /does not exist/);
    assert.deepEqual([fs.existsSync(kept), (await run('status')).status], [false, 1]);
  });

  posixOnly('needs a link')("whose own series can't be read never lists as empty", async () => {
    const { kept, fails } = inSandbox();
    fs.symlinkSync('v2-loop', path.join(kept, 'v2-loop'));
    assert.match(await fails('history', '--from', kept), /failed: .*(ELOOP|symbolic)/);
  });

  it('lets a damaged copy be forgotten, and keeps the others', async () => {
    const { repo, kept, copy, next } = inSandbox();
    const { output: damaged } = await copy();
    const { output: whole } = await copy(write(repo, { new: 'new' }));
    fs.writeFileSync(copiesIn(kept)[0], 'damage');
    const other = next();
    await other.json('forget', damaged);
    assert.deepEqual(
      (await other.history()).map(({ name }) => name),
      [whole],
    );
  });

  it('that was emptied starts afresh with all the work', async () => {
    const { repo, kept, copy, next } = inSandbox();
    await copy();
    for (const edit of [{}, { new: 'new' }]) {
      for (const name of fs.readdirSync(kept)) fs.rmSync(path.join(kept, name), { recursive: true });
      write(repo, edit);
      assert.equal((await copy()).written, true);
      const other = next();
      await other.json('restore');
      assert.deepEqual(stateOf(other.repo), stateOf(repo));
    }
  });

  posixOnly('needs file modes')('keeps each series private, and removes only what we wrote', async () => {
    const { kept, copy, json } = inSandbox();
    const { output } = await copy();
    const [record] = copiesIn(kept);
    assert.deepEqual(
      [record, path.dirname(record)].map((file) => fs.statSync(file).mode & 0o777),
      [0o600, 0o700],
    );
    write(path.dirname(record), { 'notes.copy': 'mine' });
    await json('forget', output, '--series');
    assert.deepEqual(
      partsIn(kept).map((file) => path.basename(file)),
      ['notes.copy'],
    );
  });

  withMounts('with mode 1777 serves several Unix users', async () => {
    const { kept, copy, next } = inSandbox();
    fs.chmodSync(kept, 0o1777);
    await copy();
    const theirs = next();
    write(theirs.repo, { theirs: '' });
    const lines = `chown -R 65534 "$1" "$XDG_STATE_HOME"; cp "$2" "$1.node"; HOME=$XDG_STATE_HOME TMPDIR=$XDG_STATE_HOME setpriv --reuid 65534 --regid 65534 --clear-groups "$1.node" "$3" rescue "$1"`;
    const { status, stderr } = inMountNamespace(
      lines,
      [theirs.repo, process.execPath, built('src/cli')],
      theirs.env,
    );
    // Only root can become another user.
    assert.deepEqual([status, copiesIn(kept).length], process.getuid() === 0 ? [0, 2] : [status, 1], stderr);
  });

  it("is written to at Drive's pace on Colab, and emptied before a deletion", async () => {
    const { kept, options } = inSandbox();
    assert.deepEqual(
      new FolderDestination('/content/drive/MyDrive/copies', () => options).minIntervalMs,
      MINUTE,
    );
    const drive = Object.assign(new FolderDestination(kept, () => options), { prunesLate: true });
    await drive.put(new Map([['a/b', Buffer.from('bytes')]]));
    fs.linkSync(path.join(kept, 'a/b'), path.join(kept, 'in-the-bin'));
    await drive.remove(['a/b']);
    assert.deepEqual([await drive.list(''), read(kept, 'in-the-bin')], [[], '']);
  });

  it('is refused inside the work or where the machine forbids it, and is no cover when it is lost too', async () => {
    const { repo, kept, machine } = inSandbox();
    const complaint = (to, env = {}) => machine(repo, env).fails('rescue', '--to', to, '--strict');
    assert.match(await complaint(path.join(repo, 'copies')), /is inside the folder/);
    assert.match(
      await complaint(kept, configured({ safetyCopies: { allow: ['git'] } })),
      /not allowed here: safetyCopies\.allow lists git/,
    );
    assert.match(
      await complaint('s3://bucket', configured({ safetyCopies: { allow: ['git'] } })),
      /A rclone destination is not allowed/,
    );
    assert.match(await complaint('computer'), /only in a remote window/);
    assert.match(await complaint('https://example.invalid/x'), /--to must be an absolute path/);
    assert.match(await complaint('/copies/${USER}'), /variables are not filled in/);
    assert.match(await complaint('s3://user:password@bucket'), /must not hold a password/);
    assert.match(await complaint(__filename), /is not a folder/);
    assert.deepEqual(copiesIn(kept), []);
    assert.match(await complaint(kept, sandbox()), /protects nothing/);
  });

  it('is proposed only when it is known to outlast the work, and lies in no repository', async () => {
    const { repo, remote } = git.cloned({ 'data/a': '' });
    const [lasting, untilRebuilt, unsure, chosen] = [scratch(), scratch(), scratch(), scratch()];
    const rules = [
      { under: untilRebuilt, stop: 'kept' },
      { under: unsure, stop: 'unknown' },
    ];
    const env = {
      ...sandbox([path.join(repo, 'data'), remote, lasting], { rules, safetyCopies: { to: unsure } }),
      RUN_CONTEXT_KEY: await Key.generate(),
    };
    const proposed = [lasting, untilRebuilt].map((folder) => path.join(folder, 'run-context'));
    assert.deepEqual(await proposeFolders(optionsFor(repo, { env })), proposed);

    fs.mkdirSync(proposed[1]);
    const remembered = [
      { kind: 'folder', where: chosen },
      { kind: 'rclone', where: 's3://bucket' },
    ];
    const known = await knownDestinations(
      repo,
      remembered,
      optionsFor(repo, { env, git: { env: { ...process.env, ...ownFolders() } } }),
      undefined,
      clientStore(new Map([['safetyCopy:a', '']])),
    );
    assert.deepEqual(
      known.map(({ address }) => address.where),
      [unsure, chosen, 's3://bucket', proposed[1], 'origin', ''],
    );
    const onLaptop = await knownDestinations(
      repo,
      remembered,
      optionsFor(repo, { git: { env: { ...process.env, ...ownFolders() } } }),
      undefined,
      clientStore(),
    );
    assert.deepEqual(
      onLaptop.map(({ address }) => address.where),
      [chosen],
    );
  });
});

describe('a git repository', () => {
  const refsOf = (repository) =>
    git.run(repository, 'for-each-ref', '--format=%(refname)').split('\n').filter(Boolean);
  const refuse = (repository, script) =>
    fs.chmodSync(
      path.join(write(repository, { 'hooks/pre-receive': `#!/bin/sh\n${script}\n` }), 'hooks/pre-receive'),
      0o755,
    );

  it('is pushed to once a minute, with only the last of the copies in between and those that a loss pins', async () => {
    const { repo, kept, copier, next } = inSandbox({}, toGit);
    const writer = await copier();
    await writer.copySoon({}, false);
    for (const text of ['two', 'three', '', 'four', 'five']) {
      write(repo, { 'file.txt': text });
      assert.ok((await writer.copySoon({}, false)).dueInMs > 0);
    }
    assert.equal(refsOf(path.join(kept, 'safe.git')).filter((ref) => ref.endsWith('.copy')).length, 1);
    assert.equal((await later(MINUTE, () => writer.copySoon({}, false))).dueInMs, undefined);
    assert.deepEqual(
      (await next().history()).map(({ pinned }) => pinned),
      [false, true, false],
    );
    assert.ok(refsOf(path.join(kept, 'safe.git')).every((ref) => ref.startsWith('refs/run-context/')));
  });

  posixOnly('needs a hook')('that refuses the ref, or is missing, gets a clear message', async () => {
    const { kept, fails } = inSandbox({}, toGit);
    refuse(path.join(kept, 'safe.git'), 'exit 1');
    assert.match(await fails('rescue'), /refuses the push to refs\/run-context\/.*Name another repository/);
    assert.match(await fails('rescue', '--to', `git+${kept}/gone.git`), /can't be used: git failed/);
    assert.match(await fails('rescue', '--to', 'git+upstream'), /has no remote named upstream/);
  });

  posixOnly('needs a hook')('that refuses deletions still takes new copies', async () => {
    const { repo, kept, copy, next } = inSandbox({}, { ...toGit, settings: { maxTotal: '60kB' } });
    refuse(path.join(kept, 'safe.git'), `! grep -q ' 0\\{40\\} '`);
    for (let count = 0; count < 4; count++) {
      write(repo, { 'file.txt': randomBytes(25_000) });
      assert.equal((await copy()).written, true);
    }
    const other = next();
    await other.json('restore');
    assert.deepEqual(stateOf(other.repo), stateOf(repo));
  });

  it("is reached through the project's own git config", async () => {
    const { repo, kept, copy } = inSandbox();
    git.run(repo, 'config', `url.${bareRepositoryIn(kept)}.insteadOf`, 'alias:copies');
    await copy('--to', 'git+alias:copies');
    assert.notDeepEqual(refsOf(path.join(kept, 'safe.git')), []);
  });

  it('takes copies as git+origin only with a key, with which any clone gets them back', async () => {
    const { repo, remote, fails, machine, next } = inSandbox({}, { to: () => 'git+origin' });
    assert.match(await fails('rescue'), /Nothing is sent to .* without a key/);
    assert.deepEqual(refsOf(remote), ['refs/heads/main']);
    const key = { RUN_CONTEXT_KEY: await Key.generate() };
    await machine(repo, key).copy();
    const other = next(key);
    await other.json('restore');
    assert.deepEqual(stateOf(other.repo), stateOf(repo));
  });
});

describe("the user's computer", () => {
  it('keeps two checkouts apart, and makes room within its limit', async () => {
    const [{ repo, copier, next }, store] = [inSandbox(), clientStore()];
    const theirs = next();
    write(theirs.repo, { theirs: '' });
    await (await theirs.copier(COMPUTER, store)).copyAll({});
    const before = store.keys();
    for (let count = 0; count < 7; count++) {
      writeSettled(repo, { 'file.txt': randomBytes(1.2e6) });
      assert.deepEqual((await (await copier(COMPUTER, store)).copyAll({})).uncovered, []);
    }
    assert.ok(before.every((key) => store.get(key)));
    assert.ok(store.keys().reduce((sum, key) => sum + store.get(key).length, 0) <= 8e6);
  });

  it('says when it is full, or did not keep a copy', async () => {
    const { repo, copier } = inSandbox();
    const full = clientStore(new Map([['safetyCopy:other', 'x'.repeat(8e6)]]));
    const writer = await copier(COMPUTER, full);
    await assert.rejects(writer.copyAll({}), /your computer is full/);
    await assert.rejects(
      writer.copies.destination.put(new Map([['a', Buffer.from('a')]])),
      /is full\. Delete old copies/,
    );
    steps(repo, 'commit -qam more');
    await assert.rejects(
      (await copier(COMPUTER, { ...clientStore(), keys: () => [] })).copyAll({}),
      /does not list all of it/,
    );
  });
});
