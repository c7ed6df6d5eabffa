// Drives the real commands on real folders. Only the clock and the failures of disks and destinations are made up.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { MACHINE_ENV } from '../../scripts/lib/tools';
import { DestinationFull } from '../../src/safety/destinations/destination';
import { FolderDestination } from '../../src/safety/destinations/folder';
import { Listing } from '../../src/safety/history/listing';
import { CheckoutCopies } from '../../src/safety/checkout/copies';
import { cliInProcess } from './cli';
import { configured, scratch, write } from './environment';
import { git } from './git';
import { lines, onLaptop } from './laptop';
import { DAY, MINUTE, ownFolders, partsIn } from './safety';
import { fingerprint } from './trees';

/** Each version of a file is made of lines with a word of its own, by which it is found again. */
const wordsIn = (text) => new Set(text.match(/(work|secret)-\d+-/g));
const filesOf = (repo) => fingerprint(repo, { skipGit: true });
const wordsOnDisk = (repo) =>
  wordsIn(
    Object.keys(filesOf(repo))
      .map((name) => fs.readFileSync(path.join(repo, name), 'utf8'))
      .join(),
  );

/** Makes folders fail as `faults` says. Gives the function that ends that. */
function withFaults(faults, kept) {
  const { prototype } = FolderDestination;
  const real = { list: prototype.list, put: prototype.put, remove: prototype.remove };
  for (const [name, call] of Object.entries(real)) {
    prototype[name] = async function (...args) {
      const isKept = this.folder === kept;
      if (faults.areOff) return call.apply(this, args);
      if (isKept && faults.hang) await (faults.onHang?.(), faults.hang);
      if (isKept && faults.failsIn-- === 0) throw new Error('The destination is away');
      if (name === 'put' && !isKept && faults.diskFullIn-- === 0)
        throw new DestinationFull('The disk is full');
      if (name === 'put' && isKept && faults.losesWriteIn-- === 0) return undefined;
      return call.apply(this, args);
    };
  }
  return () => Object.assign(prototype, real);
}

class World {
  kept = scratch('kept');
  faults = { failsIn: -1, diskFullIn: -1, losesWriteIn: -1 };
  aheadMs = 0;
  made = 0;
  /** The words of the work that was ever called copied, and of what was committed. */
  owed = new Set();
  committed = new Set();
  /** The words in each copy that has been read. */
  read = new Map();

  constructor({ usesGit, keys }) {
    this.remote = usesGit ? git.cloned().remote : undefined;
    this.keys = keys;
    this.machines = [0, 1].map((owner) => this.newMachine(owner));
  }

  newMachine(owner) {
    const config = configured({
      persistentPaths: [path.dirname(this.kept)],
      safetyCopies: { to: this.kept, owner: `owner-${owner}` },
    });
    // A process of its own would escape the made-up clock and faults, so what a hook leaves waits for the next writer.
    const env = {
      ...config,
      ...ownFolders(),
      RUN_CONTEXT_KEY: this.keys?.[owner] ?? '',
      TEST_STARTS_NOTHING: '1',
    };
    return Object.assign(onLaptop(this.makeCheckout(path.join(scratch('machine'), 'app')), env), { owner });
  }

  makeCheckout(folder) {
    if (this.remote) git.run(path.dirname(folder), 'clone', '-q', this.remote, folder);
    else fs.mkdirSync(folder);
    return folder;
  }

  write({ repo }, name, isAppended = false) {
    const text = lines(`${name === '.env' ? 'secret' : 'work'}-${this.made++}-`, 25);
    if (isAppended) fs.appendFileSync(path.join(repo, name), text);
    else write(repo, { [name]: text });
  }

  wipe({ repo }) {
    for (const name of fs.readdirSync(repo))
      if (name !== '.git') fs.rmSync(path.join(repo, name), { recursive: true });
    if (this.remote) git.run(repo, 'reset', '-q', '--hard');
  }

  async withoutFaults(action) {
    const before = this.faults.areOff;
    this.faults.areOff = true;
    return action().finally(() => (this.faults.areOff = before));
  }

  /** Resolves to whether the work was called copied. */
  async copy(machine) {
    const { status, stdout } = await machine.run('rescue', '--json');
    const isCopied = status === 0 && JSON.parse(stdout).warnings.every((warning) => /\.env/.test(warning));
    for (const word of isCopied ? wordsOnDisk(machine.repo) : [])
      if (this.keys || word.startsWith('work')) this.owed.add(word);
    return isCopied;
  }

  /** A plain folder has hooks only once it has been copied. */
  async hook(machine, command) {
    if (!this.remote && !fs.existsSync(machine.local)) await this.withoutFaults(() => this.copy(machine));
    return machine.hook(command);
  }

  /** Rule 1: every listed copy can be read. Resolves to the words in all of them. */
  async wordsAt({ repo, options }, where) {
    const listing = await Listing.ofDestination(
      await CheckoutCopies.open(repo, where && { kind: 'folder', where }, () => options),
    );
    const words = new Set();
    for (const series of listing.series.filter((one) => !listing.isLocked(one))) {
      for (const copy of await listing.copiesOf(series)) {
        const key = `${where} ${copy.record?.part.file}`;
        const textOf = ({ files, damage }) => {
          assert.ok(damage.length === 0 || this.hasLostWrites, `${copy.name}: ${damage}`);
          return [...files]
            .map(([name, { file }]) => (name.includes('/files/') ? fs.readFileSync(file, 'utf8') : ''))
            .join();
        };
        const unreadable = (error) => (this.hasLostWrites && where ? '' : Promise.reject(error));
        if (!this.read.has(key))
          this.read.set(key, wordsIn(await listing.open(copy, textOf).catch(unreadable)));
        for (const word of this.read.get(key)) words.add(word);
      }
    }
    return words;
  }

  /** Rules 2 and 5. No sequence is long enough for a copy to be thinned. */
  async checkDestination() {
    const held = new Set(this.committed);
    for (const machine of this.keys ? this.machines : this.machines.slice(1))
      for (const word of await this.wordsAt(machine, this.kept)) held.add(word);
    assert.deepEqual(
      [...this.owed].filter((word) => !held.has(word)),
      [],
      'Work that was called copied is gone',
    );
    for (const part of partsIn(this.kept)) {
      const stored = fs.readFileSync(part);
      if (this.keys) assert.match(stored.toString('latin1', 0, 20), /^age-encryption/);
      else assert.doesNotMatch(gunzipSync(stored).toString(), /secret-\d|planted-command/);
    }
  }

  /** Rule 4: nothing that was on disk is out of reach after a restore or an undo. */
  async restoring(machine, ...args) {
    const before = wordsOnDisk(machine.repo);
    const result = await machine.run(...args);
    const [onDisk, inCopies] = [
      wordsOnDisk(machine.repo),
      await this.withoutFaults(() => this.wordsAt(machine)),
    ];
    const gone = [...before].filter(
      (word) => ![onDisk, inCopies, this.committed].some((words) => words.has(word)),
    );
    assert.deepEqual(gone, [], `${args.join(' ')} put content out of reach`);
    return result;
  }
}

const file = fc.constantFrom('a', 'b', 'c', '.env');
const CHANGES = {
  append: (world, machine, name) => world.write(machine, name, true),
  overwrite: (world, machine, name) => world.write(machine, name),
  remove: (_, { repo }, name) => fs.rmSync(path.join(repo, name), { force: true }),
  wipe: (world, machine) => world.wipe(machine),
};
const change = fc.constantFrom('append', 'append', 'overwrite', 'remove', 'wipe');

const command = (name, inputs, act) =>
  fc.tuple(fc.nat(1), ...inputs).map(([index, ...values]) => ({
    check: () => true,
    toString: () => `${name}(${[index, ...values]})`,
    async run(world) {
      await act(world, world.machines[index], ...values);
      await world.withoutFaults(() => world.checkDestination());
    },
  }));

const work = command(
  'work',
  [change, file, fc.constantFrom('rescue', 'hook', 'hooks', 'none')],
  async (world, machine, how, name, copier) => {
    CHANGES[how](world, machine, name);
    if (copier === 'rescue') await world.copy(machine);
    const hooks = Array.from({ length: { hook: 1, hooks: 2 }[copier] ?? 0 });
    if (hooks.length > 0) await world.hook(machine, 'planted-command');
    if (hooks.length > 1) await Promise.all(hooks.map(() => machine.hook('planted-command')));
  },
);

/** Rule 3: taking back the last step gives the files that were there before it. */
async function takeBack(world, machine, act) {
  const [before, name] = [filesOf(machine.repo), `planted-command ${world.made++}`];
  await world.hook(machine, name);
  const id = await machine.idBefore(name);
  const { repo } = await act();
  const after = Object.assign(onLaptop(repo, machine.env), { owner: machine.owner });
  world.machines[machine.owner] = after;
  await world.restoring(after, 'undo', id);
  assert.deepEqual(filesOf(repo), before);
}

const COMMANDS = [
  ...[work, work, work, work],
  command('takeBack', [change, file], (world, machine, how, name) =>
    world.withoutFaults(() => takeBack(world, machine, () => (CHANGES[how](world, machine, name), machine))),
  ),
  command('moveAndWipe', [], (world, machine) =>
    world.withoutFaults(() =>
      takeBack(world, machine, () => {
        const repo = path.join(scratch('moved'), 'app');
        fs.renameSync(machine.repo, repo);
        world.wipe({ repo });
        return { repo };
      }),
    ),
  ),
  command('cloneAgain', [], (world, machine) =>
    world.withoutFaults(() =>
      takeBack(
        world,
        machine,
        () => (fs.rmSync(machine.repo, { recursive: true }), { repo: world.makeCheckout(machine.repo) }),
      ),
    ),
  ),
  command('wipeWhileASendHangs', [], async (world, machine) => {
    const { faults } = world;
    faults.diskFullIn = -1;
    await world.hook(machine, 'planted-command');
    world.write(machine, 'a', true);
    let release;
    faults.hang = new Promise((resolve) => (release = resolve));
    const isHung = new Promise((resolve) => (faults.onHang = resolve));
    const sending = cliInProcess(['rescue', machine.repo], { env: machine.env });
    await isHung;
    await world.withoutFaults(() =>
      takeBack(world, machine, () => (world.write(machine, 'b'), world.wipe(machine), machine)),
    );
    faults.hang = release();
    await sending;
  }),
  command('undo', [], (world, machine) => world.restoring(machine, 'undo')),
  command('restore', [], (world, machine) => world.restoring(machine, 'restore')),
  command('restoreOneFile', [file, fc.nat(5)], async (world, machine, name, age) => {
    const copy = (await world.withoutFaults(() => machine.history()))[age];
    if (copy) await world.restoring(machine, 'restore', copy.id, '--only', name);
  }),
  command('commit', [], (world, machine) => {
    if (!world.remote) return;
    world.write(machine, 'a', true);
    git.run(machine.repo, 'add', 'a');
    git.run(machine.repo, 'commit', '-qm', 'more');
    for (const word of wordsIn(git.run(machine.repo, 'show', 'HEAD:a'))) world.committed.add(word);
  }),
  command('die', [], async (world, machine) => {
    world.write(machine, 'c', true);
    const isCopied = await world.copy(machine);
    const next = (world.machines[machine.owner] = world.newMachine(machine.owner));
    const { stdout, stderr } = await world.withoutFaults(() => next.run('restore'));
    const sent = ({ repo }) => ({ ...filesOf(repo), ...(!world.keys && { '.env': undefined }) });
    if (isCopied) assert.deepEqual(sent(next), sent(machine), stdout + stderr);
  }),
  command('loseState', [], (_, { env }) => fs.rmSync(env.XDG_STATE_HOME, { recursive: true, force: true })),
  command(
    'wait',
    [fc.constantFrom(20_000, 11 * MINUTE, 2 * DAY)],
    (world, _, ms) => void (world.aheadMs += ms),
  ),
  command(
    'fail',
    [fc.constantFrom('failsIn', 'failsIn', 'diskFullIn', 'losesWriteIn'), fc.nat(3)],
    (world, _, fault, calls) => {
      world.faults[fault] = calls;
      world.hasLostWrites ||= fault === 'losesWriteIn';
    },
  ),
];

/** `keys` are those of the two owners, where copies are encrypted. */
export async function simulate(numRuns, setUp) {
  const realNow = Date.now;
  const runOne = async (commands) => {
    const world = new World(setUp);
    const endFaults = withFaults(world.faults, world.kept);
    Date.now = () => realNow() + world.aheadMs;
    await fc
      .asyncModelRun(() => ({ model: world, real: world }), commands)
      .finally(() => ((Date.now = realNow), endFaults()));
  };
  await fc.assert(fc.asyncProperty(fc.commands(COMMANDS, { maxCommands: 16, size: 'max' }), runOne), {
    numRuns,
    endOnFailure: !MACHINE_ENV.SHRINK,
  });
}
