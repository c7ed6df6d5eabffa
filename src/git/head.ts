import { bytes, trimAsciiEnd, type Bytes } from '../system/bytes';
import { attempt, Fault } from '../system/fault';
import { realPath } from '../system/paths';
import type { Env } from '../system/variables';
import { nameUnder, resolveRef, type Resolution } from './refs/resolve';
import { findRepository, repositoryIn, type GitLocation, type Repository } from './repository';
import { whileBusy, type GitResult, type Task } from './task';

const HEAD = bytes`HEAD`;

export interface Head {
  /** The real path of the opened folder; null when it can't be reached. */
  folder: string | null;
  /** Null outside any repository; a fault when we can't tell. */
  repository: Repository | Fault | null;
  commitSha: string | null;
  branch: string | null;
  detached: boolean;
  /** The refs that HEAD passes through. */
  chain: Bytes[];
  fault?: Fault;
}

function readFromFiles(
  root: string,
  env: Env,
  location?: GitLocation,
): Pick<Head, 'folder' | 'repository'> & Resolution {
  const folder = attempt(() => realPath(root));
  if (folder instanceof Fault) {
    const fault =
      folder.code === 'ENOENT' ? new Fault('unreadable', `The folder ${root} does not exist`) : folder;
    return { folder: null, repository: fault, chain: [], id: null, fault };
  }
  const repository = attempt(() => (location ? repositoryIn(location) : findRepository(folder, env)));
  if (repository === null) return { folder, repository, chain: [], id: null };
  if (repository instanceof Fault) return { folder, repository, chain: [], id: null, fault: repository };
  const { chain, id, fault } =
    repository.headFile instanceof Fault
      ? { chain: [], id: null, fault: repository.headFile }
      : resolveRef(repository, HEAD);
  return { folder, repository, chain, id, fault };
}

function* askGit(cwd: string, why: Fault): Task<Resolution> {
  const refused = ({ code, failure }: GitResult) =>
    new Fault(code === null ? 'unfamiliar' : 'damaged', `${why.message}, and ${String(failure)}`);
  const both = yield { cwd, args: ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'] };
  if (both.code === null) return { chain: [], id: null, fault: refused(both) };
  const [, id, name] =
    (both.code === 0 && /^([0-9a-f]{40,64})\n(HEAD|refs\/[^\n]+)\n/.exec(both.stdout)) || [];
  if (id && name) return { chain: name === HEAD ? [HEAD] : [HEAD, name as Bytes], id };

  // One process can't answer on a branch with no commits, or when a tag is called HEAD.
  const symbolic = yield { cwd, args: ['symbolic-ref', '-q', 'HEAD'] };
  if (symbolic.code !== 0 && symbolic.code !== 1) {
    return { chain: [], id: null, fault: refused(symbolic) };
  }
  const chain = symbolic.code === 0 ? [HEAD, trimAsciiEnd(symbolic.stdout)] : [HEAD];
  const commit = yield { cwd, args: ['rev-parse', '--verify', '-q', 'HEAD'] };
  if (commit.code === 0) return { chain, id: trimAsciiEnd(commit.stdout) };
  return { chain, id: null, fault: commit.code === 1 ? undefined : refused(commit) };
}

/** Commit and branch from the files, or from git when the files are unfamiliar. */
export function* readHead(root: string, env: Env, location?: GitLocation): Task<Head> {
  const files = yield* whileBusy(
    () => readFromFiles(root, env, location),
    ({ fault }) => [fault],
  );
  const { folder, repository } = files;
  let { chain, id, fault } = files;
  if (fault?.kind === 'unfamiliar') {
    const answer = yield* askGit((repository as Repository).top, fault);
    ({ id, fault } = answer);
    // Without git, a name that the files gave before the fault still stands.
    if (answer.chain.length > 0) chain = answer.chain;
  }
  // Git names no branch when the branch's own ref is damaged.
  const branch = fault?.kind === 'damaged' ? null : nameUnder('refs/heads/', chain.at(-1));
  return {
    folder,
    repository,
    commitSha: id,
    branch,
    detached: id !== null && chain.length === 1,
    chain,
    fault,
  };
}
