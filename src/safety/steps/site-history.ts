// What one repository's history says of the work that has vanished from it since the last copy.
import { readFile } from 'node:fs/promises';
import { editedFiles } from '../../at-risk/hidden-work';
import { Look, type ScanOptions } from '../../at-risk/look';
import type { Site } from '../../at-risk/model';
import { inputLines, RepositoryGit } from '../../git/repository-git';
import { bytes, joinBytes, pathIn, toBytes, toText, type Bytes } from '../../system/bytes';
import { shortHash } from '../../system/file-hash';
import { type Gone } from './losses';
import { isMostlyTakenBack, keepsAddedLines } from './vanished';
import type { Tip } from '../store/ledger';
import { LARGE_FILE, type Entry } from '../store/record';

/** Reflog messages of the steps that make a commit here, as against those that only go to one. */
const MAKES_COMMIT =
  /^(commit|cherry-pick|revert|am|rebase|pull)\b(?!.*(\((start|finish|abort)\)|checkout|Fast-forward))/;
/** Comparing a file's lines takes gits of its own, so commits that changed more files than this count as lost. */
const MAX_COMPARED = 50;
const MAX_TIPS_SEARCHED = 20;

/** By a file's name, its blobs before the first and after the last of some commits, and the last that it had in any. */
type BlobChanges = Map<Bytes, { before: string; after: string; last?: string }>;

interface NewCommits {
  ids: string[];
  changes: BlobChanges;
  /** The ids of the commits that they amend, and the subjects of those that a rebase made them from. */
  rewritten: Set<string>;
}

const isAbsent = (blob: string) => /^0+$/.test(blob);

export class SiteHistory {
  private readonly git: RepositoryGit;
  private made?: Promise<NewCommits>;

  /** `before` and `now` are the site's tips in the last copy and in the next. */
  constructor(
    private readonly site: Site & Required<Pick<Site, 'git'>>,
    private readonly before: readonly Tip[],
    private readonly now: readonly Tip[],
    private readonly options: ScanOptions,
  ) {
    this.git = new RepositoryGit(site.git.repository, options.git);
  }

  /** Those of the copied files that a commit or a stash has taken in since, or had all along. `head` is the last copy's. */
  async taken(files: ReadonlyMap<Bytes, Entry>, head: string | null | undefined): Promise<Set<Bytes>> {
    const { changes } = await this.newCommits();
    // An amended or a parentless commit changes files that nobody edited, so each is compared with what it was at HEAD.
    const blobsOf = (name: Bytes): Bytes[] => {
      // A file that one commit took in is safe, though the next may have moved or removed it.
      const { before = '', last, after = '' } = changes.get(name) ?? {};
      return [
        head && !name.includes('\n') ? bytes`${toBytes(head)}:${name}` : toBytes(before),
        toBytes(last ?? after),
      ];
    };
    const candidates = [...files].filter(([name]) => changes.has(name));
    const objects = await this.describe(candidates.flatMap(([name]) => blobsOf(name)));
    const committed = candidates.filter(([name, { size }]) => {
      const [before, after] = blobsOf(name).map((blob) => objects.get(blob));
      return before?.id !== after?.id && !isMostlyTakenBack(before?.size ?? 0, size, after?.size ?? 0);
    });
    const taken = new Set(committed.map(([name]) => name));
    for (const name of await this.heldByTips([...files].filter(([name]) => !taken.has(name))))
      taken.add(name);
    return taken;
  }

  /** The files that the commits since the last copy have added. */
  async addedFiles(): Promise<Bytes[]> {
    const { changes } = await this.newCommits();
    return [...changes].flatMap(([name, { before }]) => (isAbsent(before) ? [name] : []));
  }

  /**
   * The tips that nothing reaches any more, and whose changes are neither in new commits nor in the files. What another
   * worktree does to its own branch and stashes is for that one's history to judge.
   */
  async droppedTips(withOthersStashes: boolean): Promise<Pick<Gone, 'tips' | 'commits'>> {
    const current = new Set(this.now.map(({ id }) => id));
    const busy = new Set(this.now.flatMap(({ ref, isOthers }) => (isOthers ? [ref] : [])));
    const gone: Pick<Gone, 'tips' | 'commits'> = { tips: [], commits: 0 };
    for (const { isUnpushed, isOthers, ...tip } of this.before) {
      const isOwn = tip.ref === 'stash' ? !isOthers || withOthersStashes : !busy.has(tip.ref);
      const commits = isOwn && isUnpushed && !current.has(tip.id) ? await this.commitsLostWith(tip) : 0;
      if (commits > 0) gone.tips.push(tip);
      gone.commits += commits;
    }
    return gone;
  }

  /** What a commit has for each of some files. */
  async textsIn(commit: string, names: readonly Bytes[]): Promise<Map<Bytes, string>> {
    const asked = names.filter((name) => !name.includes('\n'));
    const input = joinBytes(
      asked.map((name) => bytes`${toBytes(commit)}:${name}`),
      '\n',
    );
    const { stdout } = await this.git.attempt(['cat-file', '--batch=%(objectsize)'], { input });
    let at = 0;
    return new Map(
      asked.map((name) => {
        const start = stdout.indexOf('\n', at) + 1;
        const size = Number(stdout.slice(at, start));
        at = Number.isNaN(size) ? start : start + size + 1;
        return [name, toText(stdout.slice(start, Math.max(start, at - 1)))];
      }),
    );
  }

  private async heldByTips(files: readonly [Bytes, Entry][]): Promise<Bytes[]> {
    const tips = this.now.filter(({ isUnpushed }) => isUnpushed).slice(-MAX_TIPS_SEARCHED);
    const trees = tips.flatMap(({ id, ref }) => (ref === 'stash' ? [id, `${id}^3`] : [id]));
    const searched = files
      .filter(
        ([name, { size, differsFromStaged }]) =>
          !name.includes('\n') && size <= LARGE_FILE && !differsFromStaged,
      )
      .slice(0, MAX_COMPARED)
      .flatMap(([name, entry]) =>
        trees.map((tree) => ({ name, entry, blob: bytes`${toBytes(tree)}:${name}` })),
      );
    const objects = await this.describe(searched.map(({ blob }) => blob));
    const held: Bytes[] = [];
    for (const { name, entry, blob } of searched)
      if (
        objects.get(blob)?.size === entry.size &&
        shortHash(Buffer.from(await this.read(blob), 'latin1')) === entry.sha256
      )
        held.push(name);
    return held;
  }

  private async commitsLostWith({ id, ref }: Gone['tips'][number]): Promise<number> {
    // Git may have pruned the commit already, and can then say nothing of it.
    if ((await this.git.attempt(['cat-file', '-e', id])).code !== 0) return 1;
    // A stash does not keep the commit that it sits on, since it is dropped with no thought of that.
    const others = ['--not', '--exclude=refs/stash', '--exclude=refs/original/*', '--all'];
    const dropped = await this.ask(['log', '--format=%H %s', '--stdin', ...others], [id]);
    if (dropped.length === 0) return 0;
    if (ref === 'stash') return Number(!(await this.livesOn(await this.partsOfStash(id))));
    const { rewritten } = await this.newCommits();
    const left = dropped
      .map(splitAtSpace)
      .flatMap((line) => (line.some((part) => rewritten.has(part)) ? [] : [line[0]]));
    return left.length === 0 || (await this.livesOn(left)) ? 0 : left.length;
  }

  /** A squash leaves the changes in new commits, and a soft reset or a popped stash leaves them in the files. */
  private async livesOn(commits: readonly string[]): Promise<boolean> {
    const [dropped, made] = [await this.changesOf(commits), await this.newCommits()];
    if (dropped.size === 0) return made.ids.length > 0;
    const look = new Look(this.options);
    const open = [...dropped].filter(
      ([name, { after }]) => !isAbsent(after) && made.changes.get(name)?.after !== after,
    );
    const onDisk: { path: Bytes; id: string }[] = [];
    for (const [path, { after }] of open)
      if ((await look.sizeOf(this.site.path, path)) !== null) onDisk.push({ path, id: after });
    const same = new Set(onDisk.map(({ path }) => path));
    for (const path of await editedFiles(look, await this.git.withoutFilters(), this.site.path, onDisk))
      same.delete(path);
    const differing = open.filter(([name]) => !same.has(name));
    if (differing.length > MAX_COMPARED) return false;
    for (const [name, change] of differing)
      if (!(await this.isBuiltUpon(name, change, made.changes.get(name)?.after))) return false;
    return true;
  }

  /** Whether the file on disk, or its blob in a new commit, has the lines that the change added. */
  private async isBuiltUpon(
    name: Bytes,
    change: { before: string; after: string },
    committed = '0',
  ): Promise<boolean> {
    const blobs = [change.before, change.after, committed].map(toBytes);
    const sizes = [
      ...Array.from((await this.describe(blobs)).values(), ({ size }) => size),
      await new Look(this.options).sizeOf(this.site.path, name),
    ];
    if (sizes.some((size) => Number(size) > LARGE_FILE)) return false;
    const [before = '', after = '', ...later] = await Promise.all([
      ...blobs.map((blob) => this.read(blob)),
      readFile(pathIn(this.site.path, name), 'latin1').catch(() => ''),
    ]);
    return later.some((version) => version !== '' && keepsAddedLines(before, after, version));
  }

  private newCommits(): Promise<NewCommits> {
    return (this.made ??= this.findNewCommits());
  }

  /** The commits and stashes made here since the last copy. Those that a fetch brought hold nobody's edits from here. */
  private async findNewCommits(): Promise<NewCommits> {
    const known = new Set(this.before.map(({ id }) => id));
    const fresh = this.now.filter(({ id }) => !known.has(id));
    if (fresh.length === 0) return { ids: [], changes: new Map(), rewritten: new Set() };
    const branches = fresh.filter(({ ref }) => ref !== 'stash').map(({ id }) => id);
    const range = [...branches, ...Array.from(known, (id) => `^${id}`)];
    const reached = await this.ask(['rev-list', '--ignore-missing', '--max-count=5000', '--stdin'], range);
    const reflog = (
      await this.ask(['log', '--walk-reflogs', '--max-count=200', '--format=%H %gs', '--stdin'], ['HEAD'])
    ).map(splitAtSpace);
    const madeHere = new Set([
      ...reflog.flatMap(([id, message]) => (MAKES_COMMIT.test(message) ? [id] : [])),
      ...this.site.commits.map(({ id }) => id),
    ]);
    const ids = reached.filter((id) => madeHere.has(id));
    const rewritten = reflog.flatMap(([id, message], index) => {
      if (!ids.includes(id)) return [];
      if (message.startsWith('commit (amend)')) return reflog[index + 1]?.[0] ?? [];
      return /^(?:rebase|pull)[^:]*: (.*)/.exec(message)?.[1] ?? [];
    });
    for (const { id } of fresh.filter(({ ref }) => ref === 'stash'))
      ids.push(...(await this.partsOfStash(id)));
    return { ids, changes: await this.changesOf(ids), rewritten: new Set(rewritten) };
  }

  /** A stash keeps its untracked files in a third parent, which most stashes lack. */
  private partsOfStash(id: string): Promise<string[]> {
    return this.ask(['rev-list', '--no-walk=unsorted', '--ignore-missing', '--stdin'], [id, `${id}^3`]);
  }

  /** What the commits, which come newest first, change against their first parents. */
  private async changesOf(commits: readonly string[]): Promise<BlobChanges> {
    const changes: BlobChanges = new Map();
    if (commits.length === 0) return changes;
    const pairs = await this.ask(['rev-list', '--no-walk=unsorted', '--parents', '--stdin'], commits);
    const input = inputLines(pairs.map((line) => line.split(' ').slice(0, 2).join(' ')));
    const { stdout } = await this.git.attempt(
      ['diff-tree', '--stdin', '-r', '-z', '--root', '--no-commit-id'],
      { input },
    );
    for (const [, mode, before = '', after = '', name] of stdout.matchAll(
      /:\d+ (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g,
    ))
      if (mode !== '160000') {
        const later = changes.get(name as Bytes);
        const last = later?.last ?? (isAbsent(after) ? undefined : after);
        changes.set(name as Bytes, { before, after: later?.after ?? after, last });
      }
    return changes;
  }

  /** An object that is not there has no entry. */
  private async describe(objects: readonly Bytes[]): Promise<Map<Bytes, { id: string; size: number }>> {
    if (objects.length === 0) return new Map();
    const { stdout } = await this.git.attempt(['cat-file', '--batch-check=%(objectname) %(objectsize)'], {
      input: joinBytes(objects, '\n'),
    });
    const lines = stdout.split('\n');
    return new Map(
      objects.flatMap((object, index) => {
        const [, id, size] = /^([0-9a-f]+) (\d+)$/.exec(lines[index] ?? '') ?? [];
        return id ? [[object, { id, size: Number(size) }]] : [];
      }),
    );
  }

  private async read(object: Bytes): Promise<string> {
    const { stdout } = await this.git.attempt(['cat-file', '--batch=%(objecttype)'], {
      input: joinBytes([object], '\n'),
    });
    return stdout.startsWith('blob\n') ? stdout.slice('blob\n'.length, -1) : '';
  }

  /** A repository that can't answer vouches for nothing, so its failure reads as an empty answer. */
  private async ask(args: readonly string[], lines: readonly string[]): Promise<string[]> {
    return (await this.git.attempt(args, { input: inputLines(lines) })).stdout.split('\n').filter(Boolean);
  }
}

function splitAtSpace(line: string): [string, string] {
  const space = line.indexOf(' ');
  return [line.slice(0, space), line.slice(space + 1)];
}
