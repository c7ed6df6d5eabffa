// Which copies stay, and how they are listed and removed.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { DestinationFull } from '../../src/safety/destinations/destination';
import { Listing } from '../../src/safety/history/listing';
import { rowsOf, rowTimes } from '../../src/safety/history/rows';
import { namePart } from '../../src/safety/store/names';
import { whenDamaged } from '../../src/safety/store/series-reader';
import { expiredParts } from '../../src/safety/store/retention';
import oldCopies from '../fixtures/copies-layout-1.json';
import { cliInProcess } from '../support/cli';
import { scratch, write } from '../support/environment';
import { git } from '../support/git';
import { filesIn, stateOf, steps } from '../support/rescue';
import {
  bareRepositoryIn,
  bytesIn,
  clientStore,
  commandsIn,
  COMPUTER,
  copiesIn,
  DAY,
  inSandbox,
  later,
  MINUTE,
  partsIn,
  read,
  writeSettled,
} from '../support/safety';

describe('thinning', () => {
  const record = (time, copy = {}) => ({
    file: `${time}.copy`,
    kind: 'copy',
    time,
    bytes: 1,
    copy: { holdsWork: true, isWhole: true, lacksCommits: false, ...copy },
  });
  const pin = (time) => ({
    file: `${time}.pin`,
    kind: 'pin',
    time,
    bytes: 1,
    pin: { at: time, isMinor: false },
  });
  const left = (parts) => {
    const expired = new Set(
      expiredParts({ parts: Object.fromEntries(parts.map((part) => [part.file, part])) }),
    );
    return parts.filter((part) => !expired.has(part));
  };
  const every = (ms, count, from = 0) =>
    Array.from({ length: count }, (_, index) => record(from + index * ms));

  it('keeps the newest 100, and the newest of 120 minutes, 48 hours and 30 days that have a copy', () => {
    assert.equal(left(every(1, 300)).length, 100);
    assert.equal(left(every(MINUTE, 180)).length, 120 + 1);
    assert.equal(left([...every(10 * DAY, 40), ...every(1, 100, 400 * DAY)]).length, 100 + 40);
    const kept = left([
      ...every(DAY, 40),
      ...every(60 * MINUTE, 72, 40 * DAY),
      ...every(MINUTE, 120, 43 * DAY),
    ]);
    assert.equal(kept.length, 120 + 46 + 27);
  });

  it('keeps a pinned copy as long as the daily ones, and the way back and the last whole copy for good', () => {
    const busy = (day) => [...every(60 * MINUTE, 48, day * DAY), ...every(MINUTE, 120, (day + 2) * DAY)];
    const isKept = (parts) =>
      left([record(5), record(6), ...parts]).some(({ time, kind }) => time === 5 && kind === 'copy');
    assert.deepEqual(
      [isKept(busy(1)), isKept([pin(5), ...busy(1)]), isKept([pin(5), ...every(DAY, 30, DAY), ...busy(31)])],
      [false, true, false],
    );
    assert.ok(
      isKept([...every(DAY, 30, DAY), ...busy(31), record(99 * DAY, { holdsWork: false, wayBack: 5 })]),
    );
    assert.equal(
      left([record(5), ...busy(1).map(({ time }) => record(time, { isWhole: false }))])[0].time,
      5,
    );
  });

  it('keeps three versions of a file over 50 MB, and the pinned ones', () => {
    const version = (time, size) => ({
      file: `${time} ${size}`,
      kind: 'piece',
      bytes: 1,
      span: [time, time],
      large: { path: `${size}`, size },
    });
    const parts = [1, 2, 3, 4, 5, 6].flatMap((time) => [
      record(time),
      version(time, 60e6),
      version(time, 40e6),
    ]);
    const times = (size) =>
      left([pin(2), ...parts]).flatMap(({ large, span }) => (large?.size === size ? [span[0]] : []));
    assert.deepEqual([times(60e6), times(40e6).length], [[2, 4, 5, 6], 6]);
  });
});

describe('a series', () => {
  it('keeps the copy from before a wipe through any amount of typing', async () => {
    const { repo, kept, copier, history, next } = inSandbox();
    const writer = await copier();
    await writer.copyAll({});
    steps(repo, 'reset -q --hard');
    for (let count = 0; count < 105; count++)
      await writer.copyAll({ unsaved: { window: '', editors: [{ name: 'Untitled-1', text: `${count}` }] } });
    const oldest = (await history()).at(-1);
    assert.deepEqual([oldest.lost, copiesIn(kept).length < 106], [['file.txt'], true]);
    const other = next();
    await other.json('restore', oldest.name);
    assert.equal(read(other.repo, 'file.txt'), 'edit');
  });

  it('pins the last whole copy for a loss that follows a damaged one', async () => {
    const { repo, kept, copy, json } = inSandbox();
    await copy();
    await copy(write(repo, { new: '' }));
    fs.rmSync(copiesIn(kept)[1]);
    steps(repo, 'reset -q --hard');
    await later(MINUTE, () => json('undo'));
    assert.equal(read(repo, 'file.txt'), 'edit');
  });

  it('is ordered rightly after the clock was set back', async () => {
    const { repo, copy, next } = inSandbox();
    await later(400 * DAY, copy);
    await copy(write(repo, { 'file.txt': 'later' }));
    const other = next();
    await other.json('restore');
    assert.equal(read(other.repo, 'file.txt'), 'later');
  });

  it('that a twin from the same image writes to is left to the twin', async () => {
    const { repo, kept, copier, machine, env } = inSandbox();
    const own = await copier();
    await own.copyAll({});
    const twinState = scratch();
    fs.cpSync(env.XDG_STATE_HOME, twinState, { recursive: true });
    const twin = await machine(repo, { XDG_STATE_HOME: twinState }).copier();
    twin.copies.identity.machine = 'another';
    await twin.copyAll({ unsaved: { window: '', editors: [{ name: 'theirs', text: 'theirs' }] } });
    await later(MINUTE, () => own.copyAll({}));
    assert.deepEqual([fs.readdirSync(kept).length, copiesIn(kept).length], [2, 3]);
  });

  it('loses nothing to a crash that emptied the state folder, or to a record that was damaged', async () => {
    const { repo, kept, env, copier, copy, machine, next, history } = inSandbox();
    await copy();
    const writer = await copier();
    fs.renameSync(kept, `${kept}-away`);
    write(repo, { new: 'new' });
    await assert.rejects(writer.copyAll({}));
    fs.renameSync(`${kept}-away`, kept);
    fs.rmSync(env.XDG_STATE_HOME, { recursive: true });
    await copy();
    fs.truncateSync(copiesIn(kept).at(-1), 0);
    assert.equal((await history('--from', kept))[0].problem, 'damaged');
    await machine(repo).copy();
    const other = next();
    await other.json('restore');
    assert.deepEqual(stateOf(other.repo), stateOf(repo));
  });
});

describe('room', () => {
  const limited = (maxTotal, variables = {}) => inSandbox({}, { settings: { maxTotal }, variables });

  it('comes from old versions of large files first, and their copies restore the rest', async () => {
    const { repo, kept, copy, history, next } = limited('4MB');
    for (let count = 0; count < 4; count++) await copy(writeSettled(repo, { model: randomBytes(1.5e6) }));
    const [copies, other] = [await history(), next()];
    assert.deepEqual([copies.length, bytesIn(kept) < 4e6], [4, true]);
    const { status, stdout } = await other.run('restore', copies.at(-1).name);
    assert.deepEqual(
      [
        status,
        read(other.repo, 'file.txt'),
        /model is large, and its version in this copy is no longer kept/.test(stdout),
      ],
      [1, 'edit', true],
    );
  });

  it('keeps out the largest new file, and never takes the small files of a pin', async () => {
    const { repo, kept, copy, history } = limited('300kB');
    await copy(write(repo, { 'file.txt': randomBytes(150_000) }));
    steps(repo, 'reset -q --hard');
    const { warnings } = await copy(write(repo, { small: 'small', large: randomBytes(200_000) }));
    assert.deepEqual(
      [/large does not fit into the room/.test(warnings), (await history()).at(-1).pinned],
      [true, true],
    );
    fs.rmSync(path.join(repo, 'large'));
    await copy(write(repo, { 'file.txt': randomBytes(200_000) }));
    const { pinned, complete } = (await history('--from', kept)).at(-1);
    assert.deepEqual([pinned, complete], [true, true]);
  });

  it('comes last from the large files of a pin, with a word', async () => {
    const { repo, copy, json } = limited('2MB');
    await copy(writeSettled(repo, { model: randomBytes(1.5e6), 'file.txt': 'a line\n'.repeat(30) }, 3600));
    steps(repo, 'reset -q --hard', 'clean -fq');
    await copy(write(repo, { later: 'later work' }));
    const { warnings } = await copy(writeSettled(repo, { other: randomBytes(1.5e6) }));
    assert.match(warnings.join(), /the lost file model can no longer be brought back/);
    await assert.rejects(json('undo'));
    assert.match(read(repo, 'file.txt'), /^a line/);
  });

  it('is made once a destination says that it is full', async () => {
    const { repo, kept, copier } = inSandbox();
    const writer = await copier();
    const { destination } = writer.copies;
    const put = destination.put.bind(destination);
    destination.put = (...files) =>
      bytesIn(kept) > 250_000 ? Promise.reject(new DestinationFull()) : put(...files);
    for (let count = 0; count < 6; count++) {
      write(repo, { 'file.txt': randomBytes(100_000) });
      assert.ok((await writer.copyAll({})).written);
    }
  });

  it('never keeps out an edit, and says once for each place that the limit is exceeded', async () => {
    const { repo, copy, holds } = limited('10kB');
    const warnings = [];
    for (const end of ['one', 'two'])
      warnings.push(
        ...(await copy(write(repo, { 'file.txt': randomBytes(3e4).toString('hex') + end }))).warnings,
      );
    assert.deepEqual(
      [warnings.length, /exceed safetyCopies\.maxTotal/.test(warnings), await holds('two')],
      [2, true, true],
    );
  });

  it("comes from another checkout only if it is the same owner's and its work is safe elsewhere", async () => {
    const made = limited('500kB', { RUN_CONTEXT_OWNER: 'alice' });
    for (let count = 0; count < 3; count++) await made.copy(write(made.repo, { data: randomBytes(140_000) }));
    const newest = (await made.history())[0].name;
    const afterOther = async (variables) => {
      const other = made.next(variables);
      const { complete } = await later(400 * DAY, () =>
        other.copy(write(other.repo, { theirs: randomBytes(250_000) })),
      );
      const left = await made.history('--from', made.kept);
      return [complete, left.filter(({ series }) => newest.endsWith(series)).length];
    };
    assert.deepEqual(await afterOther({ RUN_CONTEXT_OWNER: 'bob' }), [true, 3]);
    await made.next().json('forget', newest, '--keep');
    assert.deepEqual(await afterOther({}), [false, 3]);
    steps(made.repo, 'add -A', 'commit -qm done', 'push -q');
    await made.copy();
    const [complete, left] = await afterOther({});
    assert.deepEqual([complete, left < 3], [true, true]);
  });
});

describe('history', () => {
  it('says when, where, on which branch, what changed and what was lost', async () => {
    const { repo, run, copy, history, json } = inSandbox({}, { variables: { RUN_CONTEXT_OWNER: 'Alice' } });
    assert.match((await run('history')).stdout, /^There are no safety copies of this project/);
    steps(repo, 'switch -qc topic');
    await copy(write(repo, { a: 'a', b: 'b', c: 'c' }));
    steps(repo, 'checkout -q file.txt');
    await copy();
    const [, first] = await history();
    assert.deepEqual(
      [
        first.owner,
        first.folder,
        first.branch,
        first.counts.files,
        first.changed,
        first.pinned,
        first.lost,
        first.thisWorkspace,
        first.settled,
        first.complete,
      ],
      ['alice', repo, 'topic', 4, ['file.txt', 'a', 'b', 'c'], true, ['file.txt'], true, false, true],
    );
    assert.match(
      (await run('history')).stdout,
      /^\S+widget, on topic\n.*\n\w{7} {2}\d\d:\d\d:\d\d {2}file\.txt, a and 2 more {2}then lost file\.txt\n$/,
    );
    assert.deepEqual(await json('restore', '--list'), await json('history', '--all'));
  });

  it('of a path has only the copies in which that file changed, from any folder of the checkout', async () => {
    const { repo, env, copy, fails } = inSandbox({ 'src/a': 'a' });
    for (const files of [{ 'src/a': 'one' }, { other: '' }, { 'src/a': 'two' }, { other: 'more' }])
      await copy(write(repo, files));
    steps(repo, 'checkout -q src');
    await copy();
    fs.rmSync(path.join(repo, 'src/a'));
    await copy();
    const { history, run } = commandsIn(path.join(repo, 'src'), env);
    assert.deepEqual(
      [(await history('a')).length, (await history('.')).length, (await history()).length],
      [4, 4, 6],
    );
    assert.match((await run('history', 'never')).stdout, /no safety copies in which that file changed/);
    assert.match(await fails('history', '../elsewhere'), /is outside/);
  });

  it('can be read a few rows at a time, and passes over a record of a later release', async () => {
    const { repo, kept, copy, open } = inSandbox();
    for (const text of ['one', 'two', 'three']) await copy(write(repo, { 'file.txt': text }));
    const later = gzipSync('{ "format": 3 }\n');
    write(path.dirname(copiesIn(kept)[0]), { [namePart('copy', '20990101T000000000Z', later).file]: later });
    const listing = await Listing.ofDestination(await open());
    const times = rowTimes(listing.series[0]).sort();
    const rows = await rowsOf(listing, listing.series, { times: new Set(times.slice(-2)) });
    assert.deepEqual([times.length, rows.map(({ copy }) => copy.problem)], [4, ['damaged', undefined]]);
  });

  it('of a path passes over a copy whose base is gone, and not over a destination that fails', async () => {
    const { repo, kept, copy, history, open } = inSandbox();
    await copy(
      write(repo, Object.fromEntries(Array.from({ length: 30 }, (_, index) => [index, String(index)]))),
    );
    const listing = await Listing.ofDestination(await open());
    const { destination } = listing.copies;
    const get = destination.get.bind(destination);
    destination.get = (names) =>
      names[0].endsWith('.piece') ? Promise.reject(new Error('Away')) : get(names);
    await assert.rejects(rowsOf(listing, listing.series, { path: '1' }), /Away/);
    for (const piece of partsIn(kept, '.piece')) fs.rmSync(piece);
    assert.deepEqual(await history('1', '--from', kept), []);
    assert.throws(() => whenDamaged([])(new Error('Away')), /Away/);
  });

  it('needs no destination', async () =>
    assert.match(
      (await commandsIn(scratch(), { XDG_DATA_HOME: scratch() }).run('history')).stdout,
      /no safety copies of this project in this machine's history/,
    ));
});

describe('a copy as a rescue file', () => {
  it('replaces no file unasked, and goes to a pipe', async () => {
    const { copy, run, fails, repo, env } = inSandbox();
    const [{ output: name }, file] = [await copy(), path.join(scratch(), 'copy.tar.gz')];
    assert.match((await run('restore', name, '-o', file)).stdout, /^Wrote the copy from/);
    assert.match(await fails('restore', name, '-o', file), /already exists\. Use --force/);
    assert.match(await fails('restore', name, '-o', `${file}.gone/x`), /The folder .* does not exist/);
    assert.deepEqual(
      [(await run('restore', name, '-o', file, '--force')).status, filesIn(file)],
      [0, ['file.txt']],
    );
    assert.equal((await run('restore', name, '-o', '-')).stdout.charCodeAt(0), 0x1f);
    assert.match(
      (await cliInProcess(['restore', name, '-o', '-'], { env, cwd: repo, isTTY: true })).stderr,
      /needs a pipe/,
    );
  });
});

describe('forget', () => {
  it('removes a copy with the content that only it had, and says where the rest remains', async () => {
    const { repo, kept, copy, run, holds, history, fails, json } = inSandbox();
    await copy();
    const { output } = await copy(write(repo, { leak: 'made-up' }));
    await copy(write(repo, { leak: 'gone', new: 'new' }));
    assert.match(
      (await run('forget', output)).stdout,
      /^Removed 1 copy.*\nOther copies still hold all or some of file\.txt\. To/,
    );
    assert.deepEqual(
      [await holds('made-up'), await holds('new'), (await history()).length],
      [false, true, 2],
    );
    assert.ok(partsIn(kept).every((part) => !gunzipSync(fs.readFileSync(part)).includes('made-up')));
    assert.match(await fails('forget', output), /has no copy named/);
    assert.match(await fails('forget'), /needs the name of a copy/);
    await json('forget', (await history())[0].name, '--series');
    assert.deepEqual([partsIn(kept), (await copy()).written, await holds('new')], [[], true, true]);
  });

  it('says that a host may keep what was removed', async () => {
    const { copy, run } = inSandbox({}, { to: (kept) => `git+${bareRepositoryIn(kept)}` });
    assert.match((await run('forget', (await copy()).output)).stdout, /The host may keep deleted objects/);
  });

  it('with --keep ends the offer and removes nothing, until the series copies again', async () => {
    const { repo, copy, next } = inSandbox();
    const [{ output }, other] = [await copy(), next()];
    assert.match((await other.run('forget', output, '--keep')).stdout, /no longer offered/);
    await other.json('forget', output, '--keep');
    assert.match(await other.fails('restore'), /was pushed, restored or dismissed/);
    await copy(write(repo, { more: '' }));
    assert.equal((await other.json('restore')).outcome, 'restored');
  });
});

describe('copies that c17d4a7 wrote', () => {
  const decoded = (files) =>
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text, 'base64')]));
  const inRepository = () => {
    const safe = bareRepositoryIn(write(scratch(), decoded({ bundle: oldCopies.gitBundle })));
    git.run(safe, 'fetch', '-q', '../bundle', 'refs/*:refs/*');
    return `git+${safe}`;
  };

  for (const [where, make] of Object.entries({
    'a folder': () => write(scratch(), decoded(oldCopies.folder)),
    'a repository': inRepository,
  })) {
    it(`to ${where} are listed and restored, are never pruned, and go by forget`, async () => {
      const [from, into] = [make(), scratch()];
      const { history, json, run } = commandsIn(into, { RUN_CONTEXT_OWNER: 'alice' });
      const [newer, older] = await history('--all', '--from', from);
      await json('restore', '--from', from);
      assert.deepEqual(
        [read(into, 'file.txt'), read(into, 'new.txt'), newer.owner],
        ['later\n', 'new\n', null],
      );
      assert.match((await run('diff', older.name, '--from', from)).stdout, /^-earlier\n\+later$/m);

      const { json: crowded } = commandsIn(into, {
        RUN_CONTEXT_CONFIG: path.join(
          write(scratch(), { config: '{"safetyCopies":{"maxTotal":1}}' }),
          'config',
        ),
      });
      await later(400 * DAY, () => crowded('rescue', '--to', from));
      const old = async () => (await history('--from', from)).filter(({ name }) => name.endsWith('.tar.gz'));
      assert.deepEqual(
        (await old()).map(({ name }) => name),
        [newer.name, older.name],
      );
      assert.match((await run('history', '--from', from)).stdout, /in the old layout/);
      await json('forget', newer.name, '--keep', '--from', from);
      await json('forget', older.name, '--from', from);
      assert.deepEqual(
        (await old()).map(({ name, settled }) => [name, settled]),
        [[newer.name, true]],
      );
    });
  }

  it("to the user's computer are listed and opened, with their unsaved editors", async () => {
    const listing = await Listing.ofDestination(
      await inSandbox().open(COMPUTER, clientStore(new Map(Object.entries(oldCopies.computer)))),
    );
    const [newer] = await listing.copiesOf(listing.series[0]);
    const texts = await listing.open(newer, ({ sites, unsaved }) =>
      [sites[0].files.get('file.txt'), unsaved[0].content].map(({ file }) => fs.readFileSync(file, 'utf8')),
    );
    assert.deepEqual(texts, ['later\n', 'an idea']);
  });

  it('are settled by their own markers, and by a checkout that carried on', async () => {
    const [name] = Object.keys(oldCopies.folder).slice(-1);
    const [group, checkout] = [path.dirname(name), name.split('-')[1]];
    for (const ending of [
      `${checkout}.settled`,
      `${'a'.repeat(12)}-after-${checkout}-9999999999999.settled`,
    ]) {
      const from = write(scratch(), {
        ...decoded(oldCopies.folder),
        [`${group}/20990101T000000000Z-${ending}`]: '',
      });
      assert.deepEqual(
        (await commandsIn(scratch(), {}).history('--all', '--from', from)).map(({ settled }) => settled),
        [true, true],
      );
    }
  });
});
