// What copies and undo do when a disk, a destination or a file fails at a bad moment.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { MAX_NEW_FILES } from '../../src/safety/capture/crowds';
import { untrackedFile } from '../../src/at-risk/model';
import { scanAtRisk } from '../../src/at-risk/scan';
import { INLINE_BYTES } from '../../src/safety/copying/copier';
import { DestinationFull } from '../../src/safety/destinations/destination';
import { Listing } from '../../src/safety/history/listing';
import { draftPath, removeAbandonedDrafts } from '../../src/system/drafts';
import { isLocked } from '../../src/system/lock';
import { fromSource, sourceOf } from '../support/built';
import { scratch, write } from '../support/environment';
import { inMountNamespace, posixOnly, withMounts } from '../support/gates';
import { git } from '../support/git';
import { lines, onLaptop } from '../support/laptop';
import { steps } from '../support/rescue';
import { copiesIn, DAY, inSandbox, later, partsIn, read, writeSettled } from '../support/safety';

const withShell = posixOnly('needs a shell');
const PRECIOUS = lines('precious', 30);
const bySize = (files) => files.sort((a, b) => fs.statSync(b).size - fs.statSync(a).size);

describe('a destination', () => {
  it('that does not answer is gone on without', async () => {
    const made = inSandbox();
    await made.copy();
    const copies = await made.open();
    copies.destination.list = () => new Promise(() => undefined);
    const { failure, ownSeries } = await Listing.ofBoth(copies, 1);
    assert.deepEqual([/did not answer within/.test(failure.message), ownSeries.length], [true, 1]);
  });

  it('is tried before it is turned on, and gets nothing from that', async () => {
    const made = inSandbox();
    await (await made.copier()).tryDestination();
    assert.deepEqual(copiesIn(made.kept), []);
    const blocked = await made.copier({
      kind: 'folder',
      where: path.join(write(made.kept, { file: '' }), 'file/below'),
    });
    await assert.rejects(blocked.tryDestination());
  });

  it('that fills up under a large file still gets the edits, and the file is named', async () => {
    const made = inSandbox();
    writeSettled(made.repo, { 'model.bin': randomBytes(2e6) });
    const copier = await made.copier();
    const { destination } = copier.copies;
    const put = destination.put.bind(destination);
    destination.put = (...groups) =>
      groups.some((files) => [...files.values()].some(({ length }) => length > 200_000))
        ? Promise.reject(new DestinationFull())
        : put(...groups);
    await copier.captureAll({});
    await (await copier.send({}, { inlineBytes: 0 })).storeWaiting();
    const { uncovered } = await copier.copyAll({});
    assert.match(uncovered.map(({ sentence }) => sentence).join(), /model\.bin does not fit/);
    assert.equal((await made.exported()).read('repositories/1/files/file.txt'), 'edit');
  });

  it('gets a file that is too large for the first round in a second one', async () => {
    const made = inSandbox();
    writeSettled(made.repo, { 'model.bin': randomBytes(INLINE_BYTES.once + 1) });
    const copier = await made.copier();
    await copier.captureAll({});
    await copier.sendAll();
    assert.equal((await made.run('status')).status, 0);
  });

  it('gets the work anew when its local copy was damaged before it was sent', async () => {
    const made = inSandbox();
    const copier = await made.copier();
    write(made.repo, { 'file.txt': randomBytes(50_000).toString('hex') });
    await copier.captureAll({});
    const [piece] = bySize(partsIn(made.local));
    fs.writeFileSync(piece, fs.readFileSync(piece).fill(7, 500, 510));
    await assert.rejects(copier.sendAll(), /could not be sent.*The next one will be/);
    await made.copy();
    assert.equal((await made.exported()).read('repositories/1/files/file.txt'), read(made.repo, 'file.txt'));
  });

  it('is told to add only those intended files that it has room for', async () => {
    const made = inSandbox({}, { settings: { maxSize: '100kB' } });
    steps(write(made.repo, { small: 'small', large: randomBytes(200_000) }), 'add -N small large');
    await made.run('rescue');
    const fresh = made.next();
    await fresh.run('restore');
    assert.equal(git.run(fresh.repo, 'ls-files'), 'file.txt\nsmall');
  });
});

describe('a copy', () => {
  it('whose description is damaged still gives its files', async () => {
    const made = inSandbox();
    git.commit(made.repo, 'mine', { mine: 'mine' });
    await made.copy(write(made.repo, { 'notes.md': randomBytes(50_000).toString('hex') }));
    const first = new Set(partsIn(made.kept, '.piece'));
    const { output } = await made.copy(write(made.repo, { later: 'later' }));
    for (const piece of partsIn(made.kept, '.piece').filter((one) => !first.has(one))) fs.rmSync(piece);
    const fresh = made.next();
    const { stdout } = await fresh.run('restore', output);
    assert.equal(read(fresh.repo, 'notes.md'), read(made.repo, 'notes.md'));
    assert.match(stdout, /The commits, stashes and staged changes of \S+ are damaged/);
  });

  it('keeps a file that it has when a crowd grows around it', async () => {
    const made = inSandbox();
    await made.copy(write(made.repo, { 'out/mine.txt': 'mine' }));
    const found = await scanAtRisk([made.repo], made.options);
    for (let index = 0; index <= MAX_NEW_FILES; index++)
      found.sites[0].files.push(untrackedFile(`out/${index}.png`));
    const { uncovered } = await (
      await made.copier()
    ).copyAll({ scanned: { scan: found, lookedAt: Date.now() } });
    assert.match(uncovered[0].sentence, /^50,001 new files in \S+ are not copied/);
    assert.equal((await made.exported()).read('repositories/1/files/out/mine.txt'), 'mine');
  });

  withMounts('names the disk that is full', () => {
    const [repo, disk] = [write(git.cloned().repo, { 'file.txt': 'edit' }), scratch('disk')];
    const lines =
      'mount -t tmpfs -o size=64k tmpfs "$1"; cat /dev/zero >"$1/filler" 2>/dev/null; shift; "$@"';
    const command = [
      process.execPath,
      ...fromSource(),
      sourceOf('src/cli'),
      'rescue',
      repo,
      '--to',
      scratch(),
    ];
    const { status, stderr } = inMountNamespace(lines, [disk, ...command], { XDG_DATA_HOME: disk });
    assert.deepEqual([status, stderr.includes(`The disk of ${disk}`)], [1, true], stderr);
  });
});

describe('an undo', () => {
  withShell('gives the files back where the commits have no base any more', async () => {
    const { repo, remote } = git.cloned();
    git.commit(repo, 'mine', { mine: PRECIOUS });
    const laptop = onLaptop(write(repo, { 'notes.md': PRECIOUS }));
    await laptop.agent(`rm -rf .git notes.md '${remote}'`);
    const { stdout } = await laptop.run('undo');
    assert.deepEqual([read(repo, 'notes.md'), /did not come back/.test(stdout)], [PRECIOUS, true]);
  });

  withShell('leaves a merge that was begun later, and keeps a folder private', async () => {
    const { repo } = git.cloned();
    steps(repo, 'switch -qc side');
    git.commit(repo, 'side', { side: 'side' });
    steps(repo, 'switch -q main');
    fs.chmodSync(path.join(write(repo, { 'own/notes.md': PRECIOUS }), 'own'), 0o700);
    const { agent, json } = onLaptop(repo);
    await agent('rm -r own');
    await agent('git merge -q --no-ff --no-commit side 2>/dev/null');
    await json('undo');
    assert.deepEqual(
      [fs.statSync(path.join(repo, 'own')).mode & 0o777, git.run(repo, 'rev-parse', 'MERGE_HEAD')],
      [0o700, git.run(repo, 'rev-parse', 'side')],
    );
  });
});

describe('what a dead process left', () => {
  it('does not hold a lock', () => {
    const folder = scratch();
    fs.writeFileSync(draftPath(folder), 'the life of an earlier process with this id');
    assert.deepEqual([isLocked(folder), fs.readdirSync(folder)], [false, []]);
  });

  it('on another machine is removed after a day', async () => {
    const folder = write(scratch(), { [`.run-context-${crypto.randomUUID()}.partial`]: '' });
    await removeAbandonedDrafts(folder);
    assert.equal(fs.readdirSync(folder).length, 1);
    await later(2 * DAY, () => removeAbandonedDrafts(folder));
    assert.deepEqual(fs.readdirSync(folder), []);
  });
});
