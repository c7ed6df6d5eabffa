// Whether ordinary work on a laptop, with copies on, ever raises a colour or a notice.
import { setTimeout as sleep } from 'node:timers/promises';
import { shell } from '../test/support/laptop';
import { PLACES, project } from '../test/support/places';
import { TURN_ON, typeAndSave } from '../test/support/ui';
import { becomes } from '../test/support/wait';
import { Workbench } from '../test/support/workbench';
import { row } from './measure';

const WORK_MS = 10 * 60_000;
const PAUSE_MS = 2500;

/** One feature, from its branch to its merge. A function types in the editor, and a string runs in a shell. */
const feature = (bench, repo, name) => [
  `git switch -qc ${name} && seq -f "${name} step %g" 60 >src/${name}.txt`,
  () => typeAndSave(bench, repo, 'README.md', `${name} x`),
  async () => {
    await bench.page.keyboard.press('Backspace');
    await bench.page.keyboard.press('Control+S');
  },
  `sed -i 's/^/  /; s/$/;/' src/${name}.txt`,
  'seq 100 >try.txt',
  'rm try.txt',
  'mkdir build && seq 5000 >build/out.js',
  'rm -r build',
  `mv src/${name}.txt src/${name}.md`,
  'git stash -qu',
  'git stash pop -q',
  `git add -A && git commit -qm ${name}`,
  `sed -i 5,9d src/${name}.md`,
  `git commit -qa --amend -m 'Add ${name}'`,
  `git switch -q main && git merge -q --squash ${name} && git commit -qm 'Merge ${name}'`,
  `git branch -qD ${name} && git push -q`,
];

export async function ordinaryWork() {
  const bench = new Workbench(PLACES.laptop());
  try {
    const { repo, query } = project(bench.machine, PLACES.laptop().folder, { '.gitignore': 'build/\n' });
    await bench.open(query);
    await bench.command(TURN_ON);
    await bench.pick('This Machine');
    await becomes(() => bench.itemText('environment'), 'Copies on');
    await bench.watchForAlarms();
    let steps = 0;
    for (const end = Date.now() + WORK_MS; Date.now() < end;)
      for (const step of feature(bench, repo, `feature${steps}`)) {
        await (typeof step === 'string' ? shell(repo, step) : step());
        await sleep(PAUSE_MS);
        steps++;
      }
    const alarms = await bench.alarms();
    row(
      `Colours and notices in ${steps} steps of ordinary work`,
      alarms.join('; ') || '0',
      '',
      '0',
      alarms.length === 0,
    );
  } finally {
    await bench.stop();
  }
}
