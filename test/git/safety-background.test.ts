// start, stop and status.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { BACKGROUND_JOB } from '../../src/system/variables';
import { choose } from '../../src/safety/checkout/whereabouts';
import { appendToLog, logOf } from '../../src/safety/copying/log';
import { Key } from '../../src/safety/store/key';
import { built } from '../support/built';
import { cliInProcess } from '../support/cli';
import { sandbox, scratch, write } from '../support/environment';
import { isRunning } from '../support/fake-git';
import { linuxOnly, posixOnly } from '../support/gates';
import { git } from '../support/git';
import { lines, onLaptop } from '../support/laptop';
import { filesIn, steps } from '../support/rescue';
import {
  backgroundCopiers,
  bareRepositoryIn,
  commandsIn,
  copiersOf,
  copiesIn,
  inSandbox,
  read,
} from '../support/safety';
import { fingerprint } from '../support/trees';
import { becomes } from '../support/wait';

const statusOf = async ({ run }) => {
  const { status, stdout } = await run('status', '--json');
  return { exit: status, ...JSON.parse(stdout) };
};

/** Runs the process that `start` leaves behind, here. */
async function copyInThisProcess({ repo, env, options, open }) {
  const { identity, address } = await open();
  choose(identity.folder, options, address);
  return {
    running: cliInProcess(['start', repo], { env: { ...env, [BACKGROUND_JOB]: 'copy' } }),
    log: () => fs.readFileSync(logOf(identity.folder, env), 'utf8'),
  };
}

describe('a background copier', () => {
  const started = [];
  const stoppedLater = (made) => (started.push(made), made);
  afterEach(async () => {
    for (const { run } of started.splice(0)) await run('stop');
  });

  posixOnly('needs process groups')(
    'outlives its terminal, is started once, and makes a last copy when it is stopped',
    async () => {
      const made = stoppedLater(inSandbox());
      const { repo, env, run, exported } = made;
      const terminal = spawn('sh', ['-c', '"$0" "$1" start; read line', process.execPath, built('src/cli')], {
        cwd: repo,
        env: { ...process.env, ...env },
        detached: true,
      });
      assert.match(String(await once(terminal.stdout, 'data')), /^Copying .* in the background/);
      process.kill(-terminal.pid, 'SIGHUP');
      await once(terminal, 'exit');

      assert.match((await run('start', '--to', scratch())).stdout, /being copied already, to another place/);
      const [pid, ...others] = backgroundCopiers(made);
      write(repo, { new: '' });
      await becomes(async () => (await statusOf(made)).exit, 0);
      assert.match((await run('status')).stdout, /A copier is running/);
      assert.match((await run()).stdout, /Safety copies are on\. No work is waiting\./);

      write(repo, { last: '' });
      assert.deepEqual([(await run('stop')).stdout, others], ['Made a last copy, and stopped.\n', []]);
      assert.deepEqual(filesIn((await exported()).file), ['file.txt', 'last', 'new']);
      await becomes(() => isRunning(pid), false);
    },
  );

  it('follows worktrees that come and go, logs its copies, and is stopped from any of them', async () => {
    const made = inSandbox();
    const { repo, env, options, history } = made;
    const { running, log } = await copyInThisProcess(made);
    const [one, two] = ['one', 'two'].map((name) => path.join(repo, '..', name));
    for (const folder of [one, two]) {
      git.run(repo, 'worktree', 'add', '-q', '--detach', folder);
      write(folder, { theirs: '' });
      await becomes(async () => (await history()).some((row) => row.folder === folder), true);
    }
    git.run(repo, 'worktree', 'remove', '--force', one);
    await becomes(() => copiersOf({ repo: one, options }), []);
    assert.equal((await cliInProcess(['stop', two], { env })).status, 0);
    assert.equal((await running).status, 0);
    assert.match(log(), /Copied 1 file.*, from \S+two\n/);
  });

  for (const [kind, to] of Object.entries({
    folder: (kept) => kept,
    git: (kept) => `git+${pathToFileURL(bareRepositoryIn(kept))}`,
  })) {
    it(`sends the work that its worktrees had before it began, to a ${kind} destination`, async () => {
      const made = inSandbox({}, { to });
      const sides = ['one', 'two'].map((name) => {
        steps(made.repo, `worktree add -q --detach ../${name}`);
        return write(path.join(made.repo, '..', name), { [name]: 'theirs' });
      });
      const { running, log } = await copyInThisProcess(made);
      const logged = () => sides.map((side) => log().split(`, from ${side}\n`).length - 1);
      await becomes(logged, [1, 1]);
      const onNewMachine = await made.next().history();
      assert.deepEqual(
        sides.map((side) => onNewMachine.find(({ folder }) => folder === side).changed),
        [['one'], ['two']],
      );
      assert.equal((await made.run('stop')).status, 0);
      assert.deepEqual([(await running).status, logged()], [0, [1, 1]]);
    });
  }

  it('follows its folder through a move, a new clone and the loss of its notes, and says why it ends', async () => {
    const first = inSandbox();
    const { env, remote, kept, machine } = first;
    const { running, log } = await copyInThisProcess(first);
    const moved = machine(path.join(first.repo, '../renamed'), env);
    const isCopied = async ({ repo, history }, name) => {
      write(repo, { [name]: '' });
      await becomes(
        async () => (await history('--from', kept)).some(({ changed }) => changed.includes(name)),
        true,
      );
    };
    await isCopied(first, 'first');
    fs.renameSync(first.repo, moved.repo);
    await isCopied(moved, 'moved');
    fs.rmSync(moved.repo, { recursive: true });
    git.run(scratch(), 'clone', '-q', remote, moved.repo);
    await isCopied(moved, 'cloned');
    const aside = machine(`${moved.repo}.old`, env);
    fs.renameSync(moved.repo, aside.repo);
    git.run(scratch(), 'clone', '-q', remote, moved.repo);
    await isCopied(aside, 'set-aside');
    assert.deepEqual(copiersOf(moved), []);
    fs.rmSync(aside.repo, { recursive: true });
    await isCopied(moved, 'taken-over');
    for (const folder of [env.XDG_STATE_HOME, path.join(moved.local, '../folders')])
      fs.rmSync(folder, { recursive: true, maxRetries: 5 });
    await becomes(() => copiersOf(moved).length, 1);
    await isCopied(moved, 'forgotten');
    assert.deepEqual([(await moved.run('stop')).stderr, (await running).status], ['', 0]);
    assert.match(log(), /The copier ends, as it was asked to stop\n$/);
  });

  it('follows its folder when one above it is renamed', async () => {
    const { remote, env, kept, machine } = inSandbox();
    const [before, after] = ['before', 'after'].map((name) => path.join(remote, '..', name));
    git.run(scratch(), 'clone', '-q', remote, path.join(before, 'app'));
    const { running, log } = await copyInThisProcess(
      machine(write(path.join(before, 'app'), { new: '' }), env),
    );
    await becomes(() => copiesIn(kept).length, 1);
    fs.renameSync(before, after);
    const moved = machine(write(path.join(after, 'app'), { newer: '' }), env);
    await becomes(log, /Copied 2 files.*after.app/);
    assert.deepEqual([(await moved.run('stop')).status, (await running).status], [0, 0]);
  });

  it('of a folder of projects is found from inside each, also one that was stopped before, and a plain subfolder has hooks too', async () => {
    const [code, kept] = [scratch('code'), scratch('kept')];
    const all = stoppedLater(onLaptop(write(code, { 'notes/a': lines('note', 30) })));
    const app = all.at(write(git.create(path.join(code, 'app')), { new: lines('new', 30) }));
    await app.run('stop');
    await all.run('start', '--to', kept);
    const { exit, copying, destination } = await statusOf(app);
    assert.deepEqual([exit, copying, destination], [0, true, kept]);
    for (const name of ['app/new', 'notes/a']) fs.rmSync(path.join(code, name));
    assert.deepEqual((await app.json('undo')).restored, ['app/new']);
    await all.at('notes').hook('in the notes');
    assert.ok(await all.idBefore('in the notes'));
    assert.match((await app.run('stop')).stdout, /^Made a last copy of \S+, and stopped/);
  });

  it('keeps a bounded log', () => {
    const folder = scratch();
    for (let count = 0; count < 2000; count++) appendToLog(path.join(folder, 'log'), 'x'.repeat(1000));
    assert.ok(fs.readdirSync(folder).reduce((sum, name) => sum + read(folder, name).length, 0) < 550_000);
  });

  const ENDS = {
    'is gone': () => undefined,
    'holds another project now': (repo) =>
      git.run(scratch(), 'clone', '-q', git.create(write(scratch(), { other: '' })), repo),
  };
  for (const [cause, replace] of Object.entries(ENDS))
    it(`ends when its folder ${cause}`, async () => {
      const made = inSandbox();
      const { running, log } = await copyInThisProcess(made);
      await becomes(() => copiesIn(made.kept).length, 1);
      fs.rmSync(made.repo, { recursive: true });
      replace(made.repo);
      await running;
      assert.match(log(), new RegExp(`The copier ends, as \\S+ ${cause}`));
    });

  it('gives way to one that has a new key', async () => {
    const made = inSandbox();
    const keyed = stoppedLater(
      made.machine(made.repo, { ...made.env, RUN_CONTEXT_KEY: await Key.generate() }),
    );
    await made.run('start');
    const [pid] = backgroundCopiers(made);
    await keyed.run('start');
    await becomes(() => isRunning(pid), false);
    assert.match((await keyed.run('start')).stdout, /being copied already/);
  });

  linuxOnly('reads /proc')(
    'that was killed is not said to run, and its process id is never signalled',
    async () => {
      const made = stoppedLater(inSandbox());
      await made.run('start');
      const [pid] = backgroundCopiers(made);
      const [{ file }] = copiersOf(made);
      process.kill(pid, 'SIGKILL');
      await becomes(() => isRunning(pid), false);
      const bystander = spawn('cat');
      try {
        fs.renameSync(file, file.replace(`background-${pid}-`, `background-${bystander.pid}-`));
        write(made.repo, { new: '' });
        const { exit, copying, current, uncovered } = await statusOf(made);
        assert.deepEqual(
          [exit, copying, current, uncovered],
          [3, false, false, ['new has changed since the last copy']],
        );
        assert.match(
          (await made.run('stop')).stdout,
          /^No background copier was running here\.\nCopied 2 files/,
        );
        assert.equal(isRunning(bystander.pid), true);
      } finally {
        bystander.kill();
      }
    },
  );

  it('starts with a destination that fails, and says so then and when it is stopped', async () => {
    const { run, fails } = stoppedLater(inSandbox({}, { to: () => __filename }));
    assert.match(await fails('start'), /No copy has reached \S+ yet: .* is not a folder\. It keeps trying/);
    assert.match(await fails('stop'), /Stopped, but the last copy failed: .* is not a folder/);
    assert.match((await run('status')).stdout, /^Can't tell whether your work is safe\.\n.*is not a folder/);
  });

  it('needs no destination on a laptop, where later commands find the folder, and needs one in a sandbox', async () => {
    const [{ repo }, XDG_DATA_HOME, lasting] = [git.cloned(), scratch(), scratch()];
    const { run, json } = stoppedLater(commandsIn(write(repo, { 'file.txt': 'edit' }), { XDG_DATA_HOME }));
    assert.match((await run()).stdout, /Safety copies are off \(run-context start\)/);
    assert.match(
      (await run('stop')).stdout,
      /^No background copier was running here\.\nThe hooks make no more copies here.*\n$/,
    );
    assert.match(
      await commandsIn(repo, sandbox([lasting])).fails('start'),
      /start needs --to DEST, such as \S+run-context/,
    );
    assert.match((await run('start')).stdout, /can undo a mistake, but are lost with the disk/);
    await run('stop');
    steps(repo, 'reset -q --hard');
    await json('undo');
    assert.deepEqual([read(repo, 'file.txt'), copiesIn(XDG_DATA_HOME).length > 0], ['edit', true]);
  });
});

describe('status', () => {
  it('says whether all work is pushed or copied, and writes nothing', async () => {
    const made = inSandbox({}, { to: (kept) => path.join(kept, 'new') });
    const { repo, kept, env, copy, run } = made;
    const verdict = async () => {
      const before = [repo, kept, env.XDG_STATE_HOME].map((folder) => fingerprint(folder));
      const { exit, current, lastCopyAt, bytes } = await statusOf(made);
      assert.deepEqual(
        [repo, kept, env.XDG_STATE_HOME].map((folder) => fingerprint(folder)),
        before,
      );
      return [exit, current, lastCopyAt !== null, bytes > 0];
    };
    assert.deepEqual(await verdict(), [3, false, false, false]);
    await copy();
    assert.deepEqual(await verdict(), [0, true, true, true]);
    assert.match(
      (await run('status')).stdout,
      /^All work is pushed or copied\.\nCopies go to .*\nNo copier is running/,
    );
    assert.equal((await statusOf(made.machine(repo))).exit, 0);
    fs.truncateSync(copiesIn(kept)[0], 0);
    assert.equal((await verdict())[0], 3);
    steps(repo, 'commit -qam done', 'push -q');
    assert.equal((await verdict())[0], 0);
  });

  it('is not content while only this machine has the copy from before a loss', async () => {
    const made = inSandbox();
    const writer = await made.copier();
    write(made.repo, { 'file.txt': lines('mine', 30) });
    await writer.captureAll({});
    steps(made.repo, 'reset -q --hard');
    await writer.captureAll({});
    const { exit, uncovered } = await statusOf(made);
    assert.deepEqual([exit, /only this machine has the copy/.test(uncovered.join())], [3, true]);
    await writer.sendAll();
    assert.equal((await statusOf(made)).exit, 0);
  });

  it('says that a file had no room, and not that it has changed', async () => {
    const made = inSandbox({}, { settings: { maxTotal: '100kB' } });
    await made.copy(write(made.repo, { data: randomBytes(200_000) }));
    assert.match((await statusOf(made)).uncovered.join(), /^\S+data does not fit into the room[^,]*$/);
  });

  it('says why a destination may get nothing', async () => {
    const { run } = inSandbox({}, { settings: { allow: ['git'] } });
    const { status, stdout, stderr } = await run('status');
    assert.deepEqual(
      [status !== 0, /A folder destination is not allowed here/.test(stdout + stderr)],
      [true, true],
    );
  });

  it('covers the linked worktrees', async () => {
    const made = inSandbox();
    steps(made.repo, 'worktree add -qb side ../side');
    const side = made.machine(write(path.join(made.repo, '../side'), { new: 'new' }), made.env);
    await made.copy();
    assert.match((await statusOf(made)).uncovered.join(), /^In the worktree \S+side: new has changed/);
    await side.copy();
    assert.deepEqual([(await statusOf(made)).exit, (await statusOf(side)).exit], [0, 0]);
  });

  it('counts what is not pushed where there is no destination, and does not trust one that is lost too', async () => {
    const { repo, kept, copy, machine } = inSandbox();
    const { run } = commandsIn(repo, { XDG_DATA_HOME: scratch() });
    assert.match((await run('status')).stdout, /1 of your changes is neither pushed nor copied/);
    await copy();
    const doomed = machine(repo, sandbox([], { safetyCopies: { to: kept } }));
    assert.match((await statusOf(doomed)).uncovered.join(), /is lost along with the work/);
  });
});

describe('the line on copies in the first answer', () => {
  it('uses no network, and says when it cannot tell', async () => {
    const lineWith = async (to) => (await inSandbox({}, { to: () => to }).run()).stdout;
    assert.match(
      await lineWith('s3://bucket'),
      /No copier is running \(run-context start\)\. See if work is waiting: run-context status/,
    );
    assert.match(await lineWith(__filename), /Can't tell if work is waiting/);
  });
});
