// Runs the unit and watcher tests, and the built library and command, in Windows Node under Wine.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { builtEnvironment, scratch } from '../test/support/environment';
import { newGit } from '../test/support/git';
import { LAYOUTS, buildLayout } from '../test/support/layouts';
import { build, compileTests } from './lib/build';
import { PROJECT, installDebianPackages, onPath, run, script } from './lib/tools';
import { windowsNodeArchive } from './lib/windows-node';

const DEADLINE_MS = 10 * 60_000;
/** These property tests judge the made-up facts of a Linux machine, and ask the real system nothing. */
const SAME_ON_ANY_SYSTEM = '^the.(surfaces.of.any.place|invariants,)';
const onDriveZ = (file) => `Z:${file.replaceAll('/', '\\')}`;

/** There is no Windows git here, so Linux git builds the layouts and its answers are recorded. */
function recordLayouts(work) {
  const git = newGit();
  const recorded = Object.keys(LAYOUTS).map((name) => {
    const layout = buildLayout(git, name, scratch(name));
    return [name, { ...layout, folder: onDriveZ(layout.folder) }];
  });
  const file = path.join(work, 'layouts.json');
  fs.writeFileSync(file, JSON.stringify(Object.fromEntries(recorded)));
  return onDriveZ(file);
}

/** Wine has no file server, so a link stands in for the share \\localhost\C$. */
function shareDriveC(prefix) {
  fs.mkdirSync(path.join(prefix, 'dosdevices/unc/localhost'), { recursive: true });
  fs.symlinkSync('../../../drive_c', path.join(prefix, 'dosdevices/unc/localhost/c$'));
}

function report({ stats, pending, failures }) {
  for (const { fullTitle } of pending) console.log(`  not run: ${fullTitle}`);
  for (const { fullTitle, err } of failures)
    console.log(`\n  failed: ${fullTitle}\n${err.stack ?? err.message}`);
  console.log(`\nwine: ${stats.passes} passed, ${stats.failures} failed, ${stats.pending} skipped`);
  return stats.passes > 0 && stats.failures === 0;
}

script(async () => {
  if (process.platform !== 'linux') throw new Error('The Wine gate runs on Linux. On Windows, run npm test.');
  const work = scratch('wine');
  run('tar', ['-xzf', windowsNodeArchive(), '-C', work, 'package/bin/node.exe']);
  if (!onPath('wine')) installDebianPackages(['wine', 'wine64']);
  // The layouts come before the build, which loads TypeScript and so makes each start of git slower.
  const layouts = recordLayouts(work);
  const compiled = compileTests('wine');
  const dist = path.join(compiled, 'dist');
  await build({ dist });

  const [log, results] = ['log.txt', 'results.json'].map((name) => path.join(work, name));
  const env = {
    ...builtEnvironment(work, work),
    WINEPREFIX: path.join(work, 'prefix'),
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml=',
    RUN_CONTEXT_TEST: JSON.stringify({ layouts, dist: onDriveZ(dist) }),
  };
  const deadline = Date.now() + DEADLINE_MS;
  // Node under Wine is reported to fail on pipes, so it gets no input and a file for output.
  const output = fs.openSync(log, 'a');
  const wine = (...args) =>
    spawnSync('wine', args, {
      cwd: compiled,
      env,
      stdio: ['ignore', output, output],
      timeout: Math.max(1, deadline - Date.now()),
      killSignal: 'SIGKILL',
    });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  try {
    const mocha = [
      onDriveZ(path.join(PROJECT, 'node_modules/mocha/bin/mocha.js')),
      ...['--no-config', '--require', './test/support/setup.js', '--timeout', '120000'],
      'test/wine',
      'test/unit',
      ...['--invert', '--grep', SAME_ON_ANY_SYSTEM],
      '-R',
      'json',
      '-O',
      `output=${onDriveZ(results)}`,
    ];
    let outcome = wine('wineboot', '-i');
    if (outcome.status === 0) outcome = wine('winecfg', '-v', 'win10');
    if (outcome.status === 0) {
      shareDriveC(env.WINEPREFIX);
      outcome = wine(path.join(work, 'package/bin/node.exe'), ...mocha, ...process.argv.slice(2));
    }
    const passed = fs.existsSync(results) && report(JSON.parse(fs.readFileSync(results, 'utf8')));
    if (passed && outcome.status === 0) return;
    console.error(fs.readFileSync(log, 'utf8'));
    throw new Error(
      outcome.error?.code === 'ETIMEDOUT' ? 'The Wine gate missed its deadline' : 'The Wine gate failed',
    );
  } finally {
    // WINEPREFIX confines this to our own prefix.
    for (const flag of ['-k', '-w']) spawnSync('wineserver', [flag], { env, timeout: 30_000 });
  }
});
