// Finds or installs the programs that the tests and scripts need. Installs go to a cache outside git.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** This machine's variables, kept for finding and installing tools after the tests have replaced them. */
export const MACHINE_ENV = { ...process.env };
export const PROJECT = path.resolve(__dirname, '../..');
export const CACHE = path.resolve(
  MACHINE_ENV.RUN_CONTEXT_CACHE ??
    path.join(MACHINE_ENV.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'run-context'),
);
export const PINS = {
  codeServer: '4.114.0',
  oldestCodeServer: '4.99.4',
  git: '2.56.0',
  oldestGit: '2.25.0',
  gitLfs: '3.7.1',
  jujutsu: '0.40.0',
  age: '1.3.1',
  rclone: '1.73.3',
  minio: '2025.01.20.14.49.07',
  restic: '0.18.1',
  jq: '1.8.1',
  actionlint: '1.7.12',
};
const FOLDERS_ON_PATH = (process.env.PATH ?? '').split(path.delimiter).filter(path.isAbsolute);

export function onPath(...names) {
  const suffix = process.platform === 'win32' ? '.exe' : '';
  return names
    .flatMap((name) => FOLDERS_ON_PATH.map((folder) => path.join(folder, name + suffix)))
    .find(fs.existsSync);
}

export function run(program, args, options = {}) {
  const { status, error, stdout } = spawnSync(program, args, {
    cwd: PROJECT,
    env: MACHINE_ENV,
    stdio: 'inherit',
    encoding: 'utf8',
    ...options,
  });
  if (status === 0) return stdout;
  const cause = error?.message ?? `exit code ${status}`;
  throw new Error(`${path.basename(program)} ${args.join(' ')} failed: ${cause}`);
}

export const hasConda = () => process.platform !== 'win32' && onPath('micromamba') !== undefined;

/** The path of a conda-forge program, installed on first use. */
export function condaProgram(name, version, program = name) {
  const prefix = path.join(CACHE, `${name}-${version}`);
  // The marker is written last, so that an interrupted install is never used.
  const complete = path.join(prefix, '.complete');
  if (!fs.existsSync(complete)) {
    if (!hasConda())
      throw new Error(`${name} ${version} comes from conda-forge. Install micromamba, and run this again.`);
    console.log(`Installing ${name} ${version} from conda-forge into ${CACHE}`);
    fs.rmSync(prefix, { recursive: true, force: true });
    const where = ['-r', path.join(CACHE, 'mamba'), '-p', prefix];
    const from = ['--override-channels', '-c', 'conda-forge'];
    run(onPath('micromamba'), ['create', '-y', '-q', ...where, ...from, `${name}=${version}`]);
    fs.writeFileSync(complete, '');
  }
  return path.join(prefix, 'bin', program);
}

/** Root installs at once. Anyone else is told the command, since set-up never calls sudo outside CI. */
export function installDebianPackages(packages) {
  const isRoot = process.getuid?.() === 0;
  const command = `apt-get install ${packages.join(' ')}`;
  if (!onPath('apt-get')) throw new Error(`Install ${packages.join(' and ')}, and run this again.`);
  if (!isRoot && !MACHINE_ENV.CI) throw new Error(`Run "sudo ${command}", and then this again.`);
  const sudo = isRoot ? [] : ['sudo'];
  console.log(`Running ${[...sudo, command].join(' ')}`);
  for (const args of [['update'], ['install', '-y', '--no-install-recommends', ...packages]]) {
    const apt = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args];
    // Lanes run side by side, and apt fails where another one is at work.
    run('flock', [__filename, ...apt], { stdio: ['inherit', 'ignore', 'inherit'] });
  }
}

export async function chromium() {
  const find = () => onPath('chromium', 'google-chrome', 'chromium-browser');
  if (!find() && onPath('apt-get'))
    installDebianPackages(['chromium', 'chromium-headless-shell', 'fonts-dejavu-core']);
  if (find()) return find();
  run(process.execPath, ['node_modules/playwright-core/cli.js', 'install', 'chromium']);
  return (await import('playwright-core')).chromium.executablePath();
}

/** The pinned version where micromamba can install it, else whatever is on PATH, else undefined. */
const pinnedOrOnPath = (name, version, program = name) =>
  hasConda() ? condaProgram(name, version, program) : onPath(program);

/** Undefined where the editor is desktop VS Code. */
export const codeServer = () => pinnedOrOnPath('code-server', PINS.codeServer);
export const currentGit = () => pinnedOrOnPath('git', PINS.git);
export const gitLfs = () => pinnedOrOnPath('git-lfs', PINS.gitLfs);
export const jujutsu = () => pinnedOrOnPath('jujutsu', PINS.jujutsu, 'jj');
export const age = () => pinnedOrOnPath('age', PINS.age);
export const rclone = () => pinnedOrOnPath('rclone', PINS.rclone);
export const minio = () => pinnedOrOnPath('minio-server', PINS.minio, 'minio');
export const restic = () => pinnedOrOnPath('restic', PINS.restic);
export const jq = () => onPath('jq') ?? pinnedOrOnPath('jq', PINS.jq);

/** Debian's build of a program, which is installed only in CI. Undefined where it is missing. */
function fromDebian(name) {
  const find = () => [`/usr/bin/${name}`].find(fs.existsSync);
  if (!find() && MACHINE_ENV.CI && onPath('apt-get')) installDebianPackages([name]);
  return find();
}

export const gitCrypt = () => onPath('git-crypt') ?? fromDebian('git-crypt');
export const debianRclone = () => fromDebian('rclone');

export function script(main) {
  Promise.resolve()
    .then(main)
    .catch((error) => {
      console.error(error.message);
      process.exit(1);
    });
}
