import { tmpdir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { parseConfigList } from '../../git/config';
import { findRepository } from '../../git/repository';
import { inputLines, RepositoryGit } from '../../git/repository-git';
import { withoutCredential } from '../../identity/clone-url';
import { isLocalPath, normalizeRemoteUrl } from '../../identity/remote-url';
import { bytesOf, toText } from '../../system/bytes';
import { errorMessage } from '../../system/fault';
import { inBatches } from '../../system/lists';
import { nearestExisting } from '../../system/paths';
import { withScratch } from '../../system/scratch';
import type { Destination, Files, ListedFile, Surroundings } from './destination';
import { effectiveUrl, withAccessSettings, withoutPassword } from './git-access';

export const GIT_LIMITS = { maxSize: 25e6, maxTotal: 250e6 };
const NAMESPACE = 'refs/run-context/';
const ONLINE = { network: true, timeoutMs: 120_000 };
/** Windows limits a command line to 32,000 characters. */
const REFS_AT_ONCE = 120;
const COMMITTER = 'committer Run Context <run-context@example.invalid> 0 +0000';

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
  readonly folder?: string;
  readonly label: string;
  readonly address: string;
  readonly needsKey: boolean;

  private constructor(
    private readonly url: string,
    remote: string | undefined,
    private readonly surroundings: Surroundings,
  ) {
    const path = url.replace(/^file:\/\//, '');
    this.folder = isAbsolute(path) ? path : undefined;
    this.label = this.folder ?? normalizeRemoteUrl(url);
    this.address = `git+${remote ?? withoutCredential(url) ?? 'URL'}`;
    this.needsKey = remote !== undefined || this.folder === undefined;
  }

  /** `where` is a URL, a path, or the name of a remote of the project in `root`. */
  static async open(where: string, root: string, surroundings: Surroundings): Promise<GitDestination> {
    const { git: options } = surroundings();
    const project = findRepository(nearestExisting(root), options.env);
    const listed = project && (await new RepositoryGit(project, options).attempt(['config', '--list', '-z']));
    const config = listed ? parseConfigList(toText(listed.stdout)) : [];
    const remote = /^[\w-]+$/.test(where) ? where : undefined;
    const valueOf = (name: string) => config.find(({ key }) => key === `remote.${where}.${name}`)?.value;
    const given = remote ? (valueOf('pushurl') ?? valueOf('url')) : where;
    if (!given) throw new Error(`${root} has no remote named ${where}. Run this in a clone of the project`);
    const { url, settings } = withoutPassword(effectiveUrl(given, config));
    const base = remote && project ? project.top : '.';
    return new GitDestination(isLocalPath(url) ? resolve(base, url) : url, remote, () => {
      const { place, git } = surroundings();
      return { place, git: { ...git, env: withAccessSettings(git.env, [...config, ...settings]) } };
    });
  }

  list(prefix: string): Promise<ListedFile[]> {
    return this.inScratch((git) => this.listIn(git, prefix));
  }

  get(names: readonly string[]): Promise<Files> {
    return this.inScratch(async (git) => {
      const files = new Map<string, Buffer>();
      for (const batch of inBatches(names, REFS_AT_ONCE)) {
        // A pattern, unlike a name, may match nothing.
        const refspecs = batch.map((name) => `${NAMESPACE}${name}*:${NAMESPACE}${name}*`);
        await git.run(['fetch', '-q', '--no-tags', '--', this.url, ...refspecs], ONLINE);
      }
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
    return this.inScratch(async (git) => {
      const commits = groups.flatMap((group) => [...group]).map(importCommit);
      await git.run(['fast-import', '--quiet'], { input: bytesOf(Buffer.concat(commits)) });
      await this.push(git, [`+${NAMESPACE}*:${NAMESPACE}*`], 'Name another repository, or a folder');
    });
  }

  remove(names: readonly string[]): Promise<void> {
    return this.inScratch(async (git) => {
      const refspecs = names.map((name) => `:${NAMESPACE}${name}`);
      for (const batch of inBatches(refspecs, REFS_AT_ONCE))
        await this.push(git, batch, 'It may not allow refs to be deleted');
    });
  }

  private async listIn(git: RepositoryGit, prefix: string): Promise<ListedFile[]> {
    const { stdout } = await git.run(['ls-remote', '--', this.url, `${NAMESPACE}${prefix}*`], ONLINE);
    const refs = stdout.matchAll(/^(\w+)\trefs\/run-context\/(.+)$/gm);
    return Array.from(refs, ([, stamp, name = '']) => ({ name, stamp }));
  }

  private async push(git: RepositoryGit, refspecs: readonly string[], cure: string): Promise<void> {
    const { stdout, failure } = await git.attempt(
      ['push', '--porcelain', '--no-signed', '--no-follow-tags', '--', this.url, ...refspecs],
      ONLINE,
    );
    const refusal = /^!\t.*\[remote rejected\] (.*)$/m.exec(stdout)?.[1];
    if (failure)
      throw new Error(refusal ? `it refuses refs under ${NAMESPACE} ${refusal}. ${cure}` : failure);
  }

  /** Objects are built in a repository of our own, so the user's is never written to. */
  private inScratch<T>(use: (git: RepositoryGit) => Promise<T>): Promise<T> {
    return withScratch(tmpdir(), async (top) => {
      const git = new RepositoryGit({ top, workTree: top, config: [] }, this.surroundings().git);
      await git.run(['init', '-q', '--template=']);
      return use(git);
    }).catch((error: unknown) => {
      throw new Error(`${this.label} can't be used: ${errorMessage(error)}`, { cause: error });
    });
  }
}
