// Copies through the real rclone, to a real S3 server on loopback.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { minio, rclone } from '../../scripts/lib/tools';
import { INLINE_BYTES } from '../../src/safety/copying/copier';
import { bucketVariables } from '../../src/safety/destinations/bucket-settings';
import { Key } from '../../src/safety/store/key';
import { bucketSuite, policyFor, rcloneAt } from '../support/bucket-suite';
import { scratch, write } from '../support/environment';
import { needs } from '../support/gates';
import { git } from '../support/git';
import { assertPlainCopiesRestore, plainParts } from '../support/old-copies';
import { stateOf } from '../support/rescue';
import { copiesIn, inSandbox, later, MINUTE, partsIn, read, writeSettled } from '../support/safety';
import { BucketServer, PASSWORD, spyOn } from '../support/servers';

const withBucket = needs(minio() && rclone(), 'minio and rclone');

describe('through rclone', () => {
  let server;
  before(async () => (server = minio() && (await new BucketServer().start())));
  after(() => server?.stop());
  const withKey = async (program = rclone()) => ({
    ...server.variables(program),
    RUN_CONTEXT_KEY: await Key.generate(),
  });
  const toBucket = async (program = rclone()) => {
    const bucket = await server.newBucket();
    return { bucket, to: () => `s3://${bucket}/some prefix/`, variables: await withKey(program) };
  };
  /** An rclone that runs shell lines first. */
  const scripted = (lines) => {
    const file = path.join(scratch('bin'), 'rclone');
    fs.writeFileSync(file, `#!/bin/sh\n${lines}\nexec '${rclone()}' "$@"\n`, { mode: 0o755 });
    return file;
  };
  const toRemote = async (program = rclone()) => ({
    to: (kept) => `rclone:box:${kept}/new`,
    variables: { ...(await withKey(program)), RCLONE_CONFIG_BOX_TYPE: 'local' },
  });

  bucketSuite('the newest rclone', () => server, rclone, withBucket);

  withBucket('a remote of the rclone config takes copies, at a path that it makes', async () => {
    const { repo, kept, copy, next, fails } = inSandbox({}, await toRemote());
    assert.match(await fails('history', '--from', `rclone:box:${kept}/new`), /does not exist/);
    await copy();
    const other = next();
    await other.json('restore');
    assert.deepEqual([stateOf(other.repo), copiesIn(kept).length], [stateOf(repo), 1]);
    fs.rmSync(path.join(kept, 'new'), { recursive: true });
    assert.match(await later(MINUTE, () => fails('rescue')), /does not exist/);
    assert.match(await fails('rescue', '--to', 'rclone:nowhere:path'), /is not in your rclone config/);
  });

  withBucket('an edit takes at most four calls, and none shows a secret', async () => {
    const spy = spyOn('rclone', rclone());
    const { repo, copy, env } = inSandbox({}, await toBucket(path.join(spy.folder, 'rclone')));
    const key = env.RUN_CONTEXT_KEY;
    await copy();
    for (const pause of [0, MINUTE, 20 * MINUTE]) {
      const before = spy.calls().length;
      write(repo, { 'file.txt': `after ${pause}` });
      await later(pause, copy);
      assert.ok(spy.calls().length - before <= 4, spy.calls().slice(before).join('\n'));
    }
    assert.ok(spy.calls().every((call) => !call.includes(PASSWORD) && !call.includes(key)));
  });

  withBucket('nothing goes with no key, then or later, while the local history goes on', async () => {
    const { to, variables } = await toRemote();
    const { repo, kept, fails, json, machine, env } = inSandbox(
      {},
      { to, variables: { ...variables, RUN_CONTEXT_KEY: '' } },
    );
    write(repo, { early: 'precious' });
    for (const command of ['rescue', 'start'])
      assert.match(await fails(command), /without a key.*run-context key.*off this machine.*secret files/);
    fs.rmSync(path.join(repo, 'early'));
    await json('undo');
    assert.deepEqual([read(repo, 'early'), fs.readdirSync(kept)], ['precious', []]);
    await machine(repo, env).run('stop');

    await machine(repo, { ...env, ...variables }).copy();
    assert.equal(copiesIn(path.join(kept, 'new')).length, 1);
    const files = partsIn(path.join(kept, 'new'));
    assert.ok(files.every((file) => fs.readFileSync(file, 'latin1').startsWith('age-encryption.org/')));
  });

  withBucket('plain copies that an earlier release wrote still restore', async () => {
    const [from, variables] = [`s3://${await server.newBucket()}/copies`, server.variables(rclone())];
    const destination = rcloneAt(from, variables);
    await destination.put(plainParts());
    await assertPlainCopiesRestore(from, variables, () => destination.list(''));
  });

  withBucket('credentials that may not delete still take copies, and that is said once', async () => {
    const { bucket, to, variables } = await toBucket();
    const policy = policyFor(bucket, 'some prefix');
    policy.Statement[1].Action.pop();
    const { repo, copy } = inSandbox(
      {},
      {
        to,
        settings: { maxTotal: '60kB' },
        variables: { ...variables, ...(await server.credentialsFor(policy)) },
      },
    );
    const said = [];
    for (let count = 0; count < 14; count++) {
      write(repo, { 'file.txt': randomBytes(25_000) });
      const { written, warnings } = await copy();
      assert.equal(written, true);
      said.push(...warnings.filter((sentence) => /refuses to delete old copies/.test(sentence)));
    }
    assert.equal(said.length, 1);
  });

  withBucket('a rate limit costs no copy', async () => {
    const limit = path.join(scratch(), 'limit');
    const program = scripted(
      `[ -e '${limit}' ] && [ "$2" = --no-traverse ] && { echo 'Quota exceeded for quota metric' >&2; exit 1; }`,
    );
    const { repo, kept, copy, fails } = inSandbox({}, await toRemote(program));
    for (const text of ['one', 'two']) await copy(write(repo, { 'file.txt': text }));
    const before = partsIn(kept);
    fs.writeFileSync(limit, '');
    assert.match(await fails('rescue', write(repo, { 'file.txt': 'three' })), /limits the rate/);
    assert.deepEqual(partsIn(kept), before);
  });

  withBucket('a file that is sent again is looked for first, since Drive would keep both', async () => {
    const spy = spyOn('rclone', rclone());
    const { variables } = await toRemote(path.join(spy.folder, 'rclone'));
    const remote = rcloneAt(`box:${scratch()}`, variables);
    for (const text of ['one', 'two']) await remote.put(new Map([['a/b', Buffer.from(text)]]));
    assert.equal(String((await remote.get(['a/b'])).get('a/b')), 'two');
    assert.doesNotMatch(spy.calls().join(), /--no-check-dest/);
  });

  withBucket('an rclone that is too old is named where it fails', async () => {
    const old = scripted(
      `[ "$1" = version ] && { echo 'rclone v1.53.3-DEV'; exit; }; echo '2026/01/02 03:04:05 ERROR : NotImplemented' >&2; exit 1`,
    );
    await assert.rejects(
      rcloneAt('s3://bucket/copies', server.variables(old)).list(''),
      /can't be used: NotImplemented\. This is rclone 1\.53.*1\.59 or later/,
    );
  });

  withBucket('a wrong password, a missing bucket and a missing rclone each say what they are', async () => {
    const { repo, machine, fails } = inSandbox({}, await toBucket());
    assert.match(
      await machine(repo, { AWS_SECRET_ACCESS_KEY: 'wrong' }).fails('rescue'),
      /refuses these credentials/,
    );
    for (const command of [
      ['rescue', '--to'],
      ['history', '--from'],
    ])
      assert.match(await fails(...command, 's3://mistyped/x'), /s3:\/\/mistyped\/x does not exist/);
    const onlyGit = scratch('bin');
    fs.symlinkSync(git.program, path.join(onlyGit, 'git'));
    assert.match(
      await machine(repo, { PATH: onlyGit }).fails('rescue'),
      /rclone was not found.*apt install rclone/,
    );
  });

  withBucket(
    'a store that says only that it is full gets the edits, and then says which file stays out',
    async () => {
      const refuseLarge = `[ "$2" = --no-traverse ] && [ -n "$(find "$5" -size +500k)" ] && { echo 'storageQuotaExceeded' >&2; exit 1; }`;
      for (const size of [2e6, INLINE_BYTES.once + 1e6]) {
        const { repo, copy, next } = inSandbox({}, await toBucket(scripted(refuseLarge)));
        writeSettled(repo, { 'model.bin': randomBytes(size) });
        assert.match((await copy()).warnings.join(), /model\.bin does not fit into the room/);
        assert.ok(await next().holds('edit'));
      }
    },
  );
});

describe("a bucket's settings", () => {
  const CONFIG = `[default]\r\nregion = first\r\n[profile  work]\ns3 =\n  region = nested\nregion=second\nendpoint_url = http://profile.invalid
[profile split]\nservices = mine\nendpoint_url = http://profile.invalid\n[services mine]\nsqs =\n  endpoint_url = http://sqs.invalid\ns3 =\n  endpoint_url = http://s3.invalid\n`;

  for (const [env, provider, endpoint, region] of [
    [{}, 'AWS', undefined, 'first'],
    [{ AWS_PROFILE: 'work' }, 'Other', 'http://profile.invalid', 'second'],
    [{ AWS_PROFILE: 'split', AWS_REGION: 'own' }, 'Other', 'http://s3.invalid', 'own'],
    [
      { AWS_ENDPOINT_URL: 'https://storage.googleapis.com/' },
      'GCS',
      'https://storage.googleapis.com/',
      'first',
    ],
    [{ RCLONE_S3_ENDPOINT: 'id.r2.cloudflarestorage.com' }, 'Cloudflare', undefined, 'first'],
    [{ RCLONE_S3_PROVIDER: 'Ceph', RCLONE_S3_REGION: 'own' }, undefined, undefined, undefined],
  ])
    it(`add only what ${JSON.stringify(env)} leaves open`, async () => {
      const set = await bucketVariables({ HOME: write(scratch(), { '.aws/config': CONFIG }), ...env });
      assert.deepEqual(
        [set.RCLONE_S3_PROVIDER, set.RCLONE_S3_ENDPOINT, set.RCLONE_S3_REGION],
        [provider, endpoint, region],
      );
    });

  it("do not fall back to Amazon where the config file can't be read", () =>
    assert.rejects(bucketVariables({ AWS_CONFIG_FILE: scratch() }), /EISDIR/));
});
