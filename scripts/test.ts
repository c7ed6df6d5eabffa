// Usage: npm test [-- [--coverage] [LANE or GROUP…]]. One file runs with: npx mocha test/unit/cli.test.ts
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

/** `tools` names what has been prepared, for test/support/tools.ts. */
function mocha(args, tools = {}, { coverage = false } = {}) {
  const command = [binary('mocha'), ...args];
  const env = { ...MACHINE_ENV, RUN_CONTEXT_TEST: JSON.stringify(tools) };
  run(process.execPath, coverage ? [binary('c8'), process.execPath, ...command] : command, { env });
}

function inParallel(specs, tools, options) {
  // The programs are installed first, so that two workers don't race to do it.
  for (const install of [currentGit, gitLfs, jujutsu, gitCrypt, age, rclone, debianRclone, minio]) install();
  mocha(['--parallel', '--jobs', '2', ...specs], tools, options);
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

/** A bare `npm test` leaves these out, to stay under six minutes. Naming the lane or asking for coverage runs them. */
const SLOW_FILES = ['test/git/{at-risk,rescue,restore}-*.test.ts', 'test/git/undo-property.test.ts'];

const LANES = {
  core() {
    const leftOut = words.length === 0 ? SLOW_FILES.flatMap((pattern) => ['--ignore', pattern]) : [];
    inParallel(['test/unit', 'test/git', ...leftOut], {}, { coverage: words.includes('--coverage') });
  },
  host: () => runHostSuite(codeServer() ? { codeServer: codeServer() } : { desktopVersion: 'stable' }),
  'main-job': () => inWorkbench(['test/ui/main-job.test.ts']),
  stress: () => inParallel(['test/stress', 'test/git/*-property.test.ts'], { stress: true }),
  'old-git'() {
    if (!hasConda()) return notRun('it needs micromamba on PATH.');
    inParallel(['test/git/{at-risk,rescue,restore,safety}*.test.ts'], {
      productGit: condaProgram('git', PINS.oldestGit),
    });
  },
  'old-editor'() {
    if (hasConda()) return runHostSuite({ codeServer: condaProgram('code-server', PINS.oldestCodeServer) });
    return codeServer() ? notRun('it needs micromamba on PATH.') : runHostSuite({ desktopVersion: '1.99.0' });
  },
  ui: () => inWorkbench(['test/ui', '--ignore', 'test/ui/main-job.test.ts']),
  install: () => mocha(['test/install']),
};
const QUICK = ['core', 'host', 'main-job'];
const GROUPS = { all: Object.keys(LANES), rest: Object.keys(LANES).filter((name) => !QUICK.includes(name)) };

script(async () => {
  const named = words.filter((word) => word !== '--coverage').flatMap((word) => GROUPS[word] ?? word);
  const unknown = named.find((name) => !LANES[name]);
  if (unknown) throw new Error(`There is no test lane "${unknown}". The lanes are ${GROUPS.all.join(', ')}.`);
  for (const name of named.length > 0 ? named : QUICK) {
    console.log(`\n== ${name}`);
    await LANES[name]();
  }
});
