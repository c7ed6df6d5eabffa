import { Fault } from '../system/fault';
import { findProgram } from './executable';
import { runGit, type GitOptions } from './runner';

const OLDEST = { major: 2, minor: 25 };

const versions = new Map<string | undefined, string>();

/** Throws a fault that names the version of a git that is too old. Each program is asked once. */
export async function requireRecentGit(git: GitOptions): Promise<void> {
  const program = findProgram('git', git.env, git.paths);
  const ask = async () =>
    /\d+\.\d+[\d.]*\d?/.exec((await runGit({ cwd: '/', args: ['--version'] }, git)).stdout)?.[0];
  const version = versions.get(program) ?? (await ask());
  if (version === undefined) return;
  versions.set(program, version);
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major < OLDEST.major || (major === OLDEST.major && minor < OLDEST.minor))
    throw new Fault(
      'unfamiliar',
      `git ${version} is too old. Install git ${OLDEST.major}.${OLDEST.minor} or later`,
    );
}
