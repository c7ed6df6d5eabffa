// Usage: npm test [-- [--coverage] [LANE… or all]]. One file runs with: npx mocha test/unit/cli.test.ts
import path from 'node:path';
import { runHostSuite } from '../test/support/host-launcher';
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

/** A worker starts thousands of gits, and each start copies its page tables. With these, glibc gives freed memory back. */
const SMALL_HEAP = { MALLOC_MMAP_THRESHOLD_: '131072', MALLOC_ARENA_MAX: '1' };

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
async function inWorkbench(args) {
  if (!codeServer()) return notRun('it drives code-server, which micromamba on PATH would install.');
  mocha(args, { vsix: (packaged ??= await packageVsix()) });
}

/** A bare `npm test` leaves this table out, to stay under six minutes. Naming the lane or asking for coverage runs it. */
const SLOW_FILE = 'test/git/undo-accidents.test.ts';
/** Between them, these run each git command that the product has. */
const WITH_OLD_GIT =
  `at-risk at-risk-history rescue rescue-edges rescue-hidden restore restore-used safety-copies
  undo-losses undo-steps destination-git-host`
    .split(/\s+/)
    .map((name) => `test/git/${name}.test.ts`);

const LANES = {
  core() {
    const leftOut = words.length === 0 ? ['--ignore', SLOW_FILE] : [];
    inParallel(['test/unit', 'test/git', ...leftOut], {}, { coverage: words.includes('--coverage') });
  },
  host: () => runHostSuite(codeServer() ? { codeServer: codeServer() } : { desktopVersion: 'stable' }),
  'main-job': () => inWorkbench(['test/ui/main-job.test.ts']),
  stress: () => inParallel(['test/stress']),
  'old-git'() {
    if (!hasConda()) return notRun('it needs micromamba on PATH.');
    inParallel(WITH_OLD_GIT, {
      productGit: condaProgram('git', PINS.oldestGit),
    });
  },
  'old-editor'() {
    if (hasConda()) return runHostSuite({ codeServer: condaProgram('code-server', PINS.oldestCodeServer) });
    return codeServer() ? notRun('it needs micromamba on PATH.') : runHostSuite({ desktopVersion: '1.99.0' });
  },
  ui: () => inWorkbench(['--parallel', '--jobs', '2', 'test/ui', '--ignore', 'test/ui/main-job.test.ts']),
  install: () => mocha(['test/install']),
};
const QUICK = ['core', 'host', 'main-job'];
const GROUPS = { all: Object.keys(LANES) };

script(async () => {
  const named = words.filter((word) => word !== '--coverage').flatMap((word) => GROUPS[word] ?? word);
  const unknown = named.find((name) => !LANES[name]);
  if (unknown) throw new Error(`There is no test lane "${unknown}". The lanes are ${GROUPS.all.join(', ')}.`);
  for (const name of named.length > 0 ? named : QUICK) {
    console.log(`\n== ${name}`);
    await LANES[name]();
  }
});
