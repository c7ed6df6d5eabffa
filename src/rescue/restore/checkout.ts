import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { repositoryAt, type Repository } from '../../git/repository';
import { inputLines, RepositoryGit, type GitExtras } from '../../git/repository-git';
import type { GitOptions } from '../../git/runner';
import type { GitResult } from '../../git/task';
import { trimAsciiEnd, type Bytes } from '../../system/bytes';

const FETCH_TIMEOUT_MS = 10 * 60_000;
const SETTINGS = ['protocol.version=2', 'submodule.recurse=false', 'gc.auto=0', 'maintenance.auto=false'];

/** By path, the index entries of a set of files: `MODE ID STAGE`, with commas between the stages of a conflict. */
export type Entries = Map<Bytes, string>;

/** Git that reads a repository's objects, and writes new ones to a folder apart. */
class QuarantinedGit extends RepositoryGit {
  constructor(
    repository: Repository,
    options: GitOptions,
    private readonly objects: string,
  ) {
    super(repository, options, SETTINGS);
  }

  override attempt(args: readonly string[], extras: GitExtras = {}): Promise<GitResult> {
    return super.attempt(args, { ...extras, env: { GIT_OBJECT_DIRECTORY: this.objects, ...extras.env } });
  }
}

/** A repository that work is restored into. */
export class Checkout {
  private constructor(
    readonly repository: Repository,
    private readonly options: GitOptions,
    readonly git = new RepositoryGit(repository, options, SETTINGS),
  ) {}

  /** Null unless `folder` is the top of a work tree. */
  static at(folder: string, options: GitOptions): Checkout | null {
    const repository = existsSync(join(folder, '.git')) ? repositoryAt(folder) : null;
    return repository?.workTree ? new Checkout(repository, options) : null;
  }

  /** The same checkout, whose new objects go to `folder`. A plan can then read a rescue's commits and change nothing. */
  withQuarantine(folder: string): Checkout {
    const { repository, options } = this;
    for (const name of ['info', 'pack']) mkdirSync(join(folder, name), { recursive: true });
    writeFileSync(join(folder, 'info', 'alternates'), `${join(repository.commonDir, 'objects')}\n`);
    return new Checkout(repository, options, new QuarantinedGit(repository, options, folder));
  }

  /** Nothing has ever been checked out here. */
  get hasNoIndex(): boolean {
    return !existsSync(join(this.repository.gitDir, 'index'));
  }

  /** A step that may take long, and for which a partial clone or LFS may need its remote. Gives the output's one line. */
  async change(args: readonly string[], extras: GitExtras = {}): Promise<Bytes> {
    const env = { GIT_LFS_SKIP_DOWNLOAD_ERRORS: '1', ...extras.env };
    return trimAsciiEnd((await this.git.run(args, { timeoutMs: 0, network: true, ...extras, env })).stdout);
  }

  /** Those of the objects that are here, with whatever a tag points to. */
  async present(ids: readonly string[]): Promise<Set<string>> {
    const found = new Set<string>();
    // In a partial clone, git gives up at the first object that it lacks and may not fetch.
    for (let rest = ids; rest.length > 0;) {
      const { stdout }: GitResult = await this.git.attempt(['cat-file', '--batch-check=%(rest)'], {
        input: inputLines(rest.map((id) => `${id}^{} ${id}`)),
      });
      const lines = stdout.split('\n').slice(0, -1);
      for (const line of lines) if (!line.endsWith(' missing')) found.add(line);
      rest = rest.slice(lines.length + 1);
    }
    return found;
  }

  async has(id: string): Promise<boolean> {
    return (await this.present([id])).size > 0;
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (await this.git.attempt(['merge-base', '--is-ancestor', ancestor, commit])).code === 0;
  }

  /** Null on a branch with no commits. */
  head(): Promise<string | null> {
    return this.answer(['rev-parse', '-q', '--verify', 'HEAD^{commit}']);
  }

  /** The full name of the branch that is checked out. Null when HEAD is detached. */
  branch(): Promise<Bytes | null> {
    return this.answer(['symbolic-ref', '-q', 'HEAD']);
  }

  /** Every branch and tag, with its id. */
  async refs(): Promise<Map<Bytes, string>> {
    const list = ['for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/tags'];
    return new Map((await this.git.lines(list)).map((line) => line.split(' ') as [Bytes, Bytes]));
  }

  async stashes(): Promise<Set<string>> {
    return new Set(
      await this.git.lines(['log', '--ignore-missing', '--walk-reflogs', '--format=%H', 'refs/stash', '--']),
    );
  }

  /** The files of a commit. Null has none. */
  async entries(commit: string | null): Promise<Entries> {
    const entries: Entries = new Map();
    if (commit === null) return entries;
    const { stdout } = await this.git.run(['ls-tree', '-r', '-z', commit], { network: true, timeoutMs: 0 });
    for (const [, mode, id, path] of stdout.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g))
      entries.set(path as Bytes, `${String(mode)} ${String(id)} 0`);
    return entries;
  }

  /** Tries this checkout's own remotes, and then `urls`. Even with `--dry-run` a fetch brings the commit, and it leaves no other trace. */
  async fetch(id: string, urls: readonly string[] = []): Promise<boolean> {
    if (await this.has(id)) return true;
    for (const source of [...(await this.git.lines(['remote'])), ...urls]) {
      await this.git.attempt(['fetch', '-q', '--dry-run', '--no-tags', '--', source, id], {
        network: true,
        timeoutMs: FETCH_TIMEOUT_MS,
      });
      if (await this.has(id)) return true;
    }
    return false;
  }

  private async answer(args: readonly string[]): Promise<Bytes | null> {
    return trimAsciiEnd((await this.git.attempt(args)).stdout) || null;
  }
}
