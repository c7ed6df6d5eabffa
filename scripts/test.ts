// Usage: npm test [-- [--coverage] [LANE… or all]]. One file runs with: npx mocha test/unit/cli.test.ts
import fs from 'node:fs';
import path from 'node:path';
import { runHostSuite } from '../test/support/host-launcher';
import { builtInsFolder } from './lib/code-server';
import { oldGitRuns } from './lib/old-git-tests';
import { MACHINE_ENV, PINS, PROJECT, codeServer, condaProgram, currentGit } from './lib/tools';
import {
  age,
  debianRclone,
  gitCrypt,
  gitLfs,
  hasConda,
  jujutsu,
  minio,
  rclone,
  run,
  script,
} from './lib/tools';
import { packageVsix } from './lib/vsix';

const words = process.argv.slice(2);
const binary = (name) => path.join(PROJECT, 'node_modules', name, 'bin', `${name}.js`);

/**
 * A worker starts thousands of gits, and each start copies its page tables. These keep the tables short: glibc gives
 * freed memory back and uses huge pages, and V8 has a small young generation.
 */
const SMALL_HEAP = {
  MALLOC_MMAP_THRESHOLD_: '131072',
  MALLOC_ARENA_MAX: '1',
  GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1',
  NODE_OPTIONS: '--max-semi-space-size=4',
};

/** `tools` names what has been prepared, for test/support/tools.ts. */
function mocha(args, tools = {}, { coverage = false } = {}) {
  const command = [binary('mocha'), ...args];
  const env = { ...MACHINE_ENV, ...SMALL_HEAP, RUN_CONTEXT_TEST: JSON.stringify(tools) };
  run(process.execPath, coverage ? [binary('c8'), process.execPath, ...command] : command, { env });
}

function inParallel(specs, tools, options) {
  // The programs are installed first, so that workers don't race to do it.
  for (const install of [currentGit, gitLfs, jujutsu, gitCrypt, age, rclone, debianRclone, minio]) install();
  // These tests wait for a third of their time, so three of them keep two cores busy.
  mocha(['--parallel', '--jobs', '3', ...specs], tools, options);
}

/** A lane whose program is missing says so and passes, except in CI on Linux, where everything must run. */
function notRun(reason) {
  if (MACHINE_ENV.CI && process.platform === 'linux') throw new Error(`This lane must run in CI: ${reason}`);
  console.warn(`Not run: ${reason}`);
}

let packaged;
async function inWorkbench(args, tools = {}) {
  if (!codeServer()) return notRun('it drives code-server, which micromamba on PATH would install.');
  mocha(args, { ...tools, vsix: (packaged ??= await packageVsix()) });
}

const named = (folder, names) => names.split(/\s+/).map((name) => `${folder}/${name}.test.ts`);

/** The test files of a folder. The `slow` ones come first, since one that starts last leaves a core idle. */
function filesIn(folder, slow = []) {
  const all = fs.readdirSync(path.join(PROJECT, folder)).map((file) => `${folder}/${file}`);
  return [...new Set([...slow, ...all.filter((file) => file.endsWith('.test.ts'))])];
}

/** A bare `npm test` leaves these out, to stay under six minutes. Naming the lane or asking for coverage runs them. */
const SLOW_CORE = named(
  'test/git',
  `undo-accidents safety-schedule destination-bucket undo-losses safety-keeping rescue-property
  safety-way-back restore-handover undo-property safety-background`,
);
const MAIN_JOB = 'test/ui/main-job.test.ts';

/** The UI lane leaves out the other built-in extensions, whose language servers would start in each of its windows. */
const UI_BUILT_INS = ['git', 'git-base', 'ipynb', 'media-preview', 'theme-defaults', 'theme-seti'];

const LANES = {
  core() {
    const files = [...filesIn('test/git', SLOW_CORE), ...filesIn('test/unit')];
    const chosen = files.filter((file) => words.length > 0 || !SLOW_CORE.includes(file));
    inParallel(chosen, {}, { coverage: words.includes('--coverage') });
  },
  host: () => runHostSuite(codeServer() ? { codeServer: codeServer() } : { desktopVersion: 'stable' }),
  'main-job': () => inWorkbench([MAIN_JOB]),
  stress: () =>
    inParallel(filesIn('test/stress', named('test/stress', 'restore-killed destination-failing-servers'))),
  'old-git'() {
    if (!hasConda()) return notRun('it needs micromamba on PATH.');
    for (const args of oldGitRuns()) mocha(args, { productGit: condaProgram('git', PINS.oldestGit) });
  },
  'old-editor'() {
    if (hasConda()) return runHostSuite({ codeServer: condaProgram('code-server', PINS.oldestCodeServer) });
    return codeServer() ? notRun('it needs micromamba on PATH.') : runHostSuite({ desktopVersion: '1.99.0' });
  },
  ui() {
    const files = filesIn(
      'test/ui',
      named('test/ui', 'history safety rescue context-status keys places inner-folders safety-hanging'),
    );
    return inWorkbench(['--parallel', '--jobs', '2', ...files.filter((file) => file !== MAIN_JOB)], {
      builtIns: hasConda() && builtInsFolder(codeServer(), UI_BUILT_INS),
    });
  },
  install: () => mocha(['test/install']),
};
const QUICK = ['core', 'host', 'main-job'];
const ALL = Object.keys(LANES);

script(async () => {
  const lanes = words
    .filter((word) => word !== '--coverage')
    .flatMap((word) => (word === 'all' ? ALL : word));
  const unknown = lanes.find((name) => !LANES[name]);
  if (unknown) throw new Error(`There is no test lane "${unknown}". The lanes are ${ALL.join(', ')}.`);
  for (const name of lanes.length > 0 ? lanes : QUICK) {
    console.log(`\n== ${name}`);
    await LANES[name]();
  }
});
