import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { currentGit, onPath } from '../../scripts/lib/tools';
import { builtEnvironment, scratch, withVariables, write } from './environment';

const AUTHOR = { NAME: 'Fixture', EMAIL: 'fixture@example.invalid', DATE: '1700000000 +0000' };
const SETTINGS = {
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'protocol.file.allow': 'always',
  'init.defaultBranch': 'main',
  'core.longpaths': 'true',
};

/** A real git, with a fixed identity and no config but its own. */
export class Git {
  constructor(program) {
    this.program = program;
    const home = scratch('git-home');
    this.env = {
      ...builtEnvironment(home, home),
      PATH: path.dirname(program) + path.delimiter + process.env.PATH,
      GIT_EDITOR: 'true',
      GIT_TEMPLATE_DIR: '',
      GIT_CONFIG_COUNT: String(Object.keys(SETTINGS).length),
    };
    Object.entries(SETTINGS).forEach(([key, value], index) =>
      Object.assign(this.env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value }),
    );
    for (const [part, value] of Object.entries(AUTHOR))
      Object.assign(this.env, { [`GIT_AUTHOR_${part}`]: value, [`GIT_COMMITTER_${part}`]: value });
    this.version = /\d+\.\d+/.exec(this.run(home, '--version'))[0];
  }

  atLeast(version) {
    return this.version.localeCompare(version, 'en', { numeric: true }) >= 0;
  }

  spawn(cwd, args, options) {
    return spawnSync(this.program, args, {
      cwd,
      env: this.env,
      encoding: 'utf8',
      maxBuffer: 1 << 28,
      ...options,
    });
  }

  /** The output less its last newline, or null when git fails. */
  attempt(cwd, ...args) {
    const { status, stdout } = this.spawn(cwd, args);
    return status === 0 ? stdout.replace(/\n$/, '') : null;
  }

  run(cwd, ...args) {
    return this.feed(cwd, '', ...args);
  }

  feed(cwd, input, ...args) {
    const { status, stdout, stderr, error } = this.spawn(cwd, args, { input });
    if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr || error}`);
    return stdout.replace(/\n$/, '');
  }

  commit(folder, message, files = { 'file.txt': `${message}\n` }) {
    write(folder, files);
    this.run(folder, 'add', '-A');
    this.run(folder, 'commit', '-qm', message);
    return this.run(folder, 'rev-parse', 'HEAD');
  }

  /** A repository with one commit on main. */
  create(folder = scratch('repo'), ...options) {
    write(folder, { 'file.txt': 'first\n' });
    this.run(folder, 'init', '-q', ...options);
    this.commit(folder, 'first');
    return folder;
  }

  bare(files = {}, ...options) {
    const seed = this.create(write(scratch('seed'), files), ...options);
    this.run(seed, 'clone', '-q', '--bare', '.', `${seed}.git`);
    return `${seed}.git`;
  }

  /** A clone of a new bare repository, which holds `files`. Most tests add none, so that repository is made once. */
  cloned(files = {}, ...options) {
    const base = scratch('cloned');
    const isUsual = Object.keys(files).length === 0 && options.length === 0;
    const remote = path.join(base, 'widget.git');
    if (isUsual) fs.cpSync((this.usualRemote ??= this.bare()), remote, { recursive: true });
    else fs.renameSync(this.bare(files, ...options), remote);
    this.run(base, 'clone', '-q', 'widget.git', 'widget');
    return { base, remote, repo: path.join(base, 'widget') };
  }

  /** The oracle: commit, branch, dirty and default branch, by git's own word. */
  answers(folder) {
    const under = (prefix, ref) => (ref?.startsWith(prefix) ? ref.slice(prefix.length) : null);
    const remotes = this.attempt(folder, 'remote')?.split('\n').filter(Boolean) ?? [];
    const remote = `refs/remotes/${remotes.includes('origin') ? 'origin' : (remotes[0] ?? 'origin')}/`;
    const status = this.attempt(folder, '--no-optional-locks', 'status', '--porcelain');
    return {
      commitSha: this.attempt(folder, 'rev-parse', '--verify', '-q', 'HEAD'),
      branch: under('refs/heads/', this.attempt(folder, 'symbolic-ref', '-q', 'HEAD')),
      dirty: status === null ? null : status !== '',
      defaultBranch:
        this.attempt(folder, 'rev-parse', '--verify', '-q', `${remote}HEAD`) &&
        under(remote, this.attempt(folder, 'symbolic-ref', '-q', `${remote}HEAD`)),
    };
  }

  /** Runs `action` with this git first on PATH, where the code under test finds it. */
  onPath(action) {
    return withVariables({ PATH: this.env.PATH }, action);
  }
}

export const git = new Git(onPath('git'));

/** The newest git that is to be had. It is looked for on first use, since it may have to be installed. */
let newest;
export const newGit = () => (newest ??= currentGit() === git.program ? git : new Git(currentGit()));
