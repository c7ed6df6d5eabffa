// What the editor's History shows, below the screen: rows, what a copy holds, a file's versions, and what a restore means.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { originText, rowNotes } from '../../src/present/history';
import { happeningText, lossCounts, versionText } from '../../src/present/history-rows';
import { forecastSentence, otherBranchSentence } from '../../src/present/notices';
import { fileVersions } from '../../src/safety/history/file-versions';
import { foresee, joinBranches, restoreAndExplain } from '../../src/safety/history/forecast';
import { commitsIn, filesIn, readCopy } from '../../src/safety/history/holdings';
import { Listing } from '../../src/safety/history/listing';
import { lossesIn } from '../../src/safety/history/open-losses';
import { restoreCopy } from '../../src/safety/history/restore-copy';
import { timelineOf } from '../../src/safety/history/timeline';
import { markUndone } from '../../src/safety/history/undo';
import { earlierLosses, freshLoss, unrestoredWork } from '../../src/safety/history/unrestored';
import { noteSave } from '../../src/safety/steps/running-step';
import { write } from '../support/environment';
import { git } from '../support/git';
import { steps } from '../support/rescue';
import { copiesIn, inSandbox, later, MINUTE, read, writeSettled } from '../support/safety';

const lines = (word, count = 30) => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join('');

/** A window on a clean clone, whose `copy` takes the unsaved editors by their names. */
function inWindow(files = {}) {
  const made = inSandbox(files);
  steps(made.repo, 'checkout -q .');
  const copy = async (unsaved = {}) => {
    const editors = Object.entries(unsaved).map(([name, text]) => ({
      name: name.startsWith('Untitled') ? name : path.join(made.repo, name),
      text,
    }));
    await (await made.copier()).copyAll({ unsaved: { window: 'one', editors } });
  };
  const save = async (name, text) => {
    writeSettled(made.repo, { [name]: text });
    noteSave(path.join(made.repo, name), made.options);
    await copy();
  };
  const listing = async () => Listing.ofLocalHistory(await made.open());
  return { ...made, copy, save, listing };
}

async function rowsIn(listing, pick = (times) => times) {
  const times = listing.ownSeries.flatMap(({ parts }) => parts.filter(({ kind }) => /copy|clean/.test(kind)));
  const chosen = pick(times.map(({ time }) => time).sort());
  return (await timelineOf(listing, listing.ownSeries, new Set(chosen)))
    .map(happeningText)
    .map(({ label, description }) => label + description.replace(/^[\d:–]+/, ''));
}

describe('the rows of History', () => {
  it('name the files with their lines, the commits and the commands, and join a run of typing', async () => {
    const made = inWindow({ 'a.js': 'one\ntwo\n', 'old.js': 'old\n' });
    await made.copy({ 'a.js': 'one\ntwo\nth\n' });
    await made.copy({ 'a.js': 'one\ntwo\nthree\n' });
    await made.save('a.js', 'one\ntwo\nthree\n');
    await made.save('a.js', 'one\nthree\nfour\n');
    assert.deepEqual(await rowsIn(await made.listing()), ['a.js · +2 −1']);

    fs.rmSync(path.join(made.repo, 'old.js'));
    writeSettled(made.repo, { 'b.png': '\0picture' });
    await made.copy({ 'Untitled-1': 'idea\n' });
    steps(made.repo, 'add -A', 'commit -qm Tidy');
    await made.copy({ 'Untitled-1': 'idea\n' });
    await made.hook('ls');
    await made.hook('sed -i s/one/1/ a.js');
    write(made.repo, { 'a.js': lines('sed') });
    await made.hook('git checkout .');
    steps(made.repo, 'checkout -q .');
    await made.hook('ls');
    const listing = await made.listing();
    assert.deepEqual(await rowsIn(listing), [
      'git checkout . · lost 1 file (30 lines)',
      'sed -i s/one/1/ a.js · changed 1 file',
      'Commit “Tidy”',
      'old.js (deleted), b.png and Untitled-1 (unsaved) · +1 −1',
      'a.js · +2 −1',
    ]);
    assert.deepEqual(await rowsIn(listing, (times) => times.slice(3, 4)), ['a.js · +1 −1']);
  });

  it('keep a loss that no command explains, name an undo, and show a damaged copy', async () => {
    const made = inWindow();
    writeSettled(made.repo, { 'a.js': lines('a'), 'b.js': lines('b') });
    await made.copy();
    steps(made.repo, 'clean -fdq');
    await made.copy();
    const loss = await freshLoss(await made.open());
    assert.equal(lossCounts(loss), '2 files');
    await made.json('undo', loss.copy);
    assert.deepEqual(await rowsIn(await made.listing()), [
      'An undo · added 2 files · a.js and b.js',
      'Lost a.js and b.js · undone or dismissed',
      'a.js and b.js · +60 −0',
    ]);
    fs.writeFileSync(copiesIn(made.local)[0], 'damaged');
    assert.equal((await rowsIn(await made.listing())).at(-1), 'Damaged');
    const others = [{ repositories: [''] }, { worktrees: [{}] }, { editors: ['a'] }];
    assert.deepEqual(
      others.map((one) => lossCounts({ files: {}, tips: [], editors: [], ...one })),
      ['1 repository', '1 worktree', '1 unsaved editor'],
    );
  });

  it('have no loss for files that were committed and then moved between two copies', async () => {
    const made = inWindow({ 'src/a.js': 'a\n' });
    writeSettled(made.repo, { 'src/a.js': lines('a'), 'src/b.js': lines('b') });
    await made.copy();
    steps(made.repo, 'add -A', 'commit -qm Write', 'mv src lib', 'commit -qm Move');
    await made.copy();
    assert.deepEqual(await lossesIn(await made.listing()), []);
  });

  it('say where a copy was made, and what followed it', async () => {
    const made = inWindow();
    await made.save('notes.md', lines('note'));
    steps(made.repo, 'clean -qf');
    await made.json('undo');
    const row = (await made.history()).find(({ lost }) => lost.length > 0);
    assert.deepEqual(
      [originText(row), rowNotes(row), rowNotes({ ...row, lost: [], complete: false })],
      [`${row.place} · ${made.repo} · main`, ['then lost notes.md (undone)'], ['incomplete']],
    );
  });

  it('unfold to the files, editors, commits and stashes of a copy', async () => {
    const made = inWindow();
    for (const subject of ['first', 'second']) git.commit(made.repo, subject, { [subject]: subject });
    write(made.repo, { first: 'stashed' });
    steps(made.repo, 'stash push -qm aside');
    writeSettled(made.repo, { 'new.txt': 'new' });
    await made.copy({ 'file.txt': 'typed' });
    const listing = await made.listing();
    const whole = await readCopy(listing, (await listing.copiesOf(listing.ownSeries[0]))[0]);
    assert.deepEqual(
      filesIn(whole).map(({ name, editor }) => [name, editor !== undefined]),
      [
        ['new.txt', false],
        ['file.txt', true],
      ],
    );
    assert.deepEqual((await commitsIn(listing, whole)).map(({ subject }) => subject).sort(), [
      'On main: aside',
      'first',
      'second',
    ]);
  });
});

describe("a file's history", () => {
  const versionsOf = async (made, name) => {
    const listing = await made.listing();
    return (await fileVersions(listing, listing.ownSeries, name)).map((one) => versionText(one).description);
  };

  it('has one row for each save, and each says what changed', async () => {
    const made = inWindow({ 'a.js': 'start\n' });
    let text = 'start\n';
    for (const line of ['one', 'two', 'three', 'four']) {
      await made.copy({ 'a.js': text + line[0] });
      await made.copy({ 'a.js': (text += `${line}\n`) });
      await made.save('a.js', text);
    }
    await made.save('other.js', 'other');
    assert.deepEqual(
      await versionsOf(made, 'a.js'),
      ['four', 'three', 'two', 'one'].map((line) => `+1 −0 · “${line}”`),
    );
  });

  it('keeps unsaved text that was cut, left alone for a while, or reverted', async () => {
    const made = inWindow();
    await made.save('a.js', 'start\n');
    await made.copy({ 'a.js': lines('cut', 50) });
    await made.copy({ 'a.js': 'paused\n' });
    await later(5 * MINUTE, async () => {
      await made.copy({ 'a.js': '' });
      await made.copy();
    });
    assert.deepEqual(await versionsOf(made, 'a.js'), [
      '+0 −1 · never saved · removed “paused”',
      '+1 −50 · never saved · “paused”',
      '+50 −1 · never saved · “cut 0”',
      '+1 −0 · “start”',
    ]);
  });
});

describe('the next machine', () => {
  async function arrive(made) {
    fs.rmSync(made.repo, { recursive: true });
    const next = made.next();
    const listing = await Listing.ofBoth(await next.open());
    const waiting = await unrestoredWork(listing);
    const request = { into: [next.repo], options: next.options };
    const run = (use) =>
      listing.open(waiting[0], (opened) =>
        use((asked) => restoreCopy(listing, waiting[0], opened, asked), request),
      );
    return { ...next, listing, waiting, run };
  }

  it('hears of wiped work until that is dismissed, and not of a typo', async () => {
    const made = inWindow();
    await made.save('file.txt', 'x');
    await made.save('file.txt', git.run(made.repo, 'cat-file', 'blob', 'HEAD:file.txt') + '\n');
    steps(made.repo, 'checkout -q .');
    git.commit(made.repo, 'pushed', { pushed: '' });
    steps(made.repo, 'push -q');
    writeSettled(made.repo, { 'a.js': lines('a'), 'b.js': lines('b') });
    await made.copy();
    steps(made.repo, 'clean -fdq');
    await made.copy();
    assert.equal((await lossesIn(await made.listing())).length, 2);
    await made.save('later.txt', 'later');
    const { listing, waiting, open } = await arrive(made);
    const losses = await earlierLosses(listing, waiting);
    assert.deepEqual(
      losses.map(({ loss }) => Object.keys(loss.files)),
      [['a.js', 'b.js']],
    );
    await markUndone(losses[0]);
    assert.deepEqual(await earlierLosses(await Listing.ofBoth(await open()), waiting), []);
  });

  async function afterAPush(theirs, commits = {}) {
    const made = inWindow({ 'gone.txt': 'gone' });
    const teammate = made.next().repo;
    git.commit(teammate, 'By a teammate', theirs);
    steps(teammate, 'push -q');
    if (Object.keys(commits).length > 0) git.commit(made.repo, 'Mine', commits);
    fs.rmSync(path.join(made.repo, 'gone.txt'));
    await made.save('file.txt', 'mine');
    return arrive(made);
  }

  it("says beforehand why the work gets another branch, deletes no teammate's file, and leads back", async () => {
    const { run, repo, options } = await afterAPush({ 'theirs.txt': 'theirs' });
    assert.equal(
      forecastSentence(await run(foresee)),
      'It will be on the branch rescued/main, because main has newer commits here.',
    );
    assert.equal(git.run(repo, 'status', '--porcelain'), '');
    const { deleted, renamed, otherBranch } = await run(restoreAndExplain);
    assert.deepEqual([deleted, renamed], [[path.join(repo, 'gone.txt')], []]);
    assert.match(otherBranchSentence(otherBranch), /main is unchanged: merge it/);
    assert.equal(await joinBranches(repo, otherBranch, options), 'main');
    assert.deepEqual(
      [git.run(repo, 'branch'), read(repo, 'theirs.txt'), read(repo, 'file.txt')],
      ['* main', 'theirs', 'mine'],
    );
    await assert.rejects(joinBranches(repo, otherBranch, options), /no longer checked out/);
  });

  it('merges nothing over an uncommitted file, and keeps commits on their own branch', async () => {
    const { run, repo, options } = await afterAPush({ 'file.txt': 'theirs' }, { 'own.txt': 'own' });
    const { otherBranch } = await run(restoreAndExplain);
    await assert.rejects(joinBranches(repo, otherBranch, options), /Commit your work/);
    assert.equal(read(repo, 'file.txt'), 'mine');
    steps(repo, 'checkout -q .', 'config user.name Me', 'config user.email me@example.com');
    assert.equal(await joinBranches(repo, otherBranch, options), 'rescued/main');
  });

  it('says when a branch is open in another worktree, or the folder has work of its own', async () => {
    const made = inWindow();
    await made.save('file.txt', 'mine');
    const { run, repo } = await arrive(made);
    steps(repo, 'switch -qc other');
    git.run(repo, 'worktree', 'add', '-q', `${repo}-main`, 'main');
    assert.match(forecastSentence(await run(foresee)), /main is open in another worktree/);
    write(repo, { 'file.txt': 'work of its own' });
    assert.match(forecastSentence(await run(foresee)), /a new folder beside it/);
    await assert.rejects(
      foresee(() => Promise.reject(new Error('broken')), {}),
      /broken/,
    );
  });
});
