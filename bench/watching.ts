// How soon any change from outside shows, and what watching for it costs.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { write } from '../test/support/environment';
import { git } from '../test/support/git';
import { PLACES, project } from '../test/support/places';
import {
  addBranches,
  makeRandomChanges,
  showsInStatusBar,
  whileWatched,
} from '../test/support/random-changes';
import { inSandbox } from '../test/support/safety';
import { becomes } from '../test/support/wait';
import { Workbench } from '../test/support/workbench';
import { delayRow, processBelow, row } from './measure';

async function inWindow(place, prepare, measure) {
  const bench = new Workbench(place);
  try {
    const { repo, query } = project(bench.machine, place.folder);
    prepare(repo);
    await bench.open(query);
    await measure(bench, repo);
  } finally {
    await bench.stop();
  }
}

async function delaysOf(repo, shows) {
  const delays = [];
  await makeRandomChanges(repo, async (expected, madeAt) => {
    await shows(expected);
    delays.push(performance.now() - madeAt);
  });
  return delays;
}

export async function everyEdit() {
  await inWindow(PLACES.sandbox(), addBranches, async (bench, repo) => {
    await becomes(() => bench.itemText('environment'), 'Sandbox');
    const delays = await delaysOf(repo, (expected) => showsInStatusBar(bench, expected));
    delayRow('100 random changes, each to the mark and the count on screen', delays, 2);
  });
  const made = inSandbox();
  addBranches(made.repo);
  await whileWatched(made, async (sees) =>
    delayRow('The same to the scan of `--watch`', await delaysOf(made.repo, sees), 2),
  );
}

function watchesOf(pid) {
  const descriptors = fs.readdirSync(`/proc/${pid}/fdinfo`);
  const info = descriptors.map((descriptor) => fs.readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, 'utf8'));
  return info.join('').match(/^inotify wd/gm)?.length ?? 0;
}

/** 5,000 tracked folders, and as many that git ignores. */
function addFolders(repo) {
  for (const top of ['packages', 'output'])
    for (let index = 0; index < 4950; index++) write(repo, { [`${top}/${index % 49}/${index}/file`]: '' });
  git.commit(repo, 'folders', { '.gitignore': 'output/\n' });
}

export const fileWatches = () =>
  inWindow(PLACES.laptop(), addFolders, async ({ server }) => {
    await sleep(15_000);
    const [ours, editors] = ['extensionHost', 'fileWatcher'].map((name) =>
      watchesOf(processBelow(server.pid, name)),
    );
    row(
      'File watches for 5,000 folders, beside 5,000 ignored ones',
      String(ours),
      `VS Code's own: ${editors}`,
      'one for each, and few more',
      ours < 5050,
    );
  });
