// Destinations that can be made to hang, and the story that a copier must get through with each.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { rclone } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { write } from './environment';
import { lines } from './laptop';
import { stateOf, steps } from './rescue';
import { bareRepositoryIn, copiesIn } from './safety';
import { BucketServer } from './servers';
import { becomes, eventually } from './wait';

/** A sender reads each record that it does not know, and a read of a pipe lasts until the pipe is closed. */
export function unreadableRecordIn(seriesFolder) {
  const pipe = path.join(seriesFolder, '20200101T000000000Z-1-00000000.copy');
  execFileSync('mkfifo', [pipe]);
  return pipe;
}

/**
 * Each gives `to`, the variables that reach it, and `hang`, which resolves to the function that lets it go on.
 * `kept` is a folder that lasts, and `seenAs` is what the copier's machine calls it.
 */
export const HANGING = {
  'a folder'(kept, seenAs = kept) {
    const hang = async (edit) => {
      const pipe = unreadableRecordIn(path.dirname(copiesIn(kept)[0]));
      edit();
      const writer = await eventually(() =>
        fs.openSync(pipe, fs.constants.O_WRONLY | fs.constants.O_NONBLOCK),
      );
      return () => (fs.rmSync(pipe), fs.closeSync(writer));
    };
    return { to: seenAs, variables: {}, hang };
  },
  git(kept, seenAs = kept) {
    const safe = bareRepositoryIn(kept);
    const script = '#!/bin/sh\nwhile [ -e hang ]; do touch hung; sleep 0.1; done\n';
    fs.chmodSync(path.join(write(safe, { 'hooks/pre-receive': script }), 'hooks/pre-receive'), 0o755);
    const hang = async (edit) => {
      write(safe, { hang: '' });
      edit();
      await eventually(() => assert.ok(fs.existsSync(path.join(safe, 'hung'))), 100_000);
      return () => fs.rmSync(path.join(safe, 'hang'));
    };
    // Near a deadline, a push does not wait a minute for its turn.
    return {
      to: `git+${path.join(seenAs, path.basename(safe))}`,
      variables: { RUN_CONTEXT_DEADLINE: new Date(Date.now() + 90_000).toISOString() },
      hang,
    };
  },
  async 'a bucket'() {
    const server = await new BucketServer().start();
    const hang = (edit) => (server.child.kill('SIGSTOP'), edit(), () => server.child.kill('SIGCONT'));
    const variables = { ...server.variables(rclone()), RUN_CONTEXT_KEY: await Key.generate() };
    return { to: `s3://${await server.newBucket()}`, variables, hang, stop: () => server.stop() };
  },
};

/** `localCopies` lists the history of the machine whose copier runs. `moveOn` kills it, restores on a new one, and gives that clone. */
export async function workThroughAHang({ repo, localCopies, isSent, hang, undo, moveOn }) {
  await isSent();
  const goOn = await hang(() => write(repo, { 'file.txt': lines('first', 30) }));
  try {
    write(repo, { 'precious.txt': lines('precious', 30) });
    await becomes(async () => (await localCopies())[0].changed.includes('precious.txt'), true);
    const before = stateOf(repo);
    steps(repo, 'reset -q --hard', 'clean -qf');
    await undo();
    await becomes(() => stateOf(repo), before);
  } finally {
    goOn();
  }
  await isSent();
  const expected = stateOf(repo);
  assert.deepEqual(stateOf(await moveOn()), expected);
}
