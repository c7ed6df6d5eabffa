// Which copy a restore takes, and what a window offers.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { summarize } from '../../src/rescue/restore/restore';
import { Listing } from '../../src/safety/history/listing';
import { wayBackOf } from '../../src/safety/history/offers';
import { unrestoredWork } from '../../src/safety/history/unrestored';
import { saveFolder } from '../../src/safety/checkout/known-folders';
import { shortId } from '../../src/safety/store/names';
import { Presence } from '../../src/safety/checkout/presence';
import { built } from '../support/built';
import { scratch, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { lines } from '../support/laptop';
import { stateOf, steps } from '../support/rescue';
import { copiesIn, inSandbox, later, MINUTE, partsIn, read } from '../support/safety';

const offersIn = async ({ open }) =>
  (await unrestoredWork(await Listing.ofDestination(await open()))).map(({ name }) => name);
const tearDown = (repo) =>
  fs
    .readdirSync(repo)
    .forEach((name) => name === '.git' || fs.rmSync(path.join(repo, name), { recursive: true }));

describe('the way back', () => {
  it("is offered until it is restored, and is settled once the next checkout's copies hold it", async () => {
    const made = inSandbox();
    steps(made.repo, 'switch -qc fix/retry', 'commit -q --allow-empty -m one');
    const [{ output }, fresh] = [await made.copy(), made.next()];
    assert.deepEqual([await offersIn(made), await offersIn(fresh)], [[], [output]]);
    assert.match(
      (await fresh.run()).stdout,
      /Work from 1 other checkout is waiting: run-context restore --from/,
    );
    assert.match((await fresh.run('restore')).stdout, /That is the copy from \w+ \d\d:\d\d/);
    assert.deepEqual(
      [stateOf(fresh.repo), await offersIn(fresh), await offersIn(made.next())],
      [stateOf(made.repo), [], [output]],
    );
    assert.deepEqual([(await fresh.copy()).output], await offersIn(made.next()));
  });

  it('is not offered from a checkout that is still in use here, or where its work has come by another way', async () => {
    const made = inSandbox();
    await made.copy();
    const [copied, fresh] = [made.next(), made.next()];
    write(copied.repo, { 'file.txt': 'edit' });
    const { folder } = (await made.machine(made.repo, fresh.env).open()).identity;
    saveFolder(folder, fresh.options.git.env);
    new Presence(folder, fresh.options.git.env).announce('window');
    assert.deepEqual([await offersIn(copied), await offersIn(fresh)], [[], []]);
  });

  it('is offered under another workspace id only where it shares commits', async () => {
    const made = inSandbox();
    const [{ output }, behindProxy, unrelated] = [
      await made.copy(),
      made.next(),
      made.machine(git.create(write(scratch(), { other: '' }))),
    ];
    git.run(behindProxy.repo, 'remote', 'set-url', 'origin', 'http://proxy.invalid/git/widget');
    assert.deepEqual([await offersIn(behindProxy), await offersIn(unrelated)], [[output], []]);
    assert.match(
      await behindProxy.fails('restore'),
      /no copy of this project in \S+ Find one with run-context history --all/,
    );
  });

  it('is settled by a push, also by the checkout that restored it, and the copies stay', async () => {
    for (const isHandedOn of [false, true]) {
      const made = inSandbox();
      await made.copy();
      const last = isHandedOn ? made.next() : made;
      await last.json('restore');
      steps(write(last.repo, { 'file.txt': 'final' }), 'commit -qam done', 'push -q');
      await last.copy();
      const fresh = made.next();
      assert.deepEqual(
        [await offersIn(fresh), (await fresh.history()).map(({ settled }) => settled)],
        [[], [true]],
      );
      assert.match(await fresh.fails('restore', '--json'), /pushed, restored or dismissed/);
      assert.equal((await fresh.exported()).read('manifest.json').includes('createdAt'), true);
    }
  });

  it('is not settled by a checkout that wiped the restored work before any copy, nor by a stash that may not be copied', async () => {
    const made = inSandbox();
    const [{ output }, next] = [await made.copy(), made.next()];
    await next.json('restore');
    steps(next.repo, 'reset -q --hard');
    await next.copy();
    steps(write(made.repo, { '.env': 'made-up' }), 'stash -qu');
    await made.copy();
    assert.deepEqual(await offersIn(made.next()), [output]);
  });

  it('is not settled by a checkout that dropped the restored work and went on to other work', async () => {
    for (const [setAside, drop] of [
      [[], ['reset -q --hard', 'commit -q --allow-empty -m other']],
      [['stash -q'], ['stash drop -q']],
    ]) {
      const made = inSandbox();
      steps(made.repo, ...setAside);
      const [{ output }, next] = [await made.copy(), made.next()];
      await next.json('restore');
      steps(write(next.repo, { other: '' }), ...drop);
      await next.copy();
      assert.ok((await offersIn(made.next())).includes(output));
    }
  });

  it('names a loss that nobody undid, also once all later work is pushed', async () => {
    const made = inSandbox();
    const { output } = await made.copy();
    steps(made.repo, 'reset -q --hard');
    await made.copy(write(made.repo, { later: '' }));
    steps(made.repo, 'add -A', 'commit -qm later', 'push -q');
    await made.copy();
    assert.match(
      (await made.next().run('restore')).stdout,
      new RegExp(`file\\.txt was lost .*undo ${shortId(output)}`),
    );
  });

  const ENDINGS = {
    'a wipe': [(repo) => steps(repo, 'reset -q --hard', 'clean -fdq')],
    'a teardown': [tearDown],
    'a teardown that two copies saw': [(repo) => fs.rmSync(path.join(repo, 'new')), tearDown],
    'a teardown and a last line in a log': [(repo) => (tearDown(repo), write(repo, { 'exit.log': 'bye' }))],
  };
  for (const [ending, stages] of Object.entries(ENDINGS)) {
    it(`is the copy from before ${ending}, and the result says so`, async () => {
      const made = inSandbox({ a: 'a', b: 'b' });
      await made.copy(write(made.repo, { new: 'new' }));
      const state = stateOf(made.repo);
      for (const stage of stages) await made.copy((stage(made.repo), made.repo));
      const fresh = made.next();
      assert.match((await fresh.run('restore')).stdout, /ended in a wipe, a teardown/);
      assert.deepEqual(stateOf(fresh.repo), state);
    });
  }

  it('is never a copy of nothing but deletions, which is named unless it is a teardown', async () => {
    for (const [remove, waiting] of [
      [tearDown, 0],
      [(repo) => fs.rmSync(path.join(repo, 'a')), 1],
    ]) {
      const made = inSandbox({ a: 'a', b: 'b' });
      steps(made.repo, 'reset -q --hard');
      await made.copy((remove(made.repo), made.repo));
      const fresh = made.next();
      const { status, stdout } = await fresh.run('restore', '--json');
      assert.deepEqual(
        [status, JSON.parse(stdout).waiting.length, git.run(fresh.repo, 'status', '-s')],
        [1, waiting, ''],
      );
    }
  });

  it('is the last copy once work was added after a wipe, and names the loss with its command', async () => {
    const made = inSandbox();
    const { output } = await made.copy();
    steps(made.repo, 'reset -q --hard');
    await made.copy();
    await made.copy(write(made.repo, { later: 'later' }));
    const fresh = made.next();
    assert.match(
      (await fresh.run('restore', '--from', made.kept)).stdout,
      new RegExp(`file\\.txt was lost .*: run-context undo ${shortId(output)} --from `),
    );
    await fresh.json('undo', output);
    assert.deepEqual(
      [read(fresh.repo, 'file.txt'), read(fresh.repo, 'later'), (await fresh.history()).at(-1).undone],
      ['edit', 'later', true],
    );
  });

  it('is the last copy where the only changed file was written anew, and names the earlier text as lost', async () => {
    const made = inSandbox();
    await made.copy(write(made.repo, { 'file.txt': lines('first attempt', 30) }));
    steps(write(made.repo, { 'file.txt': lines('second attempt', 30) }), 'add file.txt');
    await made.copy();
    const fresh = made.next();
    const { losses } = await fresh.json('restore');
    assert.deepEqual(
      [stateOf(fresh.repo), losses.map(({ lost }) => lost)],
      [stateOf(made.repo), [['file.txt']]],
    );
  });

  it('gives way to the last copy that has the commits, and says why', async () => {
    const made = inSandbox();
    const tip = git.commit(made.repo, 'small');
    await made.copy();
    git.commit(made.repo, 'big', { big: randomBytes(3e5) });
    await made.copy(write(made.repo, { new: 'new' }), '--max-size', '100kB');
    const fresh = made.next();
    assert.match((await fresh.run('restore')).stdout, /The newer copy \S+ lacks its commits/);
    assert.equal(git.run(fresh.repo, 'rev-parse', 'HEAD'), tip);
  });

  it('is none for a checkout that ended in a push', async () => {
    const made = inSandbox();
    await made.copy();
    steps(made.repo, 'commit -qam done', 'push -q');
    await made.copy();
    const listing = await Listing.ofDestination(await made.open());
    assert.equal(await wayBackOf(listing, listing.series[0]), undefined);
  });

  it('is summed up for the question before a restore', async () => {
    const made = inSandbox();
    const [{ output }, listing] = [await made.copy(), await Listing.ofDestination(await made.open())];
    const { branch, counts } = await listing.open(await listing.require(output), summarize);
    assert.deepEqual([branch, counts.files], ['main', 1]);
  });

  it('gives way to the copy before a damaged one, and fails when all are', async () => {
    const made = inSandbox();
    await made.copy();
    const earlier = stateOf(made.repo);
    await made.copy(write(made.repo, { new: 'new' }));
    fs.truncateSync(copiesIn(made.kept)[1], 100);
    const fresh = made.next();
    assert.match((await fresh.run('restore')).stderr, /is damaged, so an older copy is taken/);
    assert.deepEqual(stateOf(fresh.repo), earlier);
    for (const piece of partsIn(made.kept, '.piece')) fs.rmSync(piece);
    assert.match(
      await made.next().fails('restore'),
      /The copy can't be used: one of its pieces is missing\. Nothing was changed/,
    );
    fs.truncateSync(copiesIn(made.kept)[0], 100);
    assert.match((await made.next().run('restore')).stdout, /is waiting: a damaged copy/);
  });

  it('is the newest series, names the others, and a second run goes on to none of them', async () => {
    const made = inSandbox();
    const older = [made, ...Array.from({ length: 5 }, () => made.next())];
    for (const { repo, copy } of older) await copy(write(repo, { old: repo }));
    const [newest, fresh] = [made.next(), made.next()];
    git.commit(newest.repo, 'newest');
    await newest.copy();
    assert.match(
      (await fresh.run('restore')).stdout,
      /is waiting: 1 file on main\. Bring it back: run-context restore \S+\n[^]*And 1 more/,
    );
    for (const run of ['before a copy', 'after a copy']) {
      const { outcome, waiting } = await fresh.json('restore');
      assert.deepEqual(
        [outcome, waiting.length, stateOf(fresh.repo)],
        ['already-there', 6, stateOf(newest.repo)],
        run,
      );
      await fresh.copy();
    }
    assert.equal((await fresh.json('status')).waiting.length, 6);
  });

  it("is this owner's or nobody's, where an agent's address is nobody's, and counts the others aloud", async () => {
    const made = inSandbox();
    const as = (email, machine = made.next()) => (
      git.run(machine.repo, 'config', 'user.email', email),
      machine
    );
    const { output } = await as('alice@example.invalid', made).copy();
    assert.match(
      await as('bob@example.invalid').fails('restore'),
      /The copies of 1 checkout are another owner's/,
    );
    assert.equal((await as('bob@example.invalid').json('restore', output)).outcome, 'restored');
    assert.equal((await as(' Alice@Example.invalid').json('restore')).outcome, 'restored');
    const agent = as('noreply@anthropic.com');
    await agent.copy(write(agent.repo, { theirs: '' }));
    assert.equal((await as('bob@example.invalid').json('restore')).counts.files, 1);
  });

  it("is never a sibling worktree's, which waits only once it is gone", async () => {
    const made = inSandbox();
    steps(made.repo, 'reset -q --hard', 'worktree add -qb side ../side');
    const side = made.machine(path.join(made.repo, '../side'));
    await side.copy(write(side.repo, { theirs: '' }));
    const waiting = async () => JSON.parse((await made.run('restore', '--json')).stdout).waiting.length;
    assert.deepEqual([await waiting(), git.run(made.repo, 'status', '-s')], [0, '']);
    steps(made.repo, 'worktree remove --force ../side');
    assert.equal(await waiting(), 1);
  });

  it('is the only project there is for an empty folder, and for no other', async () => {
    const made = inSandbox();
    await made.copy();
    const into = path.join(scratch(), 'new');
    await made.json('restore', '--into', into);
    assert.deepEqual(stateOf(into), stateOf(made.repo));
    assert.match(await made.fails('restore', '--into', git.create()), /no copy of this project/);
    await made.copy(git.create());
    assert.match(await made.fails('restore', '--into', scratch()), /run-context restore NAME/);
  });

  posixOnly('needs a shell')(
    'of a restore that was killed is not taken for work, and the next restore finishes it',
    async () => {
      const made = inSandbox();
      steps(made.repo, 'switch -qc topic', 'commit -qam mine');
      await made.copy(write(made.repo, { new: 'new' }));
      const fresh = made.next();
      const killer = scriptedGit(
        `[ "$(cat '${fresh.repo}/file.txt')" = first ] || kill -9 $PPID; exec ${git.program} "$@"`,
      );
      const env = { ...process.env, ...fresh.env, PATH: killer.folder };
      assert.equal(
        spawnSync(process.execPath, [built('src/cli'), 'restore'], { cwd: fresh.repo, env }).signal,
        'SIGKILL',
      );
      await fresh.copy();
      for (const { repo, json } of [made.next(), fresh]) {
        await json('restore');
        assert.deepEqual(stateOf(repo), stateOf(made.repo));
      }
    },
  );
});

describe('handing over', () => {
  async function handedOn(carryOn) {
    const codespace = inSandbox();
    steps(codespace.repo, 'switch -qc feat', 'commit -qam evening');
    await codespace.copy(write(codespace.repo, { 'file.txt': 'evening', draft: 'draft' }));
    const laptop = codespace.next();
    await laptop.json('restore');
    carryOn(laptop.repo);
    await later(MINUTE, laptop.copy);
    return { codespace, laptop };
  }

  it('comes back in place after an amend, and undo reverses it', async () => {
    const { codespace, laptop } = await handedOn((repo) => {
      steps(repo, 'commit -q --amend -m night', 'clean -fq');
      write(repo, { 'file.txt': 'night' });
    });
    assert.equal((await codespace.json('restore', '--dry-run')).outcome, 'planned');
    await codespace.json('restore');
    assert.deepEqual(stateOf(codespace.repo), stateOf(laptop.repo));
    await codespace.json('undo');
    assert.deepEqual([read(codespace.repo, 'file.txt'), read(codespace.repo, 'draft')], ['evening', 'draft']);
  });

  it('replaces nothing that was edited since', async () => {
    const { codespace } = await handedOn((repo) => write(repo, { 'file.txt': 'night' }));
    write(codespace.repo, { 'file.txt': 'morning' });
    assert.match(await codespace.fails('restore'), /has work of its own.*--beside/);
    assert.equal(read(codespace.repo, 'file.txt'), 'morning');
  });
});
