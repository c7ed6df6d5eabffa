// What `status` and `restore` cost where many throw-away checkouts have left their work.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { rclone } from '../scripts/lib/tools';
import { Key } from '../src/safety/store/key';
import { scratch, write } from '../test/support/environment';
import { bareRepositoryIn, inSandbox, partsIn } from '../test/support/safety';
import { BucketServer, gitServer } from '../test/support/servers';
import { remove } from './fixtures';
import { CLI, median, row, time } from './measure';

const CHECKOUTS = 200;
const TARGET_MS = 3000;

/** The git server runs in this process, so the command must not block it. */
async function timeOf({ repo, env }, ...args) {
  const start = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args], {
    cwd: repo,
    env: { ...process.env, ...env },
  });
  if (!/ more/.test(stdout)) throw new Error(`The other checkouts were not found: ${stdout}`);
  return performance.now() - start;
}

/** Each checkout makes two encrypted copies of work that is never pushed. */
async function partsOfCheckouts({ kept, next }) {
  for (let count = 0; count < CHECKOUTS; count++) {
    const { repo, copy } = next();
    for (const text of ['first', 'last']) await copy(write(repo, { 'file.txt': `${text} of ${count}` }));
    remove(repo);
  }
  return new Map(partsIn(kept).map((file) => [path.relative(kept, file), fs.readFileSync(file)]));
}

export async function manyCheckouts() {
  const served = scratch('served');
  const [bucket, host] = [await new BucketServer().start(), await gitServer(served)];
  try {
    const variables = { ...bucket.variables(rclone()), RUN_CONTEXT_KEY: await Key.generate() };
    const made = inSandbox({}, { variables });
    const parts = await partsOfCheckouts(made);
    for (const [place, address] of [
      [
        'git over HTTP',
        { kind: 'git', where: `${host.withPassword}/${path.basename(bareRepositoryIn(served))}` },
      ],
      ['a bucket', { kind: 'rclone', where: `s3://${await bucket.newBucket()}/copies` }],
    ]) {
      const from = address.kind === 'git' ? `git+${address.where}` : address.where;
      await (await made.open(address)).destination.put(parts);
      for (const command of ['status', 'restore']) {
        const runs = [];
        for (let count = 0; count < 5; count++) runs.push(await timeOf(made.next(), command, '--from', from));
        const figures = `${time(median(runs))}; slowest ${time(Math.max(...runs))}`;
        const measure = `\`${command}\` in a new clone, with ${CHECKOUTS} other checkouts in ${place}`;
        row(measure, figures, '', time(TARGET_MS), median(runs) <= TARGET_MS);
      }
    }
  } finally {
    host.stop();
    await bucket.stop();
  }
}
