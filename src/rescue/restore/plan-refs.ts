// Plans the changes to refs and to HEAD. No commit that the checkout could reach becomes unreachable.
import { inputLines } from '../../git/repository-git';
import type { RestoreResult } from '../../results';
import { foldersAbove, toBytes, toText, type Bytes } from '../../system/bytes';
import { decodeName, type ManifestHistory } from '../manifest';
import type { Checkout } from './checkout';
import type { NamedCommit } from './contents';
import { hasUncommittedWork } from './layout';
import { NAME_PREFIXES } from './names';
import { ownWork, Refusal } from './refusal';
import type { Target } from './target';

export interface RefPlan extends Pick<RestoreResult, 'renamed' | 'warnings'> {
  /** By name. With the `old` id, git refuses an update if the ref has moved meanwhile. */
  updates: Map<Bytes, { id: string; old?: string }>;
  /** Where HEAD is, and where it goes. With nothing checked out yet, it has no commit to come from. */
  from: { commit: string | null; branch: Bytes | null };
  to: { commit: string | null; branch: Bytes | null };
  /** The stashes that the checkout lacks, oldest first. */
  stashes: ManifestHistory['stashes'];
  /** How many commits the checkout lacks. */
  count: number;
}

export const shortName = (ref: Bytes): string => toText(ref).replace(/^refs\/\w+\//, '');

const namesFor = (wanted: Bytes) =>
  NAME_PREFIXES.map((prefix) => wanted.replace(/^refs\/\w+\//, `$&${prefix}`));

/** The refs of a checkout, as they will be after the updates that are planned so far. */
class RefTable {
  readonly updates: RefPlan['updates'] = new Map();
  readonly renamed: RefPlan['renamed'] = [];
  private readonly folders = new Set<Bytes>();

  constructor(
    private readonly checkout: Checkout,
    readonly ids: Map<Bytes, string>,
    /** The branches that other worktrees have checked out. Moving one would change that worktree. */
    private readonly busy: ReadonlySet<Bytes>,
    /** The refs of the superseded copy. A branch that has not moved since may go anywhere. */
    private readonly superseded: readonly NamedCommit[],
  ) {
    for (const name of ids.keys()) for (const above of foldersAbove(name)) this.folders.add(above);
  }

  /** `a` and `a/b` can't both be refs. */
  isFree(name: Bytes): boolean {
    const isTaken = (other: Bytes) => this.ids.has(other);
    return !isTaken(name) && !this.folders.has(name) && ![...foldersAbove(name)].some(isTaken);
  }

  isSuperseded(name: Bytes): boolean {
    return this.superseded.some((ref) => ref.name === name && ref.id === this.ids.get(name));
  }

  /** Finds a name for a commit. With `toCheckOut` the branch must be exactly there, and in no other worktree. */
  async add({ id, name: wanted }: NamedCommit, toCheckOut = false): Promise<Bytes> {
    for (const name of namesFor(wanted))
      if (await this.tryName(name, id, toCheckOut)) return this.noteName(wanted, name);
    throw new Refusal('IN_THE_WAY', `No name is free for ${toText(wanted)}, which is ${id}`);
  }

  noteName(wanted: Bytes, given: Bytes): Bytes {
    const [from, to] = [shortName(wanted), shortName(given)];
    if (from !== to && !this.renamed.some((other) => other.to === to)) this.renamed.push({ from, to });
    return given;
  }

  /** Gives a ref to a commit that no branch will reach. */
  keep(id: string, description: string): void {
    const name = toBytes(`refs/rescued/${id}`);
    if (!this.updates.has(name)) this.renamed.push({ from: description, to: name });
    this.updates.set(name, { id });
  }

  private async tryName(name: Bytes, id: string, toCheckOut: boolean): Promise<boolean> {
    const old = this.ids.get(name);
    if (old === undefined) return this.isFree(name) && this.set(name, id);
    if (old === id) return !(toCheckOut && this.busy.has(name));
    if (!name.startsWith('refs/heads/')) return false;
    if (!toCheckOut && (await this.checkout.isAncestor(id, old))) return true;
    if (this.busy.has(name)) return false;
    if (await this.checkout.isAncestor(old, id)) return this.set(name, id);
    if (!this.isSuperseded(name)) return false;
    this.keep(old, `the old tip of ${shortName(name)}`);
    return this.set(name, id);
  }

  private set(name: Bytes, id: string): true {
    const { old } = this.updates.get(name) ?? { old: this.ids.get(name) ?? '0'.repeat(id.length) };
    this.updates.set(name, { id, old });
    this.ids.set(name, id);
    for (const above of foldersAbove(name)) this.folders.add(above);
    return true;
  }
}

async function readRefTable(target: Target, checkout: Checkout, ownBranch: Bytes | null): Promise<RefTable> {
  const worktrees = await checkout.git.lines(['worktree', 'list', '--porcelain']);
  const busy = worktrees
    .filter((line) => line.startsWith('branch '))
    .map((line) => line.slice('branch '.length));
  const others = new Set(busy.filter((name) => name !== ownBranch));
  return new RefTable(checkout, await checkout.refs(), others, target.superseded?.refs ?? []);
}

/** Adds the rescue's branches and tags, and gives a warning for each that can't be. */
async function addRefs({ site }: Target, checkout: Checkout, table: RefTable): Promise<string[]> {
  const present = await checkout.present(site.refs.map(({ id }) => id));
  // The refs whose own names are free go first, so that none of those is given away to another.
  const inOrder = site.refs.toSorted((a, b) => Number(table.isFree(b.name)) - Number(table.isFree(a.name)));
  for (const ref of inOrder) if (present.has(ref.id)) await table.add(ref);
  return inOrder
    .filter(({ id }) => !present.has(id))
    .map(
      ({ name, id }) =>
        `${shortName(name)} was skipped: it was pushed, and this clone lacks its commit ${id.slice(0, 7)}`,
    );
}

async function planHead(
  { site, layout }: Target,
  checkout: Checkout,
  table: RefTable,
): Promise<RefPlan['to']> {
  const { head, history } = site.entry;
  if (!history?.branch) return { commit: head, branch: null };
  const wanted = decodeName(history.branch);
  if (head === null) {
    const free = namesFor(wanted).find((name) => table.isFree(name));
    if (!free) throw new Refusal('IN_THE_WAY', `No name is free for ${toText(wanted)}`);
    return { commit: null, branch: table.noteName(wanted, free) };
  }
  // With nothing uncommitted, a branch that has since gone further is taken as it is.
  const tip = hasUncommittedWork(layout) || table.isSuperseded(wanted) ? undefined : table.ids.get(wanted);
  const commit = tip && (await checkout.isAncestor(head, tip)) ? tip : head;
  return { commit, branch: await table.add({ id: commit, name: wanted }, true) };
}

/** A detached HEAD that nothing else reaches is the user's work, unless a killed restore or the superseded copy explains it. */
async function keepDetached(
  target: Target,
  checkout: Checkout,
  table: RefTable,
  { from, to }: Pick<RefPlan, 'from' | 'to'>,
) {
  const { unfinished, superseded, folder } = target;
  const reached = [to.commit ?? [], Array.from(table.updates.values(), ({ id }) => id)]
    .flat()
    .map((id) => `^${id}`);
  const alone = [
    'rev-list',
    '-n',
    '1',
    '--stdin',
    '--not',
    '--branches',
    '--tags',
    '--remotes',
    '--glob=refs/rescued',
  ];
  for (const id of new Set([from.branch ? null : from.commit, ...(unfinished?.commits ?? [])])) {
    if (!id || id === to.commit || !(await checkout.has(id))) continue;
    if ((await checkout.git.lines(alone, inputLines([id, ...reached]))).length === 0) continue;
    if (!unfinished && superseded?.entry.head !== id) throw ownWork(folder, 'a commit on no branch');
    table.keep(id, 'a commit on no branch');
  }
}

async function countNewCommits({ site }: Target, { git }: Checkout): Promise<number> {
  const tips = site.bundle.tips
    .filter(({ name }) => !/^refs\/rescue\/stash\//.test(name))
    .map(({ id }) => id);
  if (tips.length === 0) return 0;
  const input = inputLines([...tips, ...site.bundle.prerequisites.map((id) => `^${id}`)]);
  const { failure, stdout } = await git.attempt(['rev-list', '--count', '--stdin', '--not', '--all'], {
    input,
  });
  // Git can't walk the commits of a shallow rescue before the checkout knows where they end.
  return failure === null ? Number(stdout) : Infinity;
}

/** `checkout` has the rescue's objects. It is the target's own, or else the one that the target will be a worktree of. */
export async function planRefs(target: Target, checkout: Checkout): Promise<RefPlan> {
  const { stashes, unreferenced } = target.site.entry.history as ManifestHistory;
  const own = target.existingCheckout;
  const commit = own && !own.hasNoIndex ? await own.head() : null;
  const from = { commit, branch: (await own?.branch()) ?? null };
  const table = await readRefTable(target, checkout, from.branch);
  const warnings = await addRefs(target, checkout, table);
  for (const id of unreferenced) table.keep(id, 'a commit on no branch');
  const to = await planHead(target, checkout, table);
  await keepDetached(target, checkout, table, { from, to });
  const present = stashes.length > 0 ? await checkout.stashes() : undefined;
  return {
    updates: table.updates,
    renamed: table.renamed,
    warnings,
    from,
    to,
    stashes: stashes.filter(({ id }) => !present?.has(id)).toReversed(),
    count: await countNewCommits(target, checkout),
  };
}
