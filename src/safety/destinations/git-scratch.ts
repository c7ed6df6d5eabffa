// A repository of our own that talks to a git destination, so that the user's is never written to.
import { appendFile, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RepositoryGit } from '../../git/repository-git';
import type { GitOptions } from '../../git/runner';
import type { GitResult } from '../../git/task';
import { whenAbsent } from '../../system/fault';
import { withScratch } from '../../system/scratch';

export const NAMESPACE = 'refs/run-context/';
export const COMMITTER_EMAIL = 'run-context@example.invalid';

const ONLINE = { network: true, timeoutMs: 120_000 };
const REMOTE = 'run-context-destination';
/** Before git 2.26, only this setting lets a fetch ask for some refs alone. */
const SETTINGS = ['protocol.version=2', 'gc.auto=0', 'maintenance.auto=false'];
const REF = /\b([0-9a-f]{40,64})\srefs\/run-context\/([\w./-]+)/g;
const HINTS: readonly [RegExp, string][] = [
  [/error: 429|rate limit/i, 'The host limits the rate of requests, so it is tried again later'],
  [
    /error: 403|Permission to .* denied|Write access .* not granted/,
    "These credentials lack the right. A codespace's token covers only its own repository, and an agent's sandbox may push only its own branch",
  ],
  [/could not read (Username|Password)/, 'Git has no credentials for it, and can ask for none here'],
];

/** The destination names its objects by another hash than the scratch repository does. */
export class OtherHash extends Error {}

function refusalIn({ stdout, stderr }: GitResult, cure: string): string | undefined {
  const reason = /^!\t.*\[remote rejected\] (.*)$/m.exec(stdout)?.[1];
  if (reason === undefined) return undefined;
  const words = Array.from(stderr.matchAll(/^remote: *(.*\S)/gm), ([, line]) => line).join(' ');
  const said = `${reason}${words && `: ${words.slice(0, 300)}`}`;
  return /committer|\bauthor\b|e-?mail/i.test(said)
    ? `it refuses the committer of our commits ${said}. Allow ${COMMITTER_EMAIL} there, or name another repository`
    : `it refuses the push to ${NAMESPACE} ${said}. ${cure}`;
}

function requireSuccess(result: GitResult, cure = ''): GitResult {
  const { failure, stderr } = result;
  if (failure === null) return result;
  if (/mismatched algorithms|support this repository's hash algorithm/.test(stderr))
    throw new OtherHash(failure);
  const hint = HINTS.find(([pattern]) => pattern.test(stderr))?.[1];
  throw new Error(refusalIn(result, cure) ?? (hint ? `${failure}. ${hint}` : failure));
}

export class ScratchRepository {
  readonly git: RepositoryGit;

  private constructor(
    private readonly top: string,
    private readonly url: string,
    options: GitOptions,
  ) {
    this.git = new RepositoryGit({ top, workTree: top, config: [] }, options, SETTINGS);
  }

  static use<T>(
    { url, hash, options }: { url: string; hash: string; options: GitOptions },
    use: (scratch: ScratchRepository) => Promise<T>,
  ): Promise<T> {
    return withScratch(tmpdir(), async (top) => {
      const scratch = new ScratchRepository(top, url, options);
      await scratch.git.run(['init', '-q', '--template='], { env: { GIT_DEFAULT_HASH: hash } });
      return use(scratch);
    });
  }

  /**
   * The commit of each ref whose name starts with `prefix`. `ls-remote` has the host send every ref, such as all pull
   * requests. A fetch asks for the prefix alone, so one that matches nothing is made, and the answer is read in its trace.
   */
  async refs(prefix: string): Promise<Map<string, string>> {
    const trace = join(this.top, 'packets');
    await this.fetch([`${NAMESPACE}${prefix}*.never:refs/never/*`], { GIT_TRACE_PACKET: trace });
    let answer = await readFile(trace, 'latin1').catch(whenAbsent(''));
    // A trace with no end of a list in it must not read as a destination with no copies.
    if (!/< 0000$/m.test(answer))
      answer = requireSuccess(await this.git.attempt(['ls-remote', '--', this.url], ONLINE)).stdout;
    const refs = Array.from(answer.matchAll(REF), ([, commit = '', name = '']) => [name, commit] as const);
    return new Map(refs.filter(([name]) => name.startsWith(prefix)));
  }

  async fetch(refspecs: readonly string[], env?: Record<string, string>): Promise<void> {
    await this.setRemote('fetch', refspecs);
    requireSuccess(await this.git.attempt(['fetch', '-q', '--no-tags', REMOTE], { ...ONLINE, env }));
  }

  /** `cure` is what to do where the host refuses. */
  async push(refspecs: readonly string[], cure: string): Promise<void> {
    await this.setRemote('push', refspecs);
    const args = ['push', '--porcelain', '--no-signed', '--no-follow-tags', REMOTE];
    requireSuccess(await this.git.attempt(args, ONLINE), cure);
  }

  /** The config holds any number of refspecs, unlike a command line, so one call is enough. */
  private setRemote(key: 'fetch' | 'push', refspecs: readonly string[]): Promise<void> {
    const line = (name: string, value: string) =>
      `${name} = "${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`;
    const lines = [line('url', this.url), ...refspecs.map((refspec) => line(key, refspec))];
    return appendFile(join(this.top, '.git', 'config'), `[remote "${REMOTE}"]\n${lines.join('')}`);
  }
}
