// What stays on this machine: an ignored secret, and the commands that agents ran.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { rclone } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { parsePart, parseSeriesFolder } from '../../src/safety/store/names';
import { shortHash } from '../../src/system/file-hash';
import { scratch, write } from '../support/environment';
import { posixOnly } from '../support/gates';
import { database, lines } from '../support/laptop';
import { bareRepositoryIn, clientStore, COMPUTER, inSandbox, partsIn } from '../support/safety';

const SECRET = 'TOKEN=planted-secret\n';
const PLANTED = new RegExp(`planted-(secret|command|rows)|${shortHash(SECRET)}`);

/** All that a destination holds, decrypted and unpacked. */
async function textAt(copies) {
  const texts = [];
  for (const { name } of await copies.destination.list('')) {
    const [folder, file] = name.split('/');
    const vault = copies.vaultIn(copies.destination, parseSeriesFolder(folder));
    for await (const [, content] of vault.read([parsePart(file)])) texts.push(name, content);
  }
  return texts.join('\n');
}

describe('an ignored secret, an ignored database and a command line', () => {
  const withKey = async () => ({ RUN_CONTEXT_KEY: await Key.generate() });
  const throughRclone = () => ({
    RCLONE_CONFIG_BOX_TYPE: 'local',
    PATH: path.dirname(rclone()) + path.delimiter + process.env.PATH,
  });
  const DESTINATIONS = {
    'a folder': () => ({}),
    'a folder with a key': async () => ({ variables: await withKey() }),
    git: () => ({ to: (kept) => `git+${bareRepositoryIn(kept)}` }),
    rclone: async () => ({
      to: (kept) => `rclone:box:${kept}`,
      variables: { ...throughRclone(), ...(await withKey()) },
    }),
    "the user's computer": () => ({ where: [COMPUTER, clientStore()] }),
  };
  for (const [kind, make] of Object.entries(DESTINATIONS)) {
    posixOnly('needs tar')(`reach neither ${kind}, nor --output, diff or a log`, async () => {
      const { where = [], ...options } = await make();
      const { repo, env, local, hook, run, json, history, copier } = inSandbox(
        { '.gitignore': '.env\n*.db\n' },
        options,
      );
      write(repo, { '.env': SECRET, 'app.db': database('planted-rows'), 'notes.md': lines('public', 30) });
      const writer = await copier(...where);
      await writer.copyAll({});
      await run('start');
      try {
        await hook('rm .env app.db notes.md # planted-command');
        for (const name of ['.env', 'app.db', 'notes.md']) fs.rmSync(path.join(repo, name));
        await hook('echo planted-command');
        await json('undo');
      } finally {
        await run('stop');
      }
      await writer.copyAll({});
      write(repo, { '.env': 'TOKEN=other\n' });

      const shown = partsIn(env.XDG_STATE_HOME, '.log').map((log) => fs.readFileSync(log, 'utf8'));
      for (const { id } of await history('--from', local)) {
        const file = path.join(scratch(), 'copy.tar.gz');
        await json('restore', id, '--output', file);
        shown.push(gunzipSync(fs.readFileSync(file)).toString(), Object.values(await run('diff', id)).join());
      }
      const [sent, here] = [
        await textAt(writer.copies),
        await textAt(await writer.copies.openOther(repo, undefined)),
      ];
      assert.deepEqual(
        [
          /public 29/.test(sent),
          /planted-secret/.test(here),
          /planted-command/.test(here),
          /The copier ends/.test(shown.join()),
        ],
        [true, true, true, true],
      );
      assert.deepEqual([PLANTED.exec(sent)?.[0], PLANTED.exec(shown.join())?.[0]], [undefined, undefined]);
    });
  }
});
