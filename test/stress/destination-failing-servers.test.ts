// Destinations over a network, with other programs' versions and with faults.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { debianRclone, minio, rclone } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { bucketSuite } from '../support/bucket-suite';
import { destinationSuite } from '../support/destination-suite';
import { scratch, write } from '../support/environment';
import { needs, posixOnly } from '../support/gates';
import { git } from '../support/git';
import { stateOf } from '../support/rescue';
import { inSandbox, whileWatching, writeSettled } from '../support/safety';
import { BucketServer, gitServer, PASSWORD } from '../support/servers';
import { eventually } from '../support/wait';

const withBucket = needs(minio() && rclone(), 'minio and rclone');

describe('a bucket', function () {
  this.timeout(300_000);
  let server;
  before(async () => (server = minio() && (await new BucketServer().start())));
  after(() => server?.stop());
  const toBucket = async (program, variables = {}) => {
    const bucket = await server.newBucket();
    return {
      to: () => `s3://${bucket}`,
      variables: { ...server.variables(program), RUN_CONTEXT_KEY: await Key.generate(), ...variables },
    };
  };

  bucketSuite(
    "Debian's rclone",
    () => server,
    debianRclone,
    needs(minio() && debianRclone(), "minio and Debian's rclone"),
  );

  /** The watcher says why it fails, and has all the work at the destination soon after `cure`. */
  function resumes(made, { cause, fault, cure }) {
    return whileWatching(made, async (output) => {
      await fault();
      write(made.repo, { 'file.txt': 'meanwhile' });
      await eventually(() => assert.match(output.stderr, cause), 200_000).finally(cure);
      await eventually(async () => assert.equal((await made.run('status')).status, 0), 120_000);
      const other = made.next();
      await other.json('restore');
      assert.deepEqual([stateOf(other.repo), output.stderr.includes(PASSWORD)], [stateOf(made.repo), false]);
    });
  }

  withBucket('whose server stops in the middle of a copy gets that copy later', async () => {
    const made = inSandbox({}, await toBucket(rclone()));
    const countPieces = () =>
      fs.readdirSync(path.join(server.folder, `bucket-${server.buckets}`), { recursive: true }).length;
    const fault = async () => {
      const before = countPieces();
      writeSettled(made.repo, { 'model.bin': randomBytes(60e6) });
      await eventually(() => assert.ok(countPieces() > before + 10));
      await server.stop();
    };
    await resumes(made, { cause: /can't be reached/, fault, cure: () => server.start() });
  });

  withBucket('whose server hangs is given up on, and tried again', async () =>
    resumes(inSandbox({}, await toBucket(rclone())), {
      cause: /does not answer/,
      fault: () => server.child.kill('SIGSTOP'),
      cure: () => server.child.kill('SIGCONT'),
    }),
  );

  withBucket('with a wrong password is used again once that is right', async () => {
    const folder = scratch();
    const signIn = (password) =>
      write(folder, {
        credentials: `[default]\naws_access_key_id=fixture\naws_secret_access_key=${password}\n`,
      });
    const fromFile = {
      AWS_ACCESS_KEY_ID: '',
      AWS_SECRET_ACCESS_KEY: '',
      AWS_SHARED_CREDENTIALS_FILE: path.join(signIn(PASSWORD), 'credentials'),
    };
    await resumes(inSandbox({}, await toBucket(rclone(), fromFile)), {
      cause: /refuses these credentials/,
      fault: () => signIn('wrong'),
      cure: () => signIn(PASSWORD),
    });
  });
});

describe('git over HTTP', () => {
  const folder = scratch('served');
  let server;
  before(async () => (server = await gitServer(folder)));
  after(() => server.stop());
  const toRepository = () => {
    const repository = fs.mkdtempSync(path.join(folder, 'copies-'));
    git.run(repository, 'init', '-q', '--bare');
    return { to: () => `git+${server.withPassword}/${path.basename(repository)}` };
  };
  destinationSuite('with a password', toRepository, {
    test: posixOnly('needs git-http-backend'),
    needsKey: true,
  });
});
