import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import YAML from 'yaml';
import { windowsNodeArchive } from '../../scripts/lib/windows-node';
import { scratch, write } from '../support/environment';
import { posixOnly } from '../support/gates';

describe('the workflow', () => {
  const { jobs, permissions } = YAML.parse(
    fs.readFileSync(path.join(__dirname, '../../.github/workflows/checks.yml'), 'utf8'),
  );
  const aggregate = Object.values(jobs).find(({ name }) => name === 'all checks passed');

  it('has an aggregate that always runs, and needs exactly the blocking jobs', () => {
    assert.deepEqual(
      [aggregate.if, aggregate.needs],
      ['always()', ['linux', 'newest-node', 'wine', 'windows-build', 'windows-native-tests', 'macos']],
    );
    assert.deepEqual(
      Object.keys(jobs).filter((name) => jobs[name]['continue-on-error']),
      ['windows-observational'],
    );
    assert.ok(jobs['windows-coverage']);
  });

  posixOnly('the step is a shell script')('fails the aggregate on anything but success', () => {
    const status = (result) =>
      spawnSync('sh', ['-ec', aggregate.steps[0].run], {
        env: { ...process.env, RESULTS: `success ${result} success` },
      }).status;
    assert.deepEqual(['success', 'failure', 'cancelled', 'skipped'].map(status), [0, 1, 1, 1]);
  });

  it('pins its actions, only reads, and gives each job a deadline', () => {
    assert.deepEqual(permissions, { contents: 'read' });
    for (const [name, job] of Object.entries(jobs)) {
      assert.ok(job['timeout-minutes'] > 0, name);
      for (const { uses } of job.steps.filter((step) => step.uses)) assert.match(uses, /@[0-9a-f]{40}$/);
      if (name.startsWith('windows'))
        assert.deepEqual(
          [job.defaults.run.shell, /vars\.WINDOWS_RUNNER/.test(job['runs-on'])],
          ['pwsh', true],
        );
    }
  });
});

describe('the Windows Node archive', () => {
  const sha256 = createHash('sha256').update('good').digest('hex');
  const serving = (contents) => (folder) =>
    path.join(write(folder, { archive: contents.shift() }), 'archive');

  it('is fetched a bounded number of times, and a corrupt one never enters the cache', () => {
    const [cache, contents] = [scratch(), ['bad', 'bad', 'bad', 'bad', 'good']];
    assert.throws(() => windowsNodeArchive({ cache, sha256, fetch: serving(contents) }), /in 3 tries/);
    assert.deepEqual(fs.readdirSync(cache), []);
    assert.equal(
      fs.readFileSync(windowsNodeArchive({ cache, sha256, fetch: serving(contents) }), 'utf8'),
      'good',
    );
  });

  it('is not used from the cache once it is corrupt', () => {
    const cache = scratch();
    fs.appendFileSync(windowsNodeArchive({ cache, sha256, fetch: serving(['good']) }), '!');
    assert.throws(() => windowsNodeArchive({ cache, sha256 }), /is corrupt/);
  });
});
