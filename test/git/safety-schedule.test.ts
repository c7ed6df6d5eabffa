// When copies are made: under --watch, and in a window.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { bundleCommand } from '../../scripts/lib/build';
import { foldersAt } from '../../src/safety/checkout/known-folders';
import { addressFor, offerKey, shouldOffer } from '../../src/safety/copying/consent';
import { CopyScheduler } from '../../src/safety/copying/scheduler';
import { Key } from '../../src/safety/store/key';
import { WatchedCheckout } from '../../src/safety/copying/watched-checkout';
import { WindowCopies } from '../../src/safety/copying/window-copies';
import { built } from '../support/built';
import { cliInProcess } from '../support/cli';
import { sandbox, scratch, write } from '../support/environment';
import { posixOnly, withMounts } from '../support/gates';
import { filesIn, optionsFor, steps } from '../support/rescue';
import {
  clientStore,
  COMPUTER,
  copiesIn,
  inSandbox,
  ownFolders,
  whileWatching,
  writeSettled,
} from '../support/safety';
import { becomes } from '../support/wait';

const changedLast = async ({ history }) => (await history())[0]?.changed;

describe('rescue --watch', () => {
  it('copies each change, says when the folder is gone, and goes on when it is back', () => {
    const made = inSandbox();
    const { repo, kept } = made;
    return whileWatching(made, async (output) => {
      fs.renameSync(kept, `${kept}-away`);
      write(repo, { new: '' });
      await becomes(() => output.stderr, /No copy was made: .* is gone.*Trying again/);
      fs.renameSync(`${kept}-away`, kept);
      await becomes(() => output.stdout, /Copied 2 files/);
    });
  });

  it('sees a wipe, and stores a large file in a turn of its own', () => {
    const made = inSandbox();
    return whileWatching(made, async () => {
      steps(made.repo, 'reset -q --hard');
      await becomes(async () => (await made.history()).at(-1).lost, ['file.txt']);
      writeSettled(made.repo, { 'model.bin': randomBytes(9e6) });
      await becomes(() => changedLast(made), ['model.bin']);
    });
  });

  it('misses no edit in a folder that was made, moved or no longer ignored a moment ago', () => {
    const made = inSandbox({ '.gitignore': 'later/\n' });
    const { repo } = made;
    write(repo, { 'later/a': 'one' });
    return whileWatching(made, async () => {
      const isCopied = async (name, text) => {
        write(repo, { [name]: text });
        await becomes(async () => (await made.exported()).read(`repositories/1/files/${name}`), text);
      };
      await isCopied('new/deep/er/a', 'one');
      fs.renameSync(path.join(repo, 'new'), path.join(repo, 'moved'));
      await isCopied('moved/deep/er/a', 'two');
      await isCopied('moved/deep/er/a', 'three');
      await isCopied('.gitignore', 'other/\n');
      await isCopied('later/a', 'four');
    });
  });

  it('misses no edit after a burst of 50,000 events', () => {
    const made = inSandbox();
    return whileWatching(made, async () => {
      // Nothing reads the system's queue meanwhile, so it overflows, and the last events are dropped.
      const files = ['one', 'two'].map((name) => fs.openSync(path.join(made.repo, name), 'w'));
      for (let count = 0; count < 50_000; count++) fs.writeSync(files[count % 2], 'x', 0);
      files.forEach((file) => fs.closeSync(file));
      for (const text of ['in the burst', 'after it']) {
        write(made.repo, { 'unseen/a': text });
        await becomes(async () => (await made.exported()).read('repositories/1/files/unseen/a'), text);
      }
    });
  });

  withMounts('misses no edit when the system has no watches left', async () => {
    const made = inSandbox();
    // The limit belongs to the new user namespace, so the machine's own is untouched.
    const limited = [
      '--map-root-user',
      'sh',
      '-ec',
      'echo 0 >/proc/sys/user/max_inotify_watches; exec "$@"',
      'sh',
    ];
    const command = [process.execPath, built('src/cli'), 'rescue', made.repo, '--watch'];
    const child = spawn('unshare', [...limited, ...command], {
      env: { ...process.env, ...made.env },
      stdio: 'ignore',
    });
    try {
      for (const name of ['one', 'deep/two']) {
        await becomes(() => copiesIn(made.kept).length > 0, true);
        write(made.repo, { [name]: '' });
        await becomes(() => changedLast(made), [name]);
      }
    } finally {
      child.kill();
      await once(child, 'exit');
    }
  });

  it('misses no edit on a mount that gives no events, and nor does a window', async () => {
    const made = inSandbox();
    const { repo: root, options } = made;
    // A write through a hard link in another folder reaches no watch, as on such a mount.
    const unwatched = path.join(scratch(), 'file.txt');
    fs.linkSync(path.join(root, 'file.txt'), unwatched);
    options.place.givesNoEvents = () => true;
    const address = options.place.facts.declared.safetyCopies.to;
    const listener = { onStatus: () => undefined, onChange: () => undefined, onOutcome: () => undefined };
    const inputs = {
      ...options,
      address,
      window: '',
      readUnsaved: async () => [],
      currentScan: async () => undefined,
    };
    for (const start of [
      () => WatchedCheckout.start({ root, address, role: 'watch', probe: async () => options, ...listener }),
      () => new WindowCopies(() => inputs, listener),
    ]) {
      const copier = await start();
      try {
        copier.configure?.();
        for (const text of ['one', 'two']) {
          fs.writeFileSync(unwatched, text);
          await becomes(async () => (await made.exported()).read('repositories/1/files/file.txt'), text);
        }
      } finally {
        copier.dispose();
      }
    }
  });

  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    posixOnly('needs signals')(`makes a last copy on ${signal}`, async () => {
      const { repo, env, exported } = inSandbox();
      const child = spawn(process.execPath, [built('src/cli'), 'rescue', repo, '--watch', '--json'], {
        env: { ...process.env, ...env },
        timeout: 60_000,
      });
      await once(child.stdout, 'data');
      write(repo, { last: '' });
      child.kill(signal);
      assert.deepEqual(await once(child, 'exit'), [0, null]);
      assert.deepEqual(filesIn((await exported()).file), ['file.txt', 'last']);
    });
  }

  posixOnly('needs signals')('takes up a key after the command has been uninstalled', async () => {
    const [installed, config] = [scratch('installed'), scratch('config')];
    // A destination that fails makes the watcher read the key anew for its next copy.
    const destination = path.join(write(scratch(), { copies: 'a file' }), 'copies');
    const { repo, env, exported } = inSandbox(
      {},
      { to: () => destination, variables: { XDG_CONFIG_HOME: config } },
    );
    bundleCommand(installed);
    const child = spawn(process.execPath, [path.join(installed, 'cli.js'), 'rescue', repo, '--watch'], {
      env: { ...process.env, ...env },
      timeout: 60_000,
    });
    const exited = once(child, 'exit');
    let stderr = '';
    child.stderr.on('data', (chunk) => (stderr += chunk));
    await becomes(() => stderr, /is not a folder/);

    fs.rmSync(installed, { recursive: true });
    write(config, { 'run-context/key.txt': await Key.generate() });
    fs.rmSync(destination);
    fs.mkdirSync(destination, { recursive: true });
    child.kill();
    assert.deepEqual(await exited, [0, null], stderr);
    assert.deepEqual(filesIn((await exported()).file), ['file.txt']);
  });

  it('ends with 1 when its last copy fails', async () => {
    const { repo, env } = inSandbox();
    const abort = new AbortController();
    const running = cliInProcess(['rescue', repo, '--to', __filename, '--watch'], {
      env,
      signal: abort.signal,
    });
    await becomes(() => running.result.stderr, /is not a folder/).finally(() => abort.abort());
    assert.equal((await running).status, 1);
  });
});

describe('the scheduler', () => {
  let scheduler;
  afterEach(() => scheduler.dispose());
  const schedule = (copier, options = {}) =>
    (scheduler = new CopyScheduler({
      open: async () => copier,
      inputs: () => ({}),
      sweepMs: () => undefined,
      onStatus: () => undefined,
      ...options,
    }));

  it('shows a hung destination as slow, and never as copied', async () => {
    const copier = await inSandbox().copier();
    const [states, gate, { destination }] = [[], new EventTarget(), copier.copies];
    const [released, put] = [once(gate, 'open'), destination.put.bind(destination)];
    let isHung = false;
    destination.put = (...args) => ((isHung = true), released.then(() => put(...args)));
    schedule(copier, { onStatus: ({ state }) => states.push(state), slowAfterMs: 1 });
    await becomes(() => [isHung, scheduler.status.state], [true, 'slow']);
    assert.equal(states.includes('current'), false);
    gate.dispatchEvent(new Event('open'));
    await becomes(() => scheduler.status.state, 'current');
  });

  it('finds with a sweep an edit that no event reported, and a destination that has gone', async () => {
    const made = inSandbox();
    schedule(await made.copier(), { sweepMs: () => 1 });
    await becomes(() => scheduler.status.state, 'current');
    write(made.repo, { unreported: '' });
    await becomes(() => changedLast(made), ['unreported']);
    fs.renameSync(made.kept, `${made.kept}-away`);
    await becomes(() => String(scheduler.status.problem), /is gone/);
  });

  it('fails when a large file has its turn and the destination refuses it', async () => {
    const made = inSandbox();
    writeSettled(made.repo, { 'model.bin': randomBytes(9e6) });
    const [copier, problems] = [await made.copier(), new Set()];
    schedule(copier, {
      onOutcome: () => (copier.copies.destination.put = () => Promise.reject(new Error('No more'))),
      onStatus: ({ problem }) => problems.add(problem),
    });
    await becomes(() => problems.has('No more'), true);
  });

  it("shows a copy on the user's computer only once the store has kept it, and else makes it again", async () => {
    const [values, heldWhenCurrent] = [new Map(), []];
    let rounds = 0;
    schedule(await inSandbox().copier(COMPUTER, clientStore(values)), {
      // Another window's update replaces the first copy, just after that was read back.
      onOutcome: () => ++rounds === 1 && values.clear(),
      onStatus: ({ state }) => state === 'current' && heldWhenCurrent.push(values.size > 0),
    });
    await becomes(() => heldWhenCurrent, [true]);
  });

  it("does not count a copy on the user's computer sooner for being asked again", async () => {
    const copier = await inSandbox().copier(COMPUTER, clientStore());
    copier.copies.destination.flushMs = 3_600_000;
    await schedule(copier).copyNow();
    assert.deepEqual(await scheduler.copyNow(), { state: 'pending', dueAt: undefined });
  });

  it("copies before a deadline, whatever the destination's pace", async () => {
    const { repo, kept, env, options, copier } = inSandbox();
    const paced = await copier();
    paced.copies.destination.minIntervalMs = 3_600_000;
    schedule(paced);
    await becomes(() => scheduler.status.state, 'current');
    const RUN_CONTEXT_DEADLINE = new Date(Date.now() + 92_000).toISOString();
    Object.assign(options, {
      place: optionsFor(write(repo, { last: '' }), { env: { ...env, RUN_CONTEXT_DEADLINE } }).place,
    });
    scheduler.changed();
    await becomes(() => copiesIn(kept).length, 2);
  });
});

describe('a destination that takes one write in a while', () => {
  async function pacedCopier(made, put?) {
    const copier = await made.copier();
    Object.assign(copier.copies.destination, { minIntervalMs: 3_600_000 }, put && { put });
    return copier;
  }

  it('keeps its turn after a write that was cut off, as by a restart of the copier', async () => {
    const made = inSandbox();
    const cutOff = await pacedCopier(made, () => Promise.reject(new Error('Aborted')));
    await assert.rejects(cutOff.copySoon({}, false), /Aborted/);
    const { dueInMs } = await (await pacedCopier(made)).copySoon({}, false);
    assert.deepEqual([dueInMs, copiesIn(made.kept).length], [undefined, 1]);
  });

  it('fails at each try while it refuses, and never passes for one that only waits', async () => {
    const copier = await pacedCopier(inSandbox(), () => Promise.reject(new Error('Refused')));
    for (let tries = 0; tries < 2; tries++) await assert.rejects(copier.copySoon({}, false), /Refused/);
  });

  it("counts another writer's write that is under way", async () => {
    const made = inSandbox();
    const [writing, asking] = [await pacedCopier(made), await pacedCopier(made)];
    const { destination } = writing.copies;
    const put = destination.put.bind(destination);
    let restMs;
    destination.put = (...groups) => ((restMs ??= asking.mirror.restMs()), put(...groups));
    await writing.copySoon({}, false);
    assert.ok((await restMs) > 0);
  });
});

describe("a window's copies", () => {
  const NO_ANSWER = { toComputer: false, isOff: false, declined: [] };
  const windows = [];
  afterEach(() => windows.splice(0).forEach((copies) => copies.dispose()));
  function open(
    repo,
    env,
    { consent = NO_ANSWER, trusted = true, store = clientStore(), unsaved = [] } = {},
  ) {
    const options = optionsFor(repo, { env, git: { trusted, env: { ...process.env, ...env } } });
    const inputs = {
      ...options,
      store,
      window: String(windows.length),
      address: addressFor(options.place, consent, true),
      readUnsaved: async () => unsaved,
      currentScan: async () => undefined,
    };
    const copies = new WindowCopies(() => inputs, { onChange: () => undefined, onOutcome: () => undefined });
    copies.configure();
    windows.push(copies);
    return { copies, store, inputs };
  }
  const isCurrent = ({ copies }) => becomes(() => copies.coverage.state, 'current');

  it('do nothing before consent, after Turn Off, without trust, or on a laptop that was not asked', async () => {
    const { repo, kept, env } = inSandbox();
    for (const [variables, options] of [
      [sandbox([kept]), {}],
      [env, { consent: { ...NO_ANSWER, isOff: true } }],
      [env, { trusted: false }],
      [{}, { consent: { ...NO_ANSWER, toComputer: true } }],
    ]) {
      const { copies, store } = open(repo, variables, options);
      copies.changed();
      await copies.copyNow();
      assert.deepEqual([copies.coverage, store.keys(), fs.readdirSync(kept)], [undefined, [], []]);
    }
  });

  it('are offered until that is declined, where work is known to be lost', () => {
    const { repo } = inSandbox();
    const { place } = optionsFor(repo, { env: sandbox() });
    const offers = (where, consent, doomed = 1) =>
      shouldOffer(where, { ...NO_ANSWER, ...consent }, true, doomed);
    assert.equal(offers(place, {}), true);
    const refusals = [
      offers(place, {}, 0),
      offers(place, { declined: [offerKey(place)] }),
      offers(place, { toComputer: true }),
      offers(optionsFor(repo).place, {}),
    ];
    assert.deepEqual(refusals, [false, false, false, false]);
  });

  it('hold unsaved editors, and count as copied only while nothing has changed', async () => {
    const unsaved = [{ name: 'Untitled-1', text: 'one' }];
    const window = open(inSandbox().repo, sandbox(), {
      consent: { ...NO_ANSWER, toComputer: true },
      unsaved,
    });
    const { copies, store } = window;
    await isCurrent(window);
    unsaved[0] = { name: 'Untitled-1', text: 'two' };
    copies.changed();
    assert.equal(copies.coverage.state, 'pending');
    await isCurrent(window);
    const records = store.keys().filter((key) => key.endsWith('.copy'));
    assert.deepEqual([records.length, copies.opened[0].destination.kind], [2, 'computer']);
  });

  it('make one series with another window, a watcher and a hook, and copy nothing twice', async () => {
    const made = inSandbox();
    const { repo, kept, env, history } = made;
    await whileWatching(made, async () => {
      const both = ['one', 'two'].map((text) =>
        open(repo, env, { unsaved: [{ name: `Untitled-${text}`, text }] }),
      );
      await Promise.all(both.map(isCurrent));
      const before = copiesIn(kept).length;
      write(repo, { new: '' });
      const hook = cliInProcess(['rescue', '--hook', 'claude'], {
        env,
        input: JSON.stringify({ cwd: repo }),
      });
      await Promise.all([hook, ...both.map(({ copies }) => copies.copyNow())]);
      const [{ counts }] = await history();
      assert.deepEqual(
        [fs.readdirSync(kept).length, copiesIn(kept).length - before, counts.files, counts.unsaved],
        [1, 1, 2, 2],
      );
    });
  });

  it("give an agent's hook their destination, until they are turned off", async () => {
    const [{ repo, remote, kept }, folders] = [inSandbox(), ownFolders()];
    const window = open(repo, { ...sandbox([remote, kept], { safetyCopies: { to: kept } }), ...folders });
    await isCurrent(window);
    const copiesAfterHook = async (name) => {
      const input = JSON.stringify({ cwd: write(repo, { [name]: '' }) });
      await cliInProcess(['rescue', '--hook', 'claude'], { env: folders, input });
      return copiesIn(kept).length;
    };
    assert.equal(await copiesAfterHook('one'), 2);
    window.inputs.address = undefined;
    window.copies.configure();
    await becomes(() => foldersAt(repo, folders)[0].chosen.isOn, false);
    assert.equal(await copiesAfterHook('two'), 2);
  });

  it('follow an ignored file that is asked for', async () => {
    const made = inSandbox({ '.gitignore': 'data/\n' }, { settings: { include: ['data'] } });
    const window = open(write(made.repo, { 'data/a': '1' }), made.env);
    await isCurrent(window);
    write(made.repo, { 'data/a': '2' });
    window.copies.ignoredChanged();
    await becomes(() => changedLast(made), ['data/a']);
  });

  it('keep an ignored secret on this machine when it changes', async () => {
    const made = inSandbox({ '.gitignore': '.env\n' });
    const window = open(made.repo, made.env);
    await isCurrent(window);
    window.copies.schedulers.forEach((scheduler) => (scheduler.options.sweepMs = () => 1));
    write(made.repo, { '.env': 'KEY=made-up' });
    window.copies.ignoredChanged();
    await becomes(() => copiesIn(made.local).length, 2);
    assert.equal(copiesIn(made.kept).length, 1);
  });

  it('show a forbidden or temporary destination as such', async () => {
    const { repo, kept } = inSandbox();
    const forbidden = open(repo, sandbox([], { safetyCopies: { to: kept, allow: [] } }));
    await becomes(() => String(forbidden.copies.coverage.problem), /not allowed here/);
    const temporary = open(repo, sandbox([], { safetyCopies: { to: kept } }));
    await becomes(() => temporary.copies.coverage.state, 'temporary');
  });
});
