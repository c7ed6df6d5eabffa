// What counts as a loss, and how a person looks into a copy and takes work back from it.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { parseMoment } from '../../src/safety/history/moment';
import { freshLoss } from '../../src/safety/history/unrestored';
import { cliInProcess } from '../support/cli';
import { inUtc, write } from '../support/environment';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { database } from '../support/laptop';
import { stateOf, steps } from '../support/rescue';
import { inSandbox, later, MINUTE, read, writeSettled } from '../support/safety';
import { fingerprint } from '../support/trees';

const remove = (repo, name) => fs.rmSync(path.join(repo, name), { recursive: true });
const lostIn = async ({ history }) => (await history()).flatMap(({ lost }) => lost);
const LONG = 'a line of work\n'.repeat(40);

/** A checkout with an unpushed commit, a stash, an edit and an old new file, all copied. */
async function withWork() {
  const made = inSandbox({ a: 'a', b: 'b', c: 'c' });
  const { repo } = made;
  steps(repo, 'stash -qm set-aside', 'switch -qc topic');
  git.commit(repo, 'mine', { a: 'committed' });
  await made.copy(writeSettled(repo, { b: LONG, 'new.txt': `new ${LONG}` }, 3600));
  return made;
}

describe('a loss', () => {
  const NO_LOSSES = {
    'a commit and a push': ['add -A', 'commit -qm more', 'push -q origin topic'],
    'an edit and a commit': [(repo) => write(repo, { b: `other ${LONG.slice(200)}` }), 'commit -qam more'],
    'a stash': ['stash -qu'],
    'a popped stash': ['stash pop -q'],
    'a stash that is applied, copied and dropped': [
      'stash apply -q',
      (_, made) => made.copy(),
      'stash drop -q',
    ],
    'a rename': [(repo) => fs.renameSync(path.join(repo, 'new.txt'), path.join(repo, 'moved.txt'))],
    'a move with an edit': [
      (repo, made) => made.copy(write(repo, { 'draft.txt': LONG })),
      (repo) => fs.renameSync(path.join(repo, 'draft.txt'), path.join(repo, 'moved.txt')),
      (repo) => fs.appendFileSync(path.join(repo, 'moved.txt'), 'more'),
    ],
    'a reverted edit that a stash has': [
      'stash -q',
      'stash apply -q',
      (_, made) => made.copy(),
      'checkout -q b',
    ],
    'an amend that rewrites the change': [
      (repo) => write(repo, { a: 'other' }),
      'commit -q --amend -m other a',
    ],
    'a squash with one more line': [
      'reset -q --soft HEAD~',
      (repo) => write(repo, { a: 'committed\nmore' }),
      'commit -qm squashed a',
    ],
    'an edit that is staged over another': [
      'add b',
      (repo, made) => made.copy(write(repo, { b: `${LONG}more` })),
      (repo) => write(repo, { b: `${LONG}other` }),
      'add b',
    ],
    'a stash that keeps what is staged': [
      'add b',
      (repo, made) => made.copy(write(repo, { b: `${LONG}more` })),
      'stash -q --keep-index',
    ],
    'an edit that is committed on another branch, and checked out from there': [
      'switch -qc other',
      (repo) => write(repo, { b: `${LONG}more` }),
      'commit -qm more b',
      'switch -q topic',
      'checkout -q other -- b',
    ],
    'an amend': ['commit -qa --amend -m other'],
    'a soft reset': ['reset -q HEAD~'],
    'a commit and a switch': ['add -A', 'commit -qm more', 'switch -q main'],
    'a rebase': [
      'add -A',
      'commit -qm more',
      'switch -q main',
      'commit -q --allow-empty -m base',
      (_, made) => made.copy(),
      'rebase -q main topic',
    ],
    'a merged branch that is deleted': ['switch -q main', 'merge -q topic', 'branch -qd topic'],
    'a file that git now ignores': [(repo) => write(repo, { '.gitignore': 'new.txt' })],
    'an ordinary edit': [(repo) => write(repo, { b: `other ${LONG.slice(200)}` })],
  };
  const act = async (made, actions) => {
    for (const action of actions)
      await (typeof action === 'string' ? steps(made.repo, action) : action(made.repo, made));
  };
  for (const [title, actions] of Object.entries(NO_LOSSES)) {
    it(`is not ${title}`, async () => {
      const made = await withWork();
      await act(made, actions);
      await made.copy();
      assert.deepEqual([await lostIn(made), await freshLoss(await made.open())], [[], undefined]);
    });
  }

  const LOSSES = {
    'a reverted edit': [['checkout -q b'], ['b']],
    'an edit that is reverted to its staged version': [
      ['add b', (repo, made) => made.copy(write(repo, { b: `${LONG}more` })), 'checkout -q b'],
      ['b'],
      { b: `${LONG}more` },
    ],
    "an edit that another commit's version replaced": [
      [(repo, made) => made.copy(write(repo, { a: 'edit' })), 'checkout -q main -- a'],
      ['a'],
      { a: 'edit' },
    ],
    'a deleted file': [['clean -fq'], ['new.txt']],
    'an emptied file': [[(repo) => write(repo, { b: '' })], ['b']],
    'a file that is mostly cut': [[(repo) => write(repo, { 'new.txt': 'a line' })], ['new.txt']],
    'a reverted edit, with another committed in its place': [
      ['checkout -q b', (repo) => write(repo, { b: 'x' }), 'commit -qm x b'],
      ['b'],
      { b: 'x', 'b.rescued': LONG },
    ],
    'a deleted branch that changed a file which is edited': [
      ['switch -q main', (repo) => write(repo, { a: 'tweak' }), (_, made) => made.copy(), 'branch -qD topic'],
      ['commit "mine"'],
      { a: 'tweak' },
    ],
    'a dropped stash, with another edit of its file': [
      ['stash drop -q', (repo) => write(repo, { 'file.txt': 'x' })],
      ['stash "On main: set-aside"'],
      { 'file.txt': 'x' },
    ],
    'a dropped stash': [['stash drop -q'], ['stash "On main: set-aside"']],
    'a reset commit': [['reset -q --hard HEAD~'], ['b', 'commit "mine"']],
    'a stash that was made and dropped between two copies': [
      ['stash -qu', 'stash drop -q'],
      ['b', 'new.txt'],
    ],
    'all files, tracked ones too': [
      [(repo) => ['a', 'b', 'c', 'new.txt'].forEach((name) => remove(repo, name))],
      ['b', 'new.txt'],
    ],
    'a reset and a clean that two copies saw': [
      ['reset -q --hard', (_, made) => made.copy(), 'clean -fq'],
      ['b', 'new.txt'],
    ],
  };
  for (const [title, [actions, lost, filesAfter]] of Object.entries(LOSSES)) {
    it(`is ${title}, and undo brings it back`, async () => {
      const made = await withWork();
      const before = stateOf(made.repo);
      // The clock stands still, so that the steps are within ten seconds however slow this machine is.
      const [real, now] = [Date.now, Date.now() + MINUTE];
      Date.now = () => now;
      try {
        await act(made, actions);
        const wiped = fingerprint(made.repo);
        assert.deepEqual(
          [(await made.json('undo', '--dry-run')).outcome, fingerprint(made.repo)],
          ['planned', wiped],
        );
        await made.copy();
        assert.deepEqual(await lostIn(made), lost);
        await made.json('undo');
      } finally {
        Date.now = real;
      }
      for (const [name, text] of Object.entries(filesAfter ?? {})) assert.equal(read(made.repo, name), text);
      if (!filesAfter) assert.deepEqual(stateOf(made.repo), before);
      assert.equal(await freshLoss(await made.open()), undefined);
      assert.match(await made.fails('undo'), /no loss to undo/);
    });
  }

  it('is a reset to a fetched commit that changed the same file', async () => {
    const made = inSandbox();
    const other = made.next();
    git.commit(other.repo, 'theirs');
    steps(other.repo, 'push -q');
    await made.copy();
    steps(made.repo, 'fetch -q', 'reset -q --hard origin/main');
    assert.deepEqual((await made.json('undo')).restored, ['file.txt']);
  });

  it('of scratch files raises no sign, and hides no real loss', async () => {
    const made = await withWork();
    const makeAndDelete = async (name) => {
      await made.copy(write(made.repo, { [name]: name }));
      await made.copy((remove(made.repo, name), made.repo));
    };
    await makeAndDelete('first');
    assert.equal(await freshLoss(await made.open()), undefined);
    await later(MINUTE, async () => {
      steps(made.repo, 'reset -q --hard', 'clean -fq');
      for (let count = 0; count < 6; count++) await makeAndDelete(`scratch-${count}`);
      const { stdout } = await made.run('undo');
      assert.match(
        stdout,
        /^Brought back b and new\.txt from.*\n.*\nscratch-5 was lost .*: run-context undo \S+\n[^]*And 2 more losses/,
      );
      assert.deepEqual((await made.json('undo')).restored, ['scratch-5']);
    });
  });
});

describe('undo', () => {
  it('leaves later work alone, and puts the old version beside a file that was edited or committed since', async () => {
    const made = await withWork();
    const { repo, copy, run } = made;
    await copy(write(repo, { c: 'precious' }));
    steps(repo, 'reset -q --hard', 'clean -fq');
    await copy();
    git.commit(repo, 'later', { c: 'committed later' });
    write(repo, { b: 'typed later', other: 'other' });
    assert.match(
      (await run('undo', '--dry-run')).stdout,
      /^Would bring back new\.txt, b\.rescued and c\.rescued/,
    );
    assert.match((await run('undo')).stdout, /b stays as it is, and its earlier version is in b\.rescued/);
    assert.deepEqual(
      ['b', 'b.rescued', 'c', 'c.rescued', 'other'].map((name) => read(repo, name)),
      ['typed later', LONG, 'committed later', 'precious', 'other'],
    );
  });

  it('brings back what was staged, and commits that git has pruned', async () => {
    const { repo, copy, json } = await withWork();
    steps(write(repo, { c: 'staged' }), 'add c');
    await copy(write(repo, { c: 'on disk' }));
    const before = stateOf(repo);
    steps(
      repo,
      'reset -q --hard HEAD~',
      'reflog expire --expire=now HEAD refs/heads/topic',
      'gc -q --prune=now',
    );
    await json('undo');
    assert.deepEqual(stateOf(repo), before);
  });

  posixOnly('needs modes')(
    'brings back a rename, a deletion, a mode and a version that was only staged',
    async () => {
      const { repo, copy, run } = inSandbox({ a: 'a', b: 'b', c: 'c', d: 'd' });
      steps(write(repo, { d: 'only staged' }), 'mv a moved', 'add d');
      fs.chmodSync(path.join(repo, 'b'), 0o755);
      remove(repo, 'c');
      await copy(write(repo, { d: 'd' }));
      const before = stateOf(repo);
      steps(repo, 'reset -q --hard');
      assert.deepEqual([(await run('undo')).status, stateOf(repo)], [0, before]);
    },
  );

  it('finds a wipe in the very step that changed the owner, the remote or the repository', async () => {
    for (const change of [
      (repo) => steps(repo, 'config user.email other@example.invalid'),
      (repo) => steps(repo, 'remote set-url origin https://example.invalid/fork'),
      (repo) => remove(repo, '.git'),
    ]) {
      const { repo, copy, run, fails } = inSandbox();
      await copy();
      steps(repo, 'reset -q --hard');
      change(repo);
      if (!fs.existsSync(path.join(repo, '.git'))) remove(repo, 'file.txt');
      await run('undo');
      assert.deepEqual([read(repo, 'file.txt'), /no loss to undo/.test(await fails('undo'))], ['edit', true]);
    }
  });

  it('gives a dropped commit its branch, or another where that has gone on', async () => {
    const ENDS = [
      [['switch -q main', 'branch -qD topic'], /on topic$/],
      [['switch -q main', 'branch -qf topic main'], /on topic$/],
      [['reset -q --hard HEAD~', 'commit -q --allow-empty -m later'], /on rescued\/topic$/],
      [
        ['reset -q --hard HEAD~', 'commit -q --allow-empty -m later', 'branch rescued/topic'],
        /on rescued\/rescued\/topic$/,
      ],
    ];
    for (const [lines, name] of ENDS) {
      const { repo, json } = await withWork();
      const tip = git.run(repo, 'rev-parse', 'HEAD');
      steps(repo, ...lines);
      assert.match((await json('undo')).refs.join(), name);
      assert.notEqual(git.run(repo, 'branch', '--contains', tip), '');
    }
  });

  it('brings back an inner repository that was deleted whole', async () => {
    const { repo, copy, json } = inSandbox();
    const inner = write(git.create(write(path.join(repo, 'inner'), { a: '' })), { new: 'new' });
    const before = stateOf(inner);
    await copy();
    remove(repo, 'inner');
    await json('undo');
    assert.deepEqual(stateOf(inner), before);
  });

  it('gives back the text of an editor that was closed unsaved, and says when the work is back already', async () => {
    const { repo, copier, run, copy, fails } = inSandbox();
    const writer = await copier();
    const { copy: named } = await writer.copyAll({
      unsaved: { window: '', editors: [{ name: 'Untitled-1', text: 'an idea' }] },
    });
    assert.match(await fails('undo', named.name), /No change is known that followed/);
    await writer.copyAll({ unsaved: { window: '', editors: [] } });
    const [, file] = /The unsaved text of Untitled-1 is in (.*)/.exec((await run('undo')).stdout);
    assert.equal(fs.readFileSync(file, 'utf8'), 'an idea');
    steps(repo, 'reset -q --hard');
    await copy();
    write(repo, { 'file.txt': 'edit' });
    assert.match((await run('undo')).stdout, /^That is here already/);
  });
});

describe('one file from a copy', () => {
  it('is found by a time, compared, restored alone, and that is undone', async () => {
    const { repo, copy, run, json, fails } = inSandbox();
    await copy(write(repo, { 'f.js': 'worked\n' }));
    await later(25 * MINUTE, () => copy(write(repo, { 'f.js': 'broken\n', 'file.txt': 'other' })));
    await later(30 * MINUTE, async () => {
      assert.match(
        (await run('diff', '--at', '20m', '--only', 'f.js')).stdout,
        /^diff --git a\/f\.js b\/f\.js\n[^]*\n-worked\n\+broken\n$/,
      );
      assert.deepEqual(
        [(await json('restore', '--at', '20m', '--only', 'f.js', '--dry-run')).replaced, read(repo, 'f.js')],
        [['f.js'], 'broken\n'],
      );
      assert.match(
        (await run('restore', '--at', '20m', '--only', 'f.js')).stdout,
        /^Brought back f\.js.*\nTo take that back: run-context undo \w{7}\n$/,
      );
      assert.deepEqual([read(repo, 'f.js'), read(repo, 'file.txt')], ['worked\n', 'other']);
      await json('undo');
      assert.equal(read(repo, 'f.js'), 'broken\n');
      assert.match(await fails('diff', '--at', '2h'), /No copy is as old as 2h/);
      assert.match(await fails('diff', '--at', 'soon'), /--at takes ISO 8601/);
      assert.match(await fails('diff', 'name', '--at', '2h'), /can't go with the name/);
      assert.match(await fails('restore', '--only', 'never'), /has no never: the file was not there then/);
    });
  });

  posixOnly('needs modes and symlinks')(
    'is as its commit had it where the copy does not hold it, with its mode, and can be a folder',
    async () => {
      const { repo, copy, json } = inSandbox({ 'src/a': 'a', 'src/b': 'b', 'src/run': 'run' });
      fs.symlinkSync('a', path.join(repo, 'src/link'));
      fs.chmodSync(path.join(repo, 'src/run'), 0o755);
      const [{ output }, before] = [
        await copy(write(repo, { 'src/data': randomBytes(100) })),
        fingerprint(path.join(repo, 'src')),
      ];
      git.commit(repo, 'later', { 'src/a': 'committed later' });
      steps(repo, 'rm -q src/b src/link src/data');
      fs.chmodSync(path.join(repo, 'src/run'), 0o644);
      await json('restore', output, '--only', 'src');
      assert.deepEqual(fingerprint(path.join(repo, 'src')), before);
      await json('undo');
      assert.equal(read(repo, 'src/a'), 'committed later');
    },
  );

  it('goes beside a database that has a log, and beside a file that no copy may hold', async () => {
    const { repo, copy, json, kept } = inSandbox();
    const { output } = await copy(
      write(repo, { '.env': 'old', 'app.db': database('old'), 'app.db-wal': 'old log' }),
      '--include-ignored',
      '.env',
    );
    write(repo, { '.env': 'new', 'app.db': database('new'), 'file.txt': 'new' });
    await json('restore', output, '--only', '.env', '--only', 'app.db');
    const names = ['.env', 'app.db', 'app.db.rescued', 'app.db.rescued-wal'];
    assert.deepEqual(
      names.map((name) => read(repo, name)),
      ['old', String(database('new')), String(database('old')), 'old log'],
    );

    const forbidden = {
      RUN_CONTEXT_CONFIG: path.join(write(kept, { config: '{"safetyCopies":{"allow":[]}}' }), 'config'),
    };
    const { stdout } = await cliInProcess(['restore', output, '--only', 'file.txt', '--from', kept], {
      cwd: repo,
      env: forbidden,
    });
    assert.deepEqual(
      [/No copy could be made first/.test(stdout), read(repo, 'file.txt'), read(repo, 'file.txt.rescued')],
      [true, 'new', 'edit'],
    );
  });

  it('comes from before a wipe where no copy is named', async () => {
    const { repo, copy, json } = inSandbox();
    await copy();
    steps(repo, 'reset -q --hard');
    await copy();
    assert.deepEqual((await json('restore', '--only', 'file.txt')).restored, ['file.txt']);
  });

  it('is found by times as people type them', async () => {
    const now = Date.parse('2027-01-05T10:00:30Z');
    const read = (text) => new Date(parseMoment(text, now) ?? 0).toISOString().slice(5, 19);
    assert.deepEqual(
      await inUtc(() =>
        [
          '20m',
          ' 1h 30min ago',
          '2 Days',
          '9:15',
          '10:00',
          '23:00:05',
          '2027-01-04T08:00z',
          '',
          '20 parsecs',
        ].map(read),
      ),
      [
        ...[
          '01-05T09:40:30',
          '01-05T08:30:30',
          '01-03T10:00:30',
          '01-05T09:15:59',
          '01-05T10:00:59',
          '01-04T23:00:05',
          '01-04T08:00:00',
        ],
        ...['01-01T00:00:00', '01-01T00:00:00'],
      ],
    );
  });
});

describe('diff', () => {
  posixOnly('needs symlinks')(
    "is a patch from a dead machine's work to the files here, shows no secret, and changes nothing",
    async () => {
      const made = await withWork();
      fs.symlinkSync('a', path.join(made.repo, 'link'));
      remove(made.repo, 'c');
      await (
        await made.copier()
      ).copyAll({ unsaved: { window: '', editors: [{ name: path.join(made.repo, 'a'), text: 'typed' }] } });
      const fresh = made.next();
      const before = fingerprint(write(fresh.repo, { '.env': 'made-up', mine: '\x1b[2Jmine\n' }));
      const { stdout, stderr } = await fresh.run('diff');
      assert.deepEqual(
        [fingerprint(fresh.repo), /made-up/.test(stdout), /also has unsaved changes to/.test(stderr)],
        [before, false, true],
      );
      git.feed(made.repo, stdout, 'apply');
      remove(fresh.repo, '.env');
      assert.deepEqual(fingerprint(made.repo, { skipGit: true }), fingerprint(fresh.repo, { skipGit: true }));
      assert.match(
        (await cliInProcess(['diff'], { env: fresh.env, cwd: fresh.repo, isTTY: true })).stdout,
        /^\+\\u001b\[2Jmine$/m,
      );
    },
  );

  it('compares only what the copy holds where its commit is not here, and says so', async () => {
    const made = inSandbox({ a: 'a' });
    const behind = made.next();
    git.commit(made.repo, 'pushed later', { a: 'pushed' });
    steps(made.repo, 'push -q');
    assert.match(await behind.fails('diff'), /no copy of this project/);
    await made.copy(write(made.repo, { new: 'new' }));
    const { stdout, stderr } = await behind.run('diff');
    assert.deepEqual(
      [stdout.match(/^diff.*/gm), /which is not here/.test(stderr)],
      [['diff --git a/new a/new'], true],
    );
    assert.match(await behind.fails('restore', '--only', 'a'), /builds on commit \w+, which is not here/);
  });
});
