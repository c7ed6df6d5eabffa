// What a safety copy costs, beside restic where that does the same job.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { restic } from '../scripts/lib/tools';
import { Key } from '../src/safety/store/key';
import { localHistoryFolder } from '../src/system/state-folder';
import { scratch, withVariables, write } from '../test/support/environment';
import { git } from '../test/support/git';
import { steps } from '../test/support/rescue';
import { bytesIn, inSandbox, ownFolders, partsIn, writeSettled } from '../test/support/safety';
import { addRandomFile, command, makeCopies, remove, runIn, startWatch } from './fixtures';
import { delayRow, median, megabytes, race, round, row, time } from './measure';

const newLine = () => ({ 'file.txt': randomBytes(9).toString('hex') });
const copyAfterEdit = (made) => () => runIn(made, 'rescue', write(made.repo, newLine()));

/** 100 MB that do not compress, in so many files. */
function withOtherWork(count, options = {}) {
  const made = inSandbox({}, options);
  const files = Array.from({ length: count }, (_, index) => [`data/${index}`, randomBytes(100e6 / count)]);
  writeSettled(made.repo, Object.fromEntries(files));
  return made;
}

function toLocalHistory() {
  const variables = ownFolders();
  return { to: () => localHistoryFolder(variables), variables, lasting: [variables.XDG_DATA_HOME] };
}

function resticFor({ repo }) {
  const env = { ...process.env, RESTIC_PASSWORD: 'made-up', RESTIC_REPOSITORY: scratch() };
  execFileSync(restic(), ['init', '-q'], { env });
  return () => execFileSync(restic(), ['backup', '-q', '--exclude=.git', write(repo, newLine())], { env });
}

function timeOf(action) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

export const besideRestic = () => [1, 500].forEach(raceRestic);

function raceRestic(count) {
  const work = count === 1 ? 'one file' : `${count} files`;
  const runs = Array.from({ length: 5 }, () => {
    const made = withOtherWork(count, toLocalHistory());
    const backup = resticFor(made);
    return { made, backup, ours: timeOf(copyAfterEdit(made)), theirs: timeOf(backup) };
  });
  const [first, theirFirst] = ['ours', 'theirs'].map((side) => median(runs.map((run) => run[side])));
  row(
    `The first copy of 100 MB in ${work}`,
    time(first),
    `restic: ${time(theirFirst)}`,
    'no slower',
    first <= theirFirst,
  );

  const { made, backup } = runs[0];
  const written = [];
  const measured = () => {
    const before = bytesIn(made.local);
    const ms = timeOf(copyAfterEdit(made));
    written.push(bytesIn(made.local) - before);
    return ms;
  };
  const alone = inSandbox({}, toLocalHistory());
  const samples = Array.from({ length: 21 }, () => [
    measured(),
    timeOf(backup),
    timeOf(copyAfterEdit(alone)),
  ]);
  const [ours, theirs, withNone] = [0, 1, 2].map((side) => median(samples.map((sample) => sample[side])));
  row(
    `A one-line edit beside 100 MB in ${work}`,
    `${time(ours)}, at most ${round(Math.max(...written) / 1000)} kB`,
    `restic: ${time(theirs)}; with no other work: ${time(withNone)}`,
    '20 kB; twice as quick; within 1.5 times',
    Math.max(...written) <= 20_000 && ours * 2 <= theirs && ours <= 1.5 * withNone,
  );
}

export async function manyEdits() {
  const made = withOtherWork(1);
  const { repo, kept } = made;
  const child = await startWatch(made);
  await sleep(5000);
  const sizes = new Map(partsIn(kept).map((file) => [file, 0]));
  const noteParts = () => {
    for (const file of partsIn(kept))
      sizes.set(file, sizes.get(file) ?? Number(/-(\d+)-\w+\.\w+$/.exec(file)[1]));
  };
  const copies = await made.open();
  const writer = copies.writerIn(copies.destination);
  const [delays, waiting] = [[], []];
  let changed = 0;
  for (let count = 1; count <= 1000 || waiting.length > 0; count++) {
    if (count <= 1000) {
      if (count % 100 === 1) await fs.promises.writeFile(path.join(repo, 'model.bin'), randomBytes(100e6));
      fs.appendFileSync(path.join(repo, 'train.log'), randomBytes(2000));
      fs.appendFileSync(path.join(repo, 'file.txt'), 'a line\n');
      waiting.push({ at: performance.now(), size: fs.statSync(path.join(repo, 'file.txt')).size });
      changed += 2007 + (count % 100 === 1 ? 100e6 : 0);
    }
    await sleep(100);
    const { size } = writer.read().last.entries.find((entry) => entry.path === 'file.txt');
    while (waiting[0]?.size <= size) delays.push(performance.now() - waiting.shift().at);
    noteParts();
  }
  child.kill();
  await once(child, 'exit');
  noteParts();
  const ratio = [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0) / changed;
  row(
    '1,000 edits, a growing log, and 100 MB replaced ten times: bytes',
    `${round(ratio)} times what changed`,
    '',
    '1.5 times',
    ratio <= 1.5,
  );
  delayRow('The same: a small edit to its copy', delays, 2);
  remove(repo, kept);
}

export async function largeFile() {
  const { repo, kept, env, next } = inSandbox({}, { settings: { maxSize: '3GB' } });
  fs.utimesSync(path.join(addRandomFile(repo, 2000), 'data.bin'), 0, 0);
  const into = next().repo;
  const [copy, restore] = await withVariables(env, () => {
    const copied = command('rescue', repo, '--strict');
    remove(repo);
    return [copied, command('restore', '--into', into)];
  });
  const peaks = [copy, restore].map(({ peak, ms }) => `${megabytes(peak)}, ${time(ms)}`);
  row(
    'A 2 GB file: copy; restore',
    peaks.join('; '),
    '',
    '200 MiB',
    Math.max(copy.peak, restore.peak) < 200 * 2 ** 20,
  );
  remove(into, kept);
}

export async function longHistory() {
  const made = inSandbox();
  await makeCopies(made, 1000);
  const [listed] = race([() => runIn(made, 'history')], { calls: 1, rounds: 11 });
  row(
    `\`history\` of ${(await made.history()).length.toLocaleString('en')} copies`,
    time(listed),
    '',
    '1 s',
    listed < 1000,
  );
}

/** A destination with so many other checkouts' series, all pushed since, and then one that waits. */
async function besideSeries(count) {
  const made = inSandbox();
  for (let index = 0; index < count; index++) {
    const other = made.next();
    for (let edit = 0; edit < 5; edit++) await other.copy(write(other.repo, newLine()));
    steps(other.repo, 'commit -qam done', `push -q origin HEAD:refs/heads/done-${index}`);
    await other.copy();
    git.run(made.remote, 'branch', '-qD', `done-${index}`);
  }
  await made.copy();
  return made;
}

export async function manySeries() {
  const [few, many] = [await besideSeries(1), await besideSeries(100)];
  const choose = (made) => {
    const next = made.next();
    return () => runIn(next, 'restore', '--dry-run');
  };
  const [copyFew, copyMany, chooseFew, chooseMany] = race(
    [copyAfterEdit(inSandbox()), copyAfterEdit(many), choose(few), choose(many)],
    { calls: 1, rounds: 15 },
  );
  row(
    'A copy beside 100 other series',
    time(copyMany),
    `beside none: ${time(copyFew)}`,
    'within 1.5 times',
    copyMany <= 1.5 * copyFew,
  );
  row(
    'Choosing among 100 settled series',
    time(chooseMany),
    `among one: ${time(chooseFew)}`,
    'within 2 times',
    chooseMany <= 2 * chooseFew,
  );
}

function keyRow(measure, plain, encrypted) {
  row(measure, time(encrypted), `with none: ${time(plain)}`, '20% more', encrypted <= 1.2 * plain);
}

export async function withKey() {
  const sandboxes = [inSandbox(), inSandbox({}, { variables: { RUN_CONTEXT_KEY: await Key.generate() } })];
  keyRow('A small copy with a key, by the command', ...race(sandboxes.map(copyAfterEdit), { calls: 1 }));

  const copiers = await Promise.all(sandboxes.map((made) => made.copier()));
  const samples = [[], []];
  for (let count = 0; count < 82; count++) {
    const side = count % 2;
    write(sandboxes[side].repo, newLine());
    await sleep(100);
    const start = performance.now();
    await copiers[side].copySoon({}, false);
    samples[side].push(performance.now() - start);
  }
  keyRow('The same, by a copier that is running', ...samples.map(median));
}
