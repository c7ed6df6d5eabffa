import { isAbsolute, resolve } from 'node:path';
import { findRepository } from '../../git/repository';
import { inputLines } from '../../git/repository-git';
import { withoutCredential } from '../../identity/clone-url';
import { isLocalPath, normalizeRemoteUrl } from '../../identity/remote-url';
import { bytesOf } from '../../system/bytes';
import { errorMessage } from '../../system/fault';
import { nearestExisting } from '../../system/paths';
import type { Destination, Files, ListedFile, Surroundings } from './destination';
import { effectiveUrl, isRewritten, readAccess, withAccessSettings, withoutPassword } from './git-access';
import { COMMITTER_EMAIL, NAMESPACE, OtherHash, ScratchRepository } from './git-scratch';

export const GIT_LIMITS = { maxSize: 25e6, maxTotal: 250e6 };
/** Whoever can read the repository sees the committer, so it names nobody. */
const COMMITTER = `committer Run Context <${COMMITTER_EMAIL}> 0 +0000`;

/** Input for `git fast-import` that makes one commit with one file. */
function importCommit([name, data]: [string, Buffer]): Buffer {
  const header = `commit ${NAMESPACE}${name}\n${COMMITTER}\ndata 11\nSafety copy\nM 100644 inline part\ndata ${data.length}\n`;
  return Buffer.concat([Buffer.from(header), data, Buffer.from('\n')]);
}

/** Splits the output of `git cat-file --batch` into the contents, in their order. */
function* blobsIn(output: Buffer): Generator<Buffer> {
  for (let at = 0; at < output.length;) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start).split(' ')[2]);
    yield output.subarray(start, start + size);
    at = start + size + 1;
  }
}

/** A git repository. Each file is one commit under a ref of its own, which is no branch or tag. */
export class GitDestination implements Destination {
  readonly kind = 'git';
  readonly limits = GIT_LIMITS;
  readonly minIntervalMs = 60_000;
  /** A host counts the pushes to a repository, and a deletion is one. */
  readonly prunesLate: boolean;
  readonly folder?: string;
  readonly label: string;
  readonly address: string;
  readonly needsKey: boolean;
  private hash: 'sha1' | 'sha256' = 'sha1';

  /** `isRedirected` says that git may take the URL to another place than it names. */
  private constructor(
    private readonly url: string,
    { remote, isRedirected }: { remote?: string; isRedirected: boolean },
    private readonly surroundings: Surroundings,
  ) {
    const path = url.replace(/^file:\/\//, '');
    this.folder = isAbsolute(path) ? path : undefined;
    this.label = this.folder ?? normalizeRemoteUrl(url);
    this.address = `git+${remote ?? withoutCredential(url) ?? 'URL'}`;
    this.needsKey = remote !== undefined || this.folder === undefined || isRedirected;
    this.prunesLate = this.folder === undefined;
  }

  /** `where` is a URL, a path, or the name of a remote of the project in `root`. */
  static async open(where: string, root: string, surroundings: Surroundings): Promise<GitDestination> {
    const { git: options } = surroundings();
    const project = findRepository(nearestExisting(root), options.env);
    const { config, passedOn } = await readAccess(project, options);
    const remote = /^[\w-]+$/.test(where) ? where : undefined;
    const valueOf = (name: string) => config.find(({ key }) => key === `remote.${where}.${name}`)?.value;
    const given = remote ? (valueOf('pushurl') ?? valueOf('url')) : where;
    if (!given) throw new Error(`${root} has no remote named ${where}. Run this in a clone of the project`);
    const { url: bare, settings } = withoutPassword(effectiveUrl(given, config));
    const url = isLocalPath(bare) ? resolve(remote && project ? project.top : '.', bare) : bare;
    return new GitDestination(url, { remote, isRedirected: isRewritten(url, config) }, () => {
      const { place, git } = surroundings();
      const env = withAccessSettings(git.env, [...passedOn, ...settings]);
      return { place, git: { ...git, env, location: undefined } };
    });
  }

  async list(prefix: string): Promise<ListedFile[]> {
    const refs = await this.inScratch((scratch) => scratch.refs(prefix));
    return Array.from(refs, ([name, stamp]) => ({ name, stamp }));
  }

  get(names: readonly string[]): Promise<Files> {
    return this.inScratch(async (scratch) => {
      const { git } = scratch;
      const files = new Map<string, Buffer>();
      // A pattern, unlike a name, may match nothing.
      await scratch.fetch(names.map((name) => `${NAMESPACE}${name}*:${NAMESPACE}${name}*`));
      const fetched = await git.lines(['for-each-ref', '--format=%(refname:lstrip=2)']);
      const paths = fetched.map(
        (name) => `${NAMESPACE}${name}:${name.endsWith('.gz') ? 'copy.tar.gz' : 'part'}`,
      );
      const { stdout } = await git.run(['cat-file', '--batch'], { input: inputLines(paths) });
      for (const blob of blobsIn(Buffer.from(stdout, 'latin1')))
        files.set(fetched[files.size] as string, blob);
      return files;
    });
  }

  /** Git checks what it receives by its hash, so nothing is read back. */
  put(...groups: Files[]): Promise<void> {
    return this.inScratch(async (scratch) => {
      const commits = groups.flatMap((group) => [...group]).map(importCommit);
      await scratch.git.run(['fast-import', '--quiet'], { input: bytesOf(Buffer.concat(commits)) });
      await scratch.push([`+${NAMESPACE}*:${NAMESPACE}*`], 'Name another repository, or a folder');
    });
  }

  /** Deletions get a push of their own, since a host that refuses one refuses the whole push. */
  remove(names: readonly string[]): Promise<void> {
    const refspecs = names.map((name) => `:${NAMESPACE}${name}`);
    return this.inScratch((scratch) => scratch.push(refspecs, 'It may not allow refs to be deleted'));
  }

  private inScratch<T>(use: (scratch: ScratchRepository) => Promise<T>): Promise<T> {
    const run = () =>
      ScratchRepository.use({ url: this.url, hash: this.hash, options: this.surroundings().git }, use);
    return run()
      .catch((error: unknown) => {
        if (!(error instanceof OtherHash)) throw error;
        this.hash = 'sha256';
        return run();
      })
      .catch((error: unknown) => {
        throw new Error(`${this.label} can't be used: ${errorMessage(error)}`, { cause: error });
      });
  }
}
