// A laptop with a day's work of each kind, and an agent or a person who runs commands in it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { WatchedCheckout } from '../../src/safety/copying/watched-checkout';
import { localHistoryFolder } from '../../src/system/state-folder';
import { scratch, write } from './environment';
import { git } from './git';
import { optionsFor, steps } from './rescue';
import { commandsIn, ownFolders } from './safety';
import { becomes } from './wait';

export const lines = (word, count) =>
  Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');

export const database = (rows) =>
  Buffer.concat([Buffer.from('SQLite format 3\0'), Buffer.alloc(2000), Buffer.from(rows)]);

/** A command that fails half way has still done its harm, so its exit code is the caller's to judge. */
export const shell = (folder, command) =>
  promisify(execFile)('sh', ['-ec', command], { cwd: folder, env: git.env });

/** The commands for `repo`, on a machine that has no config file. */
export function onLaptop(repo, env = ownFolders()) {
  const commands = commandsIn(repo, env);
  return {
    ...commands,
    repo,
    env,
    local: localHistoryFolder(env),
    get options() {
      return optionsFor(repo, { env, git: { env: { ...process.env, ...env } } });
    },
    at: (folder) => onLaptop(path.resolve(repo, folder), env),
    /** Runs a command as an agent does, after the hook. */
    async agent(command, session = 'one') {
      assert.deepEqual(await commands.hook(command, session), { status: 0, stdout: '', stderr: '' });
      await shell(repo, command);
    },
    /** The id of the copy from before a command. */
    idBefore: async (command) => (await commands.history()).find(({ then }) => then?.command === command)?.id,
  };
}

let template;

function makeTemplate() {
  const { base, repo } = git.cloned({
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`src/${name}.py`, lines(`line of ${name}`, 100)])),
    '.env.example': 'KEY=\n',
    '.gitignore': '.env\n*.db\nbuild/\n*.log\ncheckpoints/\n',
  });
  steps(repo, 'remote set-url origin ../widget.git', 'switch -qc topic');
  git.commit(repo, 'mine', { 'mine.txt': lines('committed', 30) });
  steps(write(repo, { 'file.txt': lines('stashed', 30) }), 'stash -qm set-aside');
  fs.appendFileSync(path.join(repo, 'src/a.py'), lines('staged', 40));
  steps(repo, 'add src');
  fs.appendFileSync(path.join(repo, 'src/b.py'), lines('edited', 40));
  write(repo, {
    'notes.md': lines('note', 50),
    'src/new.py': lines('new', 30),
    '.env': lines('KEY=made-up', 5),
    'app.db': database('rows'),
  });
  return base;
}

/** A branch with an unpushed commit, a stash, a staged and an unstaged edit, new files, a secret and a database. */
export function aDaysWork() {
  const base = scratch('laptop');
  fs.cpSync((template ??= makeTemplate()), base, { recursive: true });
  return onLaptop(path.join(base, 'widget'));
}

/** Runs `action` once a background copier has made its first copy. It gets a function that waits for the next. */
export async function whileCopying({ repo, local, options }, action) {
  let state;
  const checkout = await WatchedCheckout.start({
    root: repo,
    address: { kind: 'folder', where: local },
    role: 'background',
    probe: async () => options,
    onStatus: (status) => (state = status.state),
  });
  try {
    await becomes(() => state, 'current');
    return await action(() => checkout.copyLast(100_000));
  } finally {
    checkout.dispose();
  }
}
