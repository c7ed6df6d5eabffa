import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { CACHE, run } from './tools';

const START_TIMEOUT_MS = 60_000;
export const CHROMIUM_ARGS = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function profileArgs(profile) {
  return [
    '--config',
    path.join(profile, 'config.yaml'),
    '--user-data-dir',
    path.join(profile, 'data'),
    '--extensions-dir',
    path.join(profile, 'extensions'),
  ];
}

/** The launcher wants the Node that is beside it, and no marketplace is ever contacted. */
function serverEnv(program, env) {
  return { ...env, PATH: [path.dirname(program), env.PATH].join(path.delimiter), EXTENSIONS_GALLERY: '{}' };
}

export function installExtension(program, profile, vsix, env) {
  run(program, [...profileArgs(profile), '--install-extension', vsix, '--force'], {
    env: serverEnv(program, env),
    stdio: 'pipe',
  });
}

/** A folder for `--builtin-extensions-dir`, with only these built-in extensions of conda-forge's code-server. */
export function builtInsFolder(program, names) {
  const all = path.join(program, '../../share/code-server/lib/vscode/extensions');
  // A made-up machine sees the cache, and not the temp folder.
  const folder = fs.mkdtempSync(path.join(CACHE, 'built-ins-'));
  fs.chmodSync(folder, 0o755);
  process.once('exit', () => fs.rmSync(folder, { recursive: true }));
  for (const name of names) fs.symlinkSync(path.join(all, name), path.join(folder, name));
  return folder;
}

/** Starts code-server on a loopback port, by default a free one. `wrap` can put the command inside another. */
export async function startCodeServer({
  program,
  profile,
  env,
  port = 0,
  args = [],
  wrap = (command) => command,
}) {
  const flags = [
    '--bind-addr',
    `127.0.0.1:${port}`,
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-getting-started-override',
  ];
  const [command, ...rest] = wrap([program, ...profileArgs(profile), ...flags, ...args]);
  const child = spawn(command, rest, {
    env: serverEnv(program, env),
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'exit');
  const kill = () => {
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  };
  process.once('exit', kill);

  let log = '';
  const origin = await new Promise((resolve, reject) => {
    const fail = (why) => reject(new Error(`code-server ${why}:\n${log}`));
    setTimeout(() => fail('did not start in time'), START_TIMEOUT_MS).unref();
    exited.then(() => fail('exited'), reject);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        const found = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec((log += chunk));
        if (found) resolve(found[1]);
      });
    }
  });
  const stop = async () => {
    process.off('exit', kill);
    kill();
    await exited;
  };
  return { origin, pid: child.pid, exited, stop };
}
