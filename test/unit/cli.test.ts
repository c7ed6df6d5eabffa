import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import { createRequire } from 'node:module';
import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';

import schema from '../../snapshot.schema.json';
import manifest from '../../package.json';
import { built } from '../support/built';
import { cli, cliInProcess } from '../support/cli';
import { sandbox, scratch, write } from '../support/environment';
import { ID, handMadeRepository } from '../support/tracking';

const NO_GIT = { PATH: '' };

describe('the built command and library', () => {
  it('print a snapshot that fits the schema', () => {
    const repo = handMadeRepository();
    const { status, stdout } = cli([repo, '--json'], NO_GIT);
    const snapshot = JSON.parse(stdout);
    assert.ok(new Ajv({ allowUnionTypes: true }).validate(schema, snapshot));
    assert.deepEqual([status, snapshot.git.commitSha, snapshot.git.dirty], [0, ID, null]);
    assert.deepEqual(createRequire(__filename)(built('src/core')).captureGitContext(repo), {
      commitSha: ID,
      branch: 'main',
      dirty: null,
    });
  });

  it('print the id, the version and help', () => {
    assert.equal(cli(['id', handMadeRepository()]).stdout, '71379b8785207db3\n');
    assert.equal(cli(['--version']).stdout, `${manifest.version}\n`);
    assert.match(cli(['rescue', '--help']).stdout, /Examples/);
  });

  it('rescue a plain folder', () => {
    const output = path.join(scratch(), 'r.tar.gz');
    const { status, stdout } = cli(['rescue', write(scratch(), { 'a/b': 'b' }), '--output', output], NO_GIT);
    assert.equal(status, 0);
    assert.match(stdout, /^Rescued 1 file, 0 commits/);
    assert.match(gunzipSync(fs.readFileSync(output)).toString(), /repositories\/1\/files\/a\/b/);
  });
});

describe('the command line', () => {
  const WRONG = [
    [['--nope'], 2, /Unknown option --nope/],
    [['rescue'], 2, /needs --output/],
    [['rescue', '--output'], 2, /--output has a missing/],
    [['--force'], 2, /only with rescue/],
    [['--json', '--format', 'env'], 2, /--format can't go with --json/],
    [['--format', 'xml'], 2, /--format takes env, github, otel/],
    [['restore'], 2, /No destination is known for this folder\. Name one with --from DEST/],
    [['rescue', '-o', 'r', '--max-size', 'big'], 2, /--max-size must be a size/],
    [['resque', '.'], 2, /Unknown command resque/],
    [['id', '.', '.'], 2, /Only one folder/],
    [['no-such-folder'], 1, /no-such-folder does not exist/],
    [[__filename], 1, /is not a folder/],
    [['a\0b'], 1, /cannot be reached/],
  ];
  for (const [args, code, cause] of WRONG) {
    it(`says in one line: ${cause.source}`, async () => {
      const { status, stdout, stderr } = await cliInProcess(args);
      assert.deepEqual([status, stdout, stderr.split('\n').length], [code, '', 2]);
      assert.match(stderr, cause);
    });
  }

  it('answers --help before anything else', async () =>
    assert.match((await cliInProcess(['gone', '-h'])).stdout, /Usage/));

  it('explains each command, with examples', async () => {
    for (const command of ['id', 'at-risk', 'rescue', 'restore']) {
      const { stdout } = await cliInProcess(['help', command]);
      assert.match(stdout, new RegExp(`Usage\\n {2}run-context ${command} .*Examples`, 's'));
      assert.equal((await cliInProcess([command, '--help'])).stdout, stdout);
    }
  });

  it("takes a command's name for the command, and a path for a folder of that name", () => {
    const cwd = write(scratch(), { 'status/a': '' });
    assert.equal(JSON.parse(cli(['status', '--json'], {}, cwd).stdout).copying, false);
    assert.equal(JSON.parse(cli(['./status', '--json'], {}, cwd).stdout).workspace.name, 'status');
  });

  it('says on a terminal that it made a file for the id', async () =>
    assert.match(
      (await cliInProcess(['id', scratch()], { isTTY: true })).stderr,
      /\.vx\/workspace-id.*git clean -x/,
    ));

  it("exits with 1 when it can't tell the id, or what is at risk", async () => {
    const repo = handMadeRepository({ '.git/config': '[include]\npath = x\n' });
    assert.match((await cliInProcess(['id', repo], { env: NO_GIT })).stderr, /git was not found/);
    const { status, stdout } = await cliInProcess(['at-risk', repo], { env: NO_GIT });
    assert.equal(status, 1);
    assert.match(stdout, /^Can't tell what is at risk/);
  });

  it('leads with the place, the time left and the loss, and folds the rest under --verbose', async () => {
    const env = {
      ...NO_GIT,
      ...sandbox(),
      RUN_CONTEXT_DEADLINE: '1000000000',
      GITLAB_CI: 'true',
      CI_PIPELINE_ID: '7',
    };
    const { stdout } = await cliInProcess([handMadeRepository()], { env });
    assert.match(
      stdout,
      /^Claude sandbox · time is up \(RUN_CONTEXT_DEADLINE\)\nFiles here are lost when the session ends\.\n/,
    );
    assert.match(stdout, /^Branch {8}main\nCommit {8}1a2b/m);
    assert.doesNotMatch(stdout, /Lifetime/);
    assert.match(
      (await cliInProcess([handMadeRepository(), '--verbose'], { env })).stdout,
      /^CI +gitlab \(run 7\)$.*^Lifetime +time is up \(RUN_CONTEXT_DEADLINE\)$/ms,
    );
  });

  it('uses colour only on a terminal, and never with NO_COLOR', async () => {
    const coloured = async (options) => (await cliInProcess([scratch()], options)).stdout.includes('\x1b[');
    assert.deepEqual(
      [
        await coloured({ isTTY: true }),
        await coloured({}),
        await coloured({ isTTY: true, env: { NO_COLOR: '1' } }),
      ],
      [true, false, false],
    );
  });

  it('lets no control character from a repository through', async () => {
    const repo = handMadeRepository({
      '.git/HEAD': 'ref: refs/heads/a\u009b31m\n',
      '.git/config': '[remote "origin"]\nurl = https://a.b/\x1b]0;x\x07\n',
    });
    for (const args of [[repo], [repo, '--json'], ['id', repo, '--json'], [`${repo}\x1b`]]) {
      const { stdout, stderr } = await cliInProcess(args, { env: NO_GIT });
      assert.doesNotMatch((stdout + stderr).replaceAll('\n', ''), /\p{Cc}/u);
    }
    assert.equal(JSON.parse((await cliInProcess([repo, '--json'])).stdout).git.branch, 'a\u009b31m');
  });

  it('lists work at risk as text, cut short, and whole as JSON', async () => {
    const folder = write(
      scratch(),
      Object.fromEntries(Array.from({ length: 52 }, (_, index) => [`f${index}`, ''])),
    );
    assert.match(
      (await cliInProcess(['at-risk', folder], { env: sandbox() })).stdout,
      /^52 at risk: lost when the session ends.*\(52\).*and 2 more/s,
    );
    assert.match(
      (await cliInProcess(['at-risk', write(scratch(), { a: '' })])).stdout,
      /\(1\).*\n {2}untracked {2}a\n\n/,
    );
    const { atRisk, schemaVersion } = JSON.parse((await cliInProcess(['at-risk', folder, '--json'])).stdout);
    assert.deepEqual(
      [schemaVersion, atRisk.count, atRisk.complete, atRisk.folders[0].files[0]],
      [1, 52, true, { path: 'f0', state: 'untracked' }],
    );
  });

  it('warns when the rescue file is itself temporary, and replaces one only with --force', async () => {
    const args = [
      'rescue',
      write(scratch(), { a: '' }),
      '-o',
      path.join(scratch(), 'r.tar.gz'),
      '--include-ignored',
      'gone',
    ];
    const { stdout, stderr } = await cliInProcess(args, { env: sandbox(), isTTY: true });
    assert.match(stdout, /but not everything.*\nTo bring it back: run-context restore .*r\.tar\.gz'?\n$/);
    assert.match(stderr, /Looking for work.*gone could not be read.*is itself lost when/s);
    assert.match((await cliInProcess(args)).stderr, /already exists.*--force/);
    assert.equal(JSON.parse((await cliInProcess([...args, '--force', '--json'])).stdout).counts.files, 1);
  });

  it('shows no progress when standard error is no terminal', async () =>
    assert.equal(
      (await cliInProcess(['rescue', write(scratch(), { a: '' }), '-o', path.join(scratch(), 'r')])).stderr,
      '',
    ));
});
