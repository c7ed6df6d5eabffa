// Drives the real store, retention and choosing over a destination, ledgers and clocks in memory.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { DestinationFull } from '../../src/safety/destinations/destination';
import { Listing } from '../../src/safety/history/listing';
import { chooseSeries, wayBackOf } from '../../src/safety/history/offers';
import { lossBetween, pinOn, vanishedFiles, wayBackAfter } from '../../src/safety/steps/losses';
import { readRuns } from '../../src/safety/store/assemble';
import { readableOf } from '../../src/safety/store/content';
import { emptyLedger, isStoredIn, partsIn } from '../../src/safety/store/ledger';
import { settledId } from '../../src/safety/store/names';
import { SeriesWriter } from '../../src/safety/store/series-writer';

const [MINUTE, DAY] = [60_000, 86_400_000];
const MAX_TOTAL = 30_000;
const hex = (text, digits) => createHash('sha256').update(text).digest('hex').slice(0, digits);

class Outage extends Error {}

class MemoryDestination {
  label = 'memory';
  files = new Map();
  /** The faults to come: a capacity, the number of calls until one fails, and whether the next write is lost. */
  capacity = Infinity;
  failsIn = Infinity;
  losesWrite = false;
  lost = new Set();

  call() {
    if (this.failsIn-- === 0) throw new Outage();
  }
  async freeBytes() {
    return [...this.files.values()].reduce((free, { length }) => free - length, this.capacity);
  }
  async list(prefix) {
    this.call();
    return [...this.files]
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, { length }]) => ({ name, bytes: length, stamp: '' }));
  }
  async get(names) {
    return new Map(names.filter((name) => this.files.has(name)).map((name) => [name, this.files.get(name)]));
  }
  async put(...groups) {
    for (const [name, data] of groups.flatMap((group) => [...group])) {
      this.call();
      if (!this.files.has(name) && data.length > (await this.freeBytes())) throw new DestinationFull();
      if (this.losesWrite) this.lost.add(name);
      else this.lost.delete(name);
      if (!this.losesWrite) this.files.set(name, data);
      this.losesWrite = false;
    }
  }
  async remove(names) {
    for (const name of names) {
      this.call();
      this.files.delete(name);
    }
  }
}

/** The ledger and outbox that the writers of one machine share. */
function memoryStore(series) {
  const [outbox, store] = [new Map(), { text: JSON.stringify(emptyLedger(series)) }];
  return Object.assign(store, {
    read: async () => JSON.parse(store.text),
    async update(change) {
      const ledger = JSON.parse(store.text);
      const result = await change(ledger);
      store.text = JSON.stringify(ledger);
      return result;
    },
    exclusively: (_, action) => action(),
    isBusyWith: async () => false,
    hold: async (file, stored) => void outbox.set(file, stored),
    take: async (file) => outbox.get(file) ?? null,
  });
}

class World {
  destination = new MemoryDestination();
  now = Date.UTC(2027, 0, 1);
  skew = 0;
  made = 0;
  pushed = new Set();
  checkouts = [];
  /** The contents of each copy that has been read, by the files that it was read from. */
  contents = new Map();

  constructor(keys) {
    this.keys = keys;
    this.living = [0, 0, 1].map((owner) => this.newCheckout(owner));
  }

  newCheckout(owner) {
    const key = this.keys?.[owner] ?? null;
    const series = {
      owner: key ? `k${key.tags('owner', 12)[0]}` : `o${hex(`${owner}`, 12)}`,
      workspace: hex('', 16),
      id: hex(`${this.made++}`, 12),
    };
    // `owed` is the content that was called copied, and that nothing has released since.
    const checkout = {
      owner,
      key,
      series,
      skew: 0,
      files: new Map(),
      local: memoryStore(series),
      owed: new Map(),
      edited: new Set(),
      captured: new Set(),
    };
    this.checkouts.push(checkout);
    return checkout;
  }

  writerOf({ key, local, series }) {
    return new SeriesWriter(this.destination, key, local, series.id);
  }

  listingFor(checkout) {
    const { series, key } = checkout;
    const identity = {
      top: __filename,
      owners: [series.owner],
      workspaces: [series.workspace],
      repository: series.id,
    };
    return Listing.read({
      destination: this.destination,
      writer: this.writerOf(checkout),
      key,
      identity,
      root: __dirname,
    });
  }

  write(checkout, name) {
    const before = checkout.files.get(name);
    if (before) checkout.edited.add(before);
    checkout.files.set(name, `${this.made++} ${hex(`${this.made}`, 64).repeat(2)}`);
  }

  /** What `capture` does with git, for files that are only texts. */
  async capture(change, checkout) {
    const { last } = change.ledger;
    const entries = [];
    for (const [path, text] of checkout.files) {
      const earlier = last?.entries.find(
        (entry) => entry.path === path && entry.stamp === text && isStoredIn(change.pieces, entry),
      );
      entries.push(
        earlier ?? {
          name: path,
          path,
          mode: 0o644,
          stamp: text,
          copiedAt: change.time,
          ...(await change.smallFiles.add(readableOf(Buffer.from(text)))),
        },
      );
    }
    const fingerprint = hex(JSON.stringify([...checkout.files]), 16);
    if (last ? last.summary.fingerprint === fingerprint && !last.isBroken : entries.length === 0) return;
    const counts = { files: entries.length, unsaved: 0, commits: 0, stashes: 0 };
    const summary = {
      fingerprint,
      owner: null,
      project: '',
      place: '',
      folder: '',
      branch: null,
      head: null,
      counts,
      deleted: 0,
      changed: [],
      changedCount: 0,
      gaps: [],
      lacksCommits: false,
      restoredFrom: [],
      repository: checkout.series.id,
      machine: checkout.series.id,
    };
    const next = { entries, tips: [], deleted: [], summary };
    const pushed = new Set([...this.pushed].map((text) => hex(text, 64)));
    const gone = vanishedFiles(last?.entries ?? [], entries).filter(({ sha256 }) => !pushed.has(sha256));
    const pinned = lossBetween(change.ledger, next, { entries: gone, tips: [], commits: 0 }, change.time);
    summary.wayBack = wayBackAfter(last, next, pinned, {});
    await change.addCopy({ ...next, isClean: entries.length === 0 && !summary.wayBack });
    if (pinned) await change.addPin(pinned);
    if (checkout.settles) await change.addMark('settled', checkout.settles);
  }

  /** Resolves to whether the work was called copied. */
  async copy(checkout, { isOffline = false, pinsForRestore = undefined } = {}) {
    const writer = this.writerOf(checkout);
    this.skew = checkout.skew;
    this.now += 1000;
    let notices;
    try {
      // As the copier does, this captures the work even where the destination fails.
      const checked = isOffline ? Promise.resolve() : writer.check();
      await checked.finally(() => writer.change((change) => this.capture(change, checkout)));
      if (pinsForRestore)
        await writer.change((change) =>
          change.addPin(
            pinOn(change.ledger.last, {
              at: change.time,
              cause: 'restore',
              isMinor: false,
              files: pinsForRestore,
            }),
          ),
        );
      if (isOffline) return false;
      notices = await writer.send(MAX_TOTAL);
    } catch (error) {
      if (error instanceof Outage || error instanceof DestinationFull) return false;
      throw error;
    } finally {
      // A pin that went for room has run out, which the user is told.
      if (writer.room.pinsLost > 0 || notices?.some((notice) => /can no longer be undone/.test(notice)))
        for (const other of this.checkouts.filter(({ owner }) => owner === checkout.owner))
          for (const [text, why] of other.owed)
            if (why === 'lost' || !this.isCurrent(other, text)) other.owed.delete(text);
    }
    const ledger = await checkout.local.read();
    if (ledger.last?.isBroken) return false;
    const current = new Set(checkout.files.values());
    for (const text of checkout.owed.keys()) {
      if (checkout.edited.has(text) && !current.has(text)) checkout.owed.delete(text);
      else if (!current.has(text)) checkout.owed.set(text, 'lost');
    }
    for (const text of current) checkout.owed.set(text, 'current');
    checkout.copied = current;
    const bytes = partsIn(ledger).reduce((sum, part) => sum + part.bytes, ledger.others.bytes);
    // Rule 5.
    if (ledger.sentAt === Date.now())
      assert.ok(bytes <= MAX_TOTAL || ledger.isOverTotal, 'The limit was exceeded with no word');
    return true;
  }

  isCurrent(checkout, text) {
    return checkout.copied?.has(text) && [...checkout.files.values()].includes(text);
  }

  /** By path. Null for a copy that can't be read. */
  async read(listing, copy) {
    const reader = listing.readerOf(copy.series);
    const known = this.contents.get(copy.name);
    if (known?.pieces.every((id) => reader.pieces.has(id))) return known.files;
    try {
      const [files, entries] = [new Map(), await reader.readEntries(copy.record)];
      await readRuns(reader, entries, ({ path }, _, run) => files.set(path, run.toString()));
      const pieces = [
        ...entries.flatMap(({ extents }) => extents.map(({ piece }) => piece)),
        ...[copy.record.summary.base ?? []].flat(),
      ];
      this.contents.set(copy.name, { files, pieces });
      return files;
    } catch (error) {
      assert.equal(error.code, 'DAMAGED_RESCUE', error);
      return null;
    }
  }

  async withNoFaults(look) {
    const { failsIn } = this.destination;
    this.destination.failsIn = Infinity;
    return look().finally(() => (this.destination.failsIn = failsIn));
  }

  /** Rules 1 and 2, of which rule 4 is the case for what a restore replaced. */
  async checkRules() {
    const held = new Set(this.pushed);
    for (const owner of [0, 1]) {
      const listing = await this.listingFor(this.checkouts.find((checkout) => checkout.owner === owner));
      for (const series of listing.series.filter((one) => listing.isOfThisOwner(one))) {
        const isKnown = ({ time }) =>
          this.contents.has(`${new Date(time).toISOString().replace(/[-:.]/g, '')}-${series.id}`);
        const names = listing
          .readerOf(series)
          .records.filter(isKnown)
          .map(({ time }) => ({
            series,
            name: `${new Date(time).toISOString().replace(/[-:.]/g, '')}-${series.id}`,
          }));
        const isIntact = ({ name }) =>
          this.contents.get(name).pieces.every((id) => listing.readerOf(series).pieces.has(id));
        const unread = await listing.copiesOf(series, (records) =>
          names.every(isIntact) ? records.filter((record) => !isKnown(record)) : records,
        );
        for (const copy of [...unread, ...names.filter(isIntact)]) {
          const files = await this.read(listing, copy);
          assert.ok(files || this.destination.lost.size > 0, `The listed copy ${copy.name} can't be read`);
          for (const text of files?.values() ?? []) held.add(text);
        }
      }
    }
    for (const { owed, edited } of this.checkouts)
      for (const text of owed.keys())
        assert.ok(
          held.has(text) || edited.has(text),
          `Work that was called copied is gone: ${text.slice(0, 8)}`,
        );
  }

  /** Rule 3: a new machine takes this owner's work, and names whatever else is waiting. */
  async restoreInto(checkout) {
    const listing = await this.listingFor(checkout);
    const { taken, waiting } = await chooseSeries(listing);
    const offered = [...(taken ? [(await wayBackOf(listing, taken)).copy] : []), ...waiting];
    assert.ok(
      offered.every(({ series }) => series.owner === checkout.series.owner),
      "Another owner's work was offered",
    );
    for (const other of this.checkouts.filter((one) => one.owner === checkout.owner && one !== checkout)) {
      const hasWork = [...(other.copied ?? [])].some(
        (text) => this.isCurrent(other, text) && !this.pushed.has(text),
      );
      assert.ok(
        !hasWork || other.wasTaken || offered.some(({ series }) => series.id === other.series.id),
        'Waiting work was not named',
      );
    }
    const files = taken && (await this.read(listing, offered[0]));
    if (!files) return;
    checkout.files = new Map(files);
    checkout.settles = settledId(taken.id, taken.time);
    const source = this.checkouts.find(({ series }) => series.id === taken.id);
    source.wasTaken = true;
    // The new checkout answers for the work from now on, so the old series may give up its room.
    for (const text of files.values()) source.owed.delete(text);
    for (const [text, why] of source.owed) if (why === 'current') source.owed.delete(text);
  }
}

const who = fc.nat(2);
const file = fc.constantFrom('a', 'b', 'c', 'd');
const command = (name, inputs, act) =>
  fc.tuple(...inputs).map((values) => ({
    check: () => true,
    toString: () => `${name}(${values})`,
    async run(world) {
      await act(world, ...values);
      await world.withNoFaults(() => world.checkRules());
    },
  }));
/** A command of one living checkout, after which one of its writers copies. */
const step = (name, inputs, act) =>
  command(name, [who, fc.nat(4), ...inputs], async (world, index, writer, ...values) => {
    await act(world, world.living[index], ...values);
    await world.copy(world.living[index], { isOffline: writer === 0 });
  });

const edit = step('edit', [file], (world, checkout, name) => world.write(checkout, name));
const COMMANDS = [
  ...[edit, edit, edit],
  step('type', [file, fc.integer({ min: 2, max: 14 })], async (world, checkout, name, count) => {
    for (let typed = 0; typed < count; typed++) {
      world.write(checkout, name);
      await world.copy(checkout);
    }
  }),
  step('wipe', [], (_, checkout) => checkout.files.clear()),
  step('remove', [file], (_, checkout, name) => checkout.files.delete(name)),
  step('push', [], (world, checkout) => {
    for (const text of checkout.files.values()) world.pushed.add(text);
    checkout.files.clear();
  }),
  step('restoreOneFile', [file], async (world, checkout, name) => {
    if (!checkout.files.has(name) || !(await world.copy(checkout, { pinsForRestore: { [name]: null } })))
      return;
    checkout.files.set(name, `restored ${world.made++}`.padEnd(140, '.'));
  }),
  command('die', [who], async (world, index) => {
    world.living[index] = world.newCheckout(world.living[index].owner);
    await world.withNoFaults(() => world.restoreInto(world.living[index]));
  }),
  command(
    'loseLedger',
    [who],
    (world, index) => void (world.living[index].local = memoryStore(world.living[index].series)),
  ),
  command(
    'wait',
    [fc.constantFrom(20_000, 11 * MINUTE, 2 * DAY, 40 * DAY)],
    (world, ms) => void (world.now += ms),
  ),
  command(
    'setClock',
    [who, fc.constantFrom(-400 * DAY, -MINUTE, 0, 400 * DAY)],
    (world, index, ms) => void (world.living[index].skew = ms),
  ),
  command('fillUp', [fc.constantFrom(3000, 12_000, Infinity)], async ({ destination }, room) => {
    destination.capacity = [...destination.files.values()].reduce((sum, { length }) => sum + length, room);
  }),
  command('failLater', [fc.nat(6)], ({ destination }, calls) => void (destination.failsIn = calls)),
  command('loseWrite', [], ({ destination }) => void (destination.losesWrite = true)),
];

/** `keys` are those of the two owners, where copies are encrypted. */
export async function simulate(numRuns, keys = undefined) {
  const realNow = Date.now;
  const runOne = async (commands) => {
    const world = new World(keys);
    Date.now = () => world.now + world.skew;
    await fc
      .asyncModelRun(() => ({ model: world, real: world }), commands)
      .finally(() => (Date.now = realNow));
  };
  await fc.assert(fc.asyncProperty(fc.commands(COMMANDS, { maxCommands: 30, size: 'max' }), runOne), {
    numRuns,
  });
}
