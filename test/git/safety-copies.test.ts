// What goes into a copy, and what it costs.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { assessExposure } from '../../src/at-risk/exposure';
import { withSource } from '../../src/rescue/pack/copy-file';
import { readVersion } from '../../src/safety/capture/read-version';
import { CheckoutCopies } from '../../src/safety/checkout/copies';
import { Copier } from '../../src/safety/copying/copier';
import { PieceWriter } from '../../src/safety/store/content';
import { stateFolder } from '../../src/system/state-folder';
import { countUncovered, coverageOf } from '../../src/safety/copying/coverage';
import { Key } from '../../src/safety/store/key';
import { scanOf } from '../support/at-risk';
import { cliInProcess } from '../support/cli';
import { asOrdinaryUser, configured, scratch, write } from '../support/environment';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { filesIn, optionsFor, restore, stateOf, steps } from '../support/rescue';
import {
  bytesIn,
  commandsIn,
  copiesIn,
  inSandbox,
  later,
  MINUTE,
  read,
  writeSettled,
} from '../support/safety';
import { fingerprint } from '../support/trees';

/** Every byte that a restore of the last copy brings, in files and in git's objects. */
async function bytesOf({ exported, remote }) {
  const { file, folder, read } = await exported();
  const files = Object.keys(fingerprint(folder)).filter((name) =>
    fs.lstatSync(path.join(folder, name)).isFile(),
  );
  return (
    files.map(read).join() +
    git.run(await restore(file, remote), 'cat-file', '--batch-all-objects', '--batch')
  );
}

async function restored({ next }) {
  const other = next();
  return { ...(await other.run('restore')), repo: other.repo };
}

describe('a safety copy', () => {
  it('is written only when content has changed, and changes no repository', async () => {
    const { repo, copy } = inSandbox();
    const isWritten = async () => (await copy()).written;
    const before = fingerprint(repo);
    assert.deepEqual([await isWritten(), await isWritten(), fingerprint(repo)], [true, false, before]);
    write(repo, { 'file.txt': 'edit' });
    assert.equal(await isWritten(), false);
    write(repo, { 'file.txt': 'tide' });
    assert.equal(await isWritten(), true);
  });

  it('is described in words, planned by a dry run, and goes where the config file says', async () => {
    const [repo, kept] = [git.cloned().repo, scratch()];
    const env = configured({ safetyCopies: { to: kept }, persistentPaths: [path.dirname(kept)] });
    const say = async (...flags) => (await cliInProcess(['rescue', repo, ...flags], { env })).stdout;
    assert.equal(await say(), 'There is no work to copy\n');
    write(repo, { new: 'new' });
    assert.match(await say('--dry-run'), /^Would copy 1 file.*\(3 B\)/);
    assert.deepEqual(fs.readdirSync(kept), []);
    assert.match(await say(), /^Copied 1 file.*\nTo bring it back: run-context restore --from /);
    assert.match(await say(), /^Nothing has changed/);
  });

  it('has no secret, unless it is asked for by name', async () => {
    const made = inSandbox({ '.gitignore': 'ignored*\n', 'prod.env': 'placeholder', 'old.pem': '' });
    const { repo, copier, exported } = made;
    steps(write(repo, { 'stashed.pem': 'made-up 1' }), 'stash -qu', 'rm -q old.pem');
    const secrets = [
      '.env',
      '.ssh/config',
      'staged.key',
      'ignored.txt',
      'prod.env',
      '.server.key.swp',
      'key.txt',
    ];
    write(repo, { 'file.txt': 'edit', ...Object.fromEntries(secrets.map((name) => [name, 'made-up 2'])) });
    steps(repo, 'add staged.key');
    const editors = ['.env', 'ignored.txt', '../outside.txt'].map((name) => ({
      name: path.join(repo, name),
      text: 'made-up 3',
    }));
    const outcome = await (
      await copier()
    ).copyAll({
      unsaved: {
        window: '',
        editors: [
          ...editors,
          { name: 'Untitled-1', text: 'an idea' },
          { name: 'Untitled-2', text: `made-up ${await Key.generate()}` },
        ],
      },
    });
    const bytes = await bytesOf(made);
    assert.deepEqual([/made-up/.test(bytes), /an idea/.test(bytes)], [false, true]);
    const kinds = Object.fromEntries(outcome.uncovered.map((gap) => [path.basename(gap.path), gap.kind]));
    assert.deepEqual(
      [kinds['staged.key'], kinds['prod.env'], kinds['ignored.txt'], kinds['outside.txt']],
      ['new-secret', 'secret', 'ignored', 'outside'],
    );
    const exposure = assessExposure(await scanOf(repo), optionsFor(repo).place);
    assert.equal(
      countUncovered(
        coverageOf([{ state: 'current', ...outcome }], ''),
        exposure,
        editors.map(({ name }) => name),
      ),
      10,
    );

    await made.copy('--include-ignored', '.env', '--include-ignored', 'ignored.txt');
    assert.deepEqual(filesIn((await exported()).file), ['.env', 'file.txt', 'ignored.txt']);
  });

  it('has no stash with a secret or an ignored file in it, and names that file', async () => {
    const made = inSandbox({ '.gitignore': 'data.cfg\n', 'prod.env': 'placeholder' });
    steps(made.repo, 'stash -qm harmless');
    steps(write(made.repo, { 'prod.env': 'made-up 1' }), 'stash -q');
    steps(write(made.repo, { 'data.cfg': 'made-up 2' }), 'stash -qa');
    const { warnings, counts } = await made.copy();
    assert.match(
      warnings.join(),
      /All of stash@\{0\} .* data\.cfg is ignored.*stash@\{1\} .* prod\.env looks like a secret/,
    );
    assert.equal(counts.stashes, 1);
    assert.doesNotMatch(await bytesOf(made), /made-up/);
  });

  posixOnly('needs tr')('has no plain text of a file that any git config encrypts', async () => {
    const home = write(scratch(), { '.gitconfig': '[filter "sops"]\nclean = tr a-z n-za-m\n' });
    const { repo, copier, holds } = inSandbox(
      { '.gitattributes': '*.yaml filter=sops\n*.nb filter=strip\n', 'pushed.yaml': '' },
      { variables: { HOME: home } },
    );
    // A rescue adds the plain form of a filtered file that an unpushed commit changed.
    write(repo, { 'committed.yaml': 'made-up too' });
    const filter = '-c filter.sops.clean=rev';
    steps(repo, `${filter} add committed.yaml`, `${filter} commit -qm encrypted`);
    writeSettled(repo, { 'committed.yaml': 'made-up too' });
    steps(repo, `${filter} add committed.yaml`);
    write(repo, { 'prod.yaml': 'made-up', 'plain.nb': 'a notebook' });
    const editors = [{ name: path.join(repo, 'pushed.yaml'), text: 'made-up and unsaved' }];
    await (await copier()).copyAll({ unsaved: { window: 'one', editors } });
    assert.deepEqual([await holds('a notebook'), await holds('made-up')], [true, false]);
  });

  posixOnly('needs symlinks')(
    'has no byte from outside the opened folder, whose own name says nothing',
    async () => {
      const made = inSandbox({ 'secrets/a': 'a', 'other/b': 'b' });
      const { repo } = made;
      steps(write(repo, { 'other/b': 'outside 1' }), 'stash -q', 'worktree add -q --detach ../tree');
      steps(
        write(repo, {
          'secrets/a': 'inside',
          'other/b': 'outside 2',
          'other/new': 'outside 3',
          '../tree/new': 'outside 4',
        }),
        'add other/b',
      );
      fs.symlinkSync('../other', path.join(repo, 'secrets/link'));
      await made.copy('secrets');
      assert.deepEqual(filesIn((await made.exported()).file), ['secrets/a', 'secrets/link']);
      assert.doesNotMatch(await bytesOf(made), /outside \d/);
    },
  );

  it('takes the edit of a tracked file before generated files, and names the largest that stay out', async () => {
    const { repo, run, exported, copy } = inSandbox();
    write(repo, {
      'file.txt': randomBytes(4e5),
      ...Object.fromEntries([1, 2, 3].map((n) => [`frame${n}`, randomBytes(n * 1e5)])),
    });
    for (const call of ['first', 'unchanged']) {
      const { status, stderr } = await run('rescue', '--max-size', '800kB', '--strict');
      assert.deepEqual(
        [status, /frame3 does not fit/.test(stderr), filesIn((await exported()).file)],
        [1, true, ['file.txt', 'frame1', 'frame2']],
        call,
      );
    }
    git.commit(repo, 'big');
    assert.match((await copy('--max-size', '500kB')).warnings.join(), /The commits.* are not in the rescue/);
  });

  it('is of one moment, also where the work changed after the scan', async () => {
    const made = inSandbox();
    const { repo } = made;
    const writer = await made.copier();
    write(repo, { gone: 'soon', log: 'one\n' });
    await writer.copyAll({});
    const scanned = { lookedAt: Date.now() - 5, scan: await scanOf(repo) };
    write(repo, { 'file.txt': 'later', log: 'one\ntwo\n' });
    fs.rmSync(path.join(repo, 'gone'));
    assert.deepEqual((await writer.copySoon({ scanned }, true)).uncovered, []);
    assert.deepEqual(stateOf((await restored(made)).repo), stateOf(repo));
  });

  it('scans again after a reset that its scan did not see, and so sees the loss', async () => {
    const { repo, copier, history } = inSandbox();
    const writer = await copier();
    await writer.copyAll({});
    const scanned = { lookedAt: Date.now() - 5, scan: await scanOf(repo) };
    steps(repo, 'reset -q --hard');
    await writer.copySoon({ scanned }, true);
    assert.deepEqual(
      (await history()).map(({ lost }) => lost),
      [['file.txt']],
    );
  });

  it('takes several writers at once into one series, and copies nothing twice', async () => {
    const { repo, kept, env, next } = inSandbox();
    const theirs = next();
    write(theirs.repo, { theirs: 'theirs' });
    const writers = [repo, repo, repo, theirs.repo].map((folder) =>
      cliInProcess(['rescue', folder], { env }),
    );
    assert.deepEqual(
      (await Promise.all(writers)).map(({ status }) => status),
      [0, 0, 0, 0],
    );
    assert.deepEqual([fs.readdirSync(kept).length, copiesIn(kept).length], [2, 2]);
  });

  it('of a plain folder, or of one inside a repository that holds the home folder, starts at that folder', async () => {
    const home = git.create(scratch('home'));
    const env = { ...configured({ safetyCopies: { to: scratch() } }), HOME: home };
    for (const folder of [write(scratch(), { a: 'one' }), write(path.join(home, 'notes'), { a: 'one' })]) {
      const { copy, json, history } = commandsIn(folder, env);
      const real = process.env.HOME;
      process.env.HOME = home;
      try {
        await copy();
        fs.rmSync(path.join(folder, 'a'));
        await json('undo');
        assert.deepEqual([read(folder, 'a'), (await history())[0].changed], ['one', ['a']]);
      } finally {
        process.env.HOME = real;
      }
    }
  });
});

describe('the cost of a copy', () => {
  const costsAtMost = async (limit, { kept, copy }, change) => {
    const before = bytesIn(kept);
    change();
    await copy();
    assert.ok(bytesIn(kept) - before <= limit, `It cost ${bytesIn(kept) - before} bytes`);
  };

  it('follows the edit, beside a large file, many files and a large commit, and after the ledger is lost', async () => {
    const made = inSandbox();
    const { repo } = made;
    git.commit(repo, 'large', { 'data.bin': randomBytes(3e6) });
    const text = randomBytes(4e5).toString('hex').replace(/.{80}/g, '$&\n');
    writeSettled(repo, {
      'model.bin': randomBytes(5e6),
      'long.txt': text,
      ...Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`many/${n}`, randomBytes(500)])),
    });
    await made.copy();
    await costsAtMost(8000, made, () => write(repo, { 'file.txt': 'one line' }));
    await costsAtMost(25_000, made, () =>
      write(repo, { 'long.txt': `${text.slice(0, 4e5)}a new line\n${text.slice(4e5)}` }),
    );
    await costsAtMost(8000, made, () =>
      fs.renameSync(path.join(repo, 'model.bin'), path.join(repo, 'best.bin')),
    );
    await costsAtMost(150_000, made, () => steps(repo, 'commit -qm small file.txt'));
    await costsAtMost(50_000, { ...made, ...made.machine(repo) }, () =>
      write(repo, { 'file.txt': 'another line' }),
    );
    assert.deepEqual(
      [fs.readdirSync(made.kept).length, stateOf((await restored(made)).repo)],
      [1, stateOf(repo)],
    );
  });

  it('of a growing log is its tail, and the tails are joined now and then', async () => {
    const made = inSandbox();
    write(made.repo, { 'train.log': randomBytes(1.5e6) });
    const writer = await made.copier();
    await writer.copyAll({});
    const before = bytesIn(made.kept);
    for (let count = 0; count < 40; count++) {
      fs.appendFileSync(path.join(made.repo, 'train.log'), randomBytes(100));
      assert.deepEqual((await writer.copyAll({})).uncovered, []);
    }
    const { last } = writer.copies.writerIn(writer.copies.destination).read();
    assert.ok(
      bytesIn(made.kept) - before < 150_000 &&
        last.entries.find((entry) => entry.path === 'train.log').extents.length < 40,
    );
    assert.deepEqual(stateOf((await restored(made)).repo), stateOf(made.repo));
  });

  it('of small edits includes no wait for a large file, which has a turn of its own', async () => {
    const made = inSandbox();
    writeSettled(made.repo, { 'model.bin': randomBytes(20e6) });
    const writer = await made.copier();
    const first = await writer.copySoon({}, true);
    assert.deepEqual(
      [first.uncovered.map(({ kind }) => kind), filesIn((await made.exported()).file)],
      [['waiting'], ['file.txt']],
    );
    await writer.copyAll({});
    fs.appendFileSync(path.join(made.repo, 'model.bin'), 'grown');
    const grown = await writer.copySoon({}, true);
    assert.deepEqual(
      [grown.uncovered, filesIn((await made.exported()).file)],
      [[], ['file.txt', 'model.bin']],
    );
    await writer.copyAll({});
    assert.deepEqual(stateOf((await restored(made)).repo), stateOf(made.repo));
  });
});

describe('what a writer could not see or take', () => {
  it('keeps its last version while a large file is being rewritten, but not for ever', async () => {
    const made = inSandbox();
    const whole = randomBytes(2e6);
    await made.copy(writeSettled(made.repo, { 'ckpt.pt': whole }));
    const writer = await made.copier();
    const rewrite = async (secondsAhead) => {
      writeSettled(made.repo, { 'ckpt.pt': randomBytes(1.2e6), 'file.txt': 'newest' }, -secondsAhead);
      const real = Date.now;
      // The clock stands still, so that the file is fresh however slow this machine is.
      Date.now = () => Math.ceil(fs.statSync(path.join(made.repo, 'ckpt.pt')).mtimeMs);
      return writer.copySoon({}, true).finally(() => (Date.now = real));
    };
    await rewrite(0);
    const { repo, stdout } = await restored(made);
    assert.deepEqual(
      [fs.readFileSync(path.join(repo, 'ckpt.pt')).equals(whole), read(repo, 'file.txt')],
      [true, 'newest'],
    );
    assert.match(stdout, /ckpt\.pt is still being written, so the copy has it as it was at 20/);
    await rewrite(11 * 60);
    assert.deepEqual(stateOf((await restored(made)).repo), stateOf(made.repo));
  });

  it('keeps a file that another call included or this one excludes, until it is deleted', async () => {
    const made = inSandbox({ '.gitignore': 'data\n' });
    write(made.repo, { data: 'precious', new: 'one' });
    await made.copy('--include-ignored', 'data');
    write(made.repo, { data: 'newer', new: 'two', 'file.txt': 'later' });
    await made.copy('--exclude', 'new');
    const { repo } = await restored(made);
    assert.deepEqual(
      ['data', 'new', 'file.txt'].map((name) => read(repo, name)),
      ['precious', 'one', 'later'],
    );
    fs.rmSync(path.join(made.repo, 'data'));
    await made.copy();
    assert.deepEqual(filesIn((await made.exported()).file), ['file.txt', 'new']);
  });

  it('never keeps a secret, and pins the last copy that holds it', async () => {
    const { repo, copy, history, exported, fails } = inSandbox();
    await copy(write(repo, { '.env': 'made-up' }), '--include-ignored', '.env');
    await copy();
    assert.deepEqual(
      [filesIn((await exported()).file), (await history()).map(({ pinned, lost }) => [pinned, lost])],
      [
        ['file.txt'],
        [
          [false, []],
          [true, []],
        ],
      ],
    );
    assert.match(await fails('undo'), /no loss to undo/);
  });

  it("keeps another window's editors, until their files change", async () => {
    const { repo, copier, copy, history } = inSandbox();
    const writer = await copier();
    const inWindow = (window, ...names) =>
      writer.copyAll({
        unsaved: { window, editors: names.map((name) => ({ name, text: `typed in ${name}` })) },
      });
    const editorsHeld = async () => (await history())[0].counts.unsaved;
    await inWindow('one', path.join(repo, 'file.txt'), 'Untitled-1');
    await inWindow('two', 'Untitled-1', 'Untitled-2');
    await copy(write(repo, { new: '' }));
    assert.equal(await editorsHeld(), 3);
    await copy(write(repo, { 'file.txt': 'saved' }));
    assert.equal(await editorsHeld(), 2);
    await later(MINUTE, () => inWindow('two'));
    assert.deepEqual(
      [await editorsHeld(), (await history())[1].lost],
      [0, ['unsaved Untitled-1', 'unsaved Untitled-2']],
    );
  });

  it('names an old version that one file is restored in', async () => {
    const { repo, kept, copy, json } = inSandbox();
    await copy(write(repo, { new: 'one' }));
    await copy(write(repo, { new: 'two' }), '--exclude', 'new');
    assert.match(
      (await json('restore', '--only', 'new', '--from', kept)).warnings.join(),
      /new .* so the copy has it as it was/,
    );
  });

  it('is known by a file that is rewritten while it is read, and not by one that grows', async () => {
    for (const [change, isTorn] of [
      [fs.writeFileSync, true],
      [fs.appendFileSync, false],
    ]) {
      const source = { path: path.join(write(scratch(), { a: 'first' }), 'a') };
      const pieces = new PieceWriter(
        () => undefined,
        async () => undefined,
      );
      const add = (...args) => pieces.add(...args).finally(() => change(source.path, 'and more'));
      await withSource(source, async (opened) => {
        assert.equal((await readVersion(source, opened, { add }, undefined)).isTorn, isTorn);
        return {};
      });
    }
  });

  it('is noted in the temp folder where home cannot be written', () =>
    assert.ok(stateFolder({ HOME: path.join(__filename, 'home') }).startsWith(os.tmpdir())));

  posixOnly('needs file modes')('keeps a file that can no longer be read', async () => {
    const [folder, kept, state] = [scratch(), scratch(), scratch()].map(
      (made) => (fs.chmodSync(made, 0o777), made),
    );
    const { copy, json } = commandsIn(folder, {
      ...configured({ safetyCopies: { to: kept }, persistentPaths: [folder, kept] }),
      XDG_STATE_HOME: state,
    });
    const options = optionsFor(folder, { git: { env: { ...process.env, XDG_STATE_HOME: state } } });
    await asOrdinaryUser(async () => {
      await copy(write(folder, { 'deep/a': 'one' }));
      fs.chmodSync(path.join(folder, 'deep/a'), 0);
      assert.match(
        (await copy()).warnings.join(),
        /could not be read \(EACCES\), so the copy has it as it was/,
      );
      assert.equal((await json('history')).copies[0].counts.files, 1);
      const writer = new Copier(
        await CheckoutCopies.open(folder, { kind: 'folder', where: kept }, () => options),
      );
      const scanned = { lookedAt: Date.now(), scan: await scanOf(folder) };
      fs.chmodSync(path.join(folder, 'deep'), 0);
      const { uncovered } = await writer
        .copySoon({ scanned }, true)
        .finally(() => fs.chmodSync(path.join(folder, 'deep'), 0o700));
      assert.match(uncovered[0].sentence, /so the copy has it as it was/);
    });
  });
});
