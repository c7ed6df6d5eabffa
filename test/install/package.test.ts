// Installs the package as a user would, in a folder outside the checkout.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { listFiles, PackageManager } from '@vscode/vsce';
import { build } from '../../scripts/lib/build';
import { MACHINE_ENV, PROJECT, run } from '../../scripts/lib/tools';
import { scratch, write } from '../support/environment';
import { git } from '../support/git';
import { fingerprint } from '../support/trees';

const node = (cwd, args, env = process.env) =>
  run(process.execPath, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });

/** npm alone gets this machine's variables: they say where its registry and cache are. */
function npm(cwd, ...args) {
  const env = Object.fromEntries(
    Object.entries(MACHINE_ENV).filter(
      ([name]) => !/^npm_(package|lifecycle|config_local_prefix)/i.test(name),
    ),
  );
  const script = MACHINE_ENV.npm_execpath?.replace('npx-cli', 'npm-cli');
  return run(script ? process.execPath : 'npm', [...(script ? [script] : []), '--silent', ...args], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
}

/** What is in the work tree now, as a repository of its own. */
function copyOfProject() {
  const copy = scratch('source');
  for (const name of git
    .run(PROJECT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
    .split('\0')) {
    if (name && fs.existsSync(path.join(PROJECT, name)))
      fs.cpSync(path.join(PROJECT, name), path.join(copy, name));
  }
  git.run(copy, 'init', '-q');
  git.commit(copy, 'source', {});
  return copy;
}

const installedFrom = (source) => {
  const app = write(scratch('app'), { 'package.json': '{"private":true}' });
  npm(app, 'install', source);
  return app;
};

describe("installed from npm pack's tarball", function () {
  this.timeout(600_000);
  let app, repo;
  before(() => {
    repo = write(git.create(), { new: 'new' });
    const folder = scratch();
    const tarball = npm(PROJECT, 'pack', '--pack-destination', folder).trim().split('\n').at(-1);
    app = installedFrom(path.join(folder, tarball));
  });

  it('brings nothing beside it', () =>
    assert.deepEqual(
      fs.readdirSync(path.join(app, 'node_modules')).filter((entry) => !entry.startsWith('.')),
      ['run-context'],
    ));

  it('has a command that reports and rescues', () => {
    const command = (...args) => npm(app, 'exec', '--offline', '--', 'run-context', ...args);
    assert.equal(JSON.parse(command(repo, '--json')).git.dirty, true);
    assert.match(command('rescue', repo, '--output', 'r.tar.gz'), /Rescued 1 file, 1 commit/);
  });

  it('has a command that copies, restores, stamps a build and acts as a gate', () => {
    const command = (...args) => npm(app, 'exec', '--offline', '--', 'run-context', ...args);
    const [kept, into] = [scratch(), scratch()];
    assert.match(command('rescue', repo, '--to', kept), /^Copied 1 file, 1 commit/);
    assert.match(command('restore', '--from', kept, '--into', into), /^Restored 1 commit and 1 file/);
    assert.match(command(into, '--format', 'env'), /^export RUN_CONTEXT_DIRTY='true'$/m);
    assert.match(command('help', 'at-risk'), /--hook/);
    assert.throws(() => command('at-risk', into, '--exit-code'), /exit code 3/);
  });

  it('has functions that find, rescue and restore work', () => {
    const program = `import { findWorkAtRisk, rescue, restore } from 'run-context';
        const [repo, into] = process.argv.slice(2);
        const { output } = await rescue(repo, { output: 'library.tar.gz' });
        console.log((await restore(output, { into })).outcome, (await findWorkAtRisk(into)).atRisk.count);`;
    assert.equal(node(write(app, { 'work.mjs': program }), ['work.mjs', repo, scratch()]), 'restored 2\n');
  });

  it('is a library for CommonJS and ES modules, with its schema', () => {
    const use = 'console.log(captureGitContext(process.argv[2]).branch)';
    write(app, {
      'a.cjs': `const { captureGitContext } = require('run-context'); require('run-context/snapshot.schema.json'); ${use}`,
      'a.mjs': `import { captureGitContext } from 'run-context'; ${use}`,
    });
    assert.deepEqual(
      ['a.cjs', 'a.mjs'].map((file) => node(app, [file, repo])),
      ['main\n', 'main\n'],
    );
  });

  it('has types that need no others', () => {
    const code =
      "import { captureRunContext, rescue, type Snapshot } from 'run-context';\nexport const n: Promise<number> = rescue('.', { output: 'r', signal: AbortSignal.abort() }).then((r) => r.counts.files);\nexport const s: Promise<Snapshot> = captureRunContext('.');\n// @ts-expect-error\ncaptureRunContext(7);\n";
    write(app, { 'a.mts': code, 'a.cts': code });
    assert.equal(
      node(app, [
        path.join(PROJECT, 'node_modules/typescript/lib/tsc.js'),
        '--noEmit',
        '--strict',
        '--module',
        'nodenext',
        'a.mts',
        'a.cts',
      ]),
      '',
    );
  });

  it('is the same, file for file, as one that is installed from a git URL', () => {
    const filesOf = (folder) =>
      Object.entries(fingerprint(path.join(folder, 'node_modules'))).filter(
        ([name]) => name !== '.package-lock.json',
      );
    assert.deepEqual(filesOf(installedFrom(`git+${pathToFileURL(copyOfProject())}`)), filesOf(app));
  });
});

describe('the VSIX', () => {
  it('holds only what runs', async () => {
    await build();
    const files = await listFiles({
      cwd: PROJECT,
      packageManager: PackageManager.None,
      readmePath: 'docs/extension.md',
    });
    const allowed =
      /^(package\.json|docs\/extension\.md|CHANGELOG\.md|LICENSE|dist\/(extension\.js|NOTICES\.txt)|media\/(icon\.png|view\.svg|panel\.css|walkthrough\/\w+\.md))$/;
    assert.deepEqual(
      files.filter((file) => !allowed.test(file)),
      [],
    );
    assert.ok(files.includes('dist/extension.js'));
  });
});
