// Copies through the real rclone, to a real S3 server on loopback.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { minio, rclone } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { destinationSuite } from '../support/destination-suite';
import { scratch, write } from '../support/environment';
import { needs } from '../support/gates';
import { git } from '../support/git';
import { stateOf } from '../support/rescue';
import { copiesIn, inSandbox, later, MINUTE, writeSettled } from '../support/safety';
import { BucketServer, PASSWORD, spyOn } from '../support/servers';

const withBucket = needs(minio() && rclone(), 'minio and rclone');

describe('through rclone', () => {
  let server;
  before(async () => (server = minio() && (await new BucketServer().start())));
  after(() => server?.stop());
  const toBucket = async (options = {}, program = rclone()) => {
    const bucket = await server.newBucket(options);
    return { to: () => `s3://${bucket}/some prefix/`, variables: server.variables(program) };
  };

  destinationSuite('a bucket', toBucket, withBucket);

  withBucket('a remote of the rclone config takes copies, at a path that it makes', async () => {
    const variables = { ...server.variables(rclone()), RCLONE_CONFIG_BOX_TYPE: 'local' };
    const { repo, kept, copy, next, fails } = inSandbox(
      {},
      { to: (kept) => `rclone:box:${kept}/new`, variables },
    );
    assert.match(await fails('history'), /does not exist/);
    await copy();
    const other = next();
    await other.json('restore');
    assert.deepEqual([stateOf(other.repo), copiesIn(kept).length], [stateOf(repo), 1]);
    fs.rmSync(path.join(kept, 'new'), { recursive: true });
    assert.match(await later(MINUTE, () => fails('rescue')), /does not exist/);
    assert.match(await fails('rescue', '--to', 'rclone:nowhere:path'), /is not in your rclone config/);
  });

  withBucket('an edit takes at most four calls, and none shows a secret', async () => {
    const [spy, key] = [spyOn('rclone', rclone()), await Key.generate()];
    const { to, variables } = await toBucket({}, path.join(spy.folder, 'rclone'));
    const { repo, copy } = inSandbox({}, { to, variables: { ...variables, RUN_CONTEXT_KEY: key } });
    await copy();
    for (const pause of [0, MINUTE, 20 * MINUTE]) {
      const before = spy.calls().length;
      write(repo, { 'file.txt': `after ${pause}` });
      await later(pause, copy);
      assert.ok(spy.calls().length - before <= 4, spy.calls().slice(before).join('\n'));
    }
    assert.ok(spy.calls().every((call) => !call.includes(PASSWORD) && !call.includes(key)));
  });

  withBucket('a bucket that anyone can read takes only encrypted copies', async () => {
    const { repo, fails, history, machine } = inSandbox({}, await toBucket({ isPublic: true }));
    assert.match(await fails('rescue'), /without a key, as s3:.* can be read with no credentials/);
    assert.equal((await machine(repo, { RUN_CONTEXT_KEY: await Key.generate() }).copy()).written, true);
    assert.deepEqual(
      (await history('--all')).map(({ problem }) => problem),
      ['encrypted'],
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
      const bin = scratch('bin');
      const refuseLarge = `[ "$1 $2" = 'copy --no-traverse' ] && [ -n "$(find "$4" -size +500k)" ] && { echo 'quota exceeded' >&2; exit 1; }`;
      fs.writeFileSync(path.join(bin, 'rclone'), `#!/bin/sh\n${refuseLarge}\nexec '${rclone()}' "$@"\n`, {
        mode: 0o755,
      });
      for (const size of [2e6, 40e6]) {
        const { repo, copy, holds } = inSandbox({}, await toBucket({}, path.join(bin, 'rclone')));
        writeSettled(repo, { 'model.bin': randomBytes(size) });
        assert.match((await copy()).warnings.join(), /model\.bin does not fit into the room/);
        assert.ok(await holds('edit'));
      }
    },
  );
});
