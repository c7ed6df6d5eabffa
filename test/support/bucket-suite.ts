// What each version of rclone must do with a real S3 server, and with a mock of each store's quirk in front of it.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import path from 'node:path';
import { PROJECT } from '../../scripts/lib/tools';
import { DestinationFull } from '../../src/safety/destinations/destination';
import { RcloneDestination } from '../../src/safety/destinations/rclone';
import { destinationSuite } from './destination-suite';
import { scratch, write } from './environment';
import { optionsFor } from './rescue';
import { read } from './safety';
import { ownCertificate } from './servers';

const NAME = 'v2-series/part';
const FILES = new Map([[NAME, Buffer.from('content')]]);

/** The policy that the docs print. */
export const policyFor = (bucket, prefix) =>
  JSON.parse(
    /^```json\n([^]*?)^```$/m
      .exec(read(PROJECT, 'docs/destinations.md'))[1]
      .replaceAll('BUCKET', bucket)
      .replaceAll('PREFIX', prefix),
  );

export function rcloneAt(where, variables) {
  const options = optionsFor(scratch(), { git: { env: { ...process.env, ...variables } } });
  return new RcloneDestination(where, () => options);
}

async function assertWorks(destination) {
  await destination.put(FILES);
  for (const listed of [await destination.list(''), await destination.list('v2-series', 'v2-series')])
    assert.deepEqual(
      listed.map(({ name, bytes }) => [name, bytes]),
      [[NAME, 7]],
    );
  assert.deepEqual(await destination.get([NAME, 'v2-series/missing']), FILES);
  await destination.remove([NAME]);
  assert.deepEqual(await destination.list('v2-series', 'v2-series'), []);
}

/** `server` and `program` give the running server and the path of an rclone. */
export function bucketSuite(title, server, program, test) {
  const onePrefix = async (prefix) => {
    const bucket = await server().newBucket();
    const credentials = await server().credentialsFor(policyFor(bucket, prefix));
    return { bucket, variables: { ...server().variables(program()), ...credentials } };
  };
  const toOnePrefix = async () => {
    const { bucket, variables } = await onePrefix('some prefix/one');
    return { to: () => `s3://${bucket}/some prefix/one`, variables };
  };
  destinationSuite(`${title} and credentials for one prefix`, toOnePrefix, { test, needsKey: true });

  describe(title, () => {
    const mocks = [];
    afterEach(() => mocks.splice(0).forEach(({ stop }) => stop()));
    /** `open` gives a destination in a new bucket behind the mock, which is also the proxy for any other host. */
    const store = async (quirk = {}) => {
      const [mock, bucket] = [await server().behind(quirk), await server().newBucket()];
      mocks.push(mock);
      const variables = {
        ...server().variables(program()),
        AWS_ENDPOINT_URL: mock.url,
        HTTPS_PROXY: mock.url,
      };
      const open = (more = {}, where = `s3://${bucket}/copies`) => rcloneAt(where, { ...variables, ...more });
      return { ...mock, bucket, open };
    };

    test("keeps credentials for one prefix out of another's", async () => {
      const { bucket, variables } = await onePrefix('one');
      await rcloneAt(`s3://${bucket}/one-more`, server().variables(program())).put(FILES);
      await assertWorks(rcloneAt(`s3://${bucket}/one`, variables));
      const other = rcloneAt(`s3://${bucket}/one-more`, variables);
      for (const call of [
        () => other.list(''),
        () => other.get([NAME]),
        () => other.put(FILES),
        () => other.remove([NAME]),
      ])
        await assert.rejects(call, /refuses these credentials/);
    });

    test('writes to a store that, as R2, refuses a question about a version', async () => {
      const refuse = ({ url }) => url.includes('versionId=') && [501, 'NotImplemented'];
      await assertWorks((await store({ refuse, alter: () => ({ 'x-amz-version-id': 'one' }) })).open());
    });

    test('writes to a store whose tags are no MD5, as under KMS, and has the store check each upload', async () => {
      const { open, requests, bucket, url } = await store({ alter: () => ({ etag: `"${'0'.repeat(32)}"` }) });
      await assertWorks(open());
      assert.equal(
        requests.find(({ method }) => method === 'PUT').headers['content-md5'],
        createHash('md5').update('content').digest('base64'),
      );
      const config = `[box]\ntype = s3\nprovider = Other\nenv_auth = true\nendpoint = ${url}\n`;
      const remote = {
        RCLONE_CONFIG: path.join(write(scratch(), { config }), 'config'),
        RCLONE_S3_NO_HEAD: 'false',
      };
      await assert.rejects(open(remote, `box:${bucket}/other`).put(FILES), /set server_side_encryption/);
    });

    test('trusts the authority in AWS_CA_BUNDLE, and says when it lacks one', async () => {
      const tls = ownCertificate();
      const { open } = await store({ tls });
      await assertWorks(open({ AWS_CA_BUNDLE: tls.file }));
      await assert.rejects(open().list(''), /has a certificate that this machine does not trust/);
    });

    test("goes to the endpoint in the user's profile", async () => {
      const { open, url } = await store();
      const HOME = write(scratch(), { '.aws/config': `[default]\nendpoint_url = ${url}\n` });
      await assertWorks(open({ HOME, AWS_ENDPOINT_URL: '' }));
    });

    test('lists only our folders at the top of a bucket', async () => {
      const { open, bucket, requests } = await store();
      const top = open({}, `s3://${bucket}`);
      await top.put(new Map([['data/set', Buffer.from('theirs')]]));
      await assertWorks(top);
      const listings = requests.filter(({ url }) => /[?&]prefix=/.test(url));
      assert.ok(listings.length > 0);
      assert.deepEqual(
        listings.filter(({ url }) => !url.includes('delimiter=/') || url.includes('data')),
        [],
      );
    });

    test("names each failure's cause, whatever the user's log settings, and calls only a lack of space full", async () => {
      let answer;
      const { open } = await store({ refuse: () => answer });
      const destination = open({
        RCLONE_LOG_LEVEL: 'EMERGENCY',
        RCLONE_QUIET: 'true',
        AWS_MAX_ATTEMPTS: '1',
      });
      for (const [refusal, cause] of [
        [[403, 'Refused', "Quota exceeded for quota metric 'Queries'"], /limits the rate/],
        [[400, 'SlowDown'], /limits the rate/],
        [[403, 'AccessDenied'], /refuses these credentials/],
        [[403, 'RequestTimeTooSkewed'], /this machine's clock/],
        [[400, 'XMinioAdminBucketQuotaExceeded'], /is full/],
        [[400, 'SomethingNew'], /can't be used: .*SomethingNew/],
      ]) {
        answer = refusal;
        await assert.rejects(destination.put(FILES), (error) => {
          assert.match(error.message, cause);
          return error instanceof DestinationFull === cause.test('is full');
        });
      }
      await assert.rejects(destination.list('v2-series', 'v2-series'), /can't be used: .*SomethingNew/);
    });
  });
}
