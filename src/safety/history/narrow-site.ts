// Turns one site of a copy into the part that an undo or `restore --only` asks of the restore engine.
import { lstatSync } from 'node:fs';
import { readOperation, readStateFile } from '../../git/operation';
import { decodeName, encodeName, type ManifestHistory } from '../../rescue/manifest';
import type { Checkout } from '../../rescue/restore/checkout';
import { readList, type RescuedSite } from '../../rescue/restore/contents';
import { stagedEntries } from '../../rescue/restore/versions';
import { bytes, pathIn, toBytes, toText, type Bytes } from '../../system/bytes';
import { Fault, attemptOr } from '../../system/fault';
import type { Step } from '../steps/step';
import type { SiteHead } from '../store/record';

export interface SiteRequest {
  site: RescuedSite;
  folder: string;
  /** Null where the folder is no repository now. */
  checkout: Checkout | null;
  /** The files to take back. */
  names: readonly Bytes[];
  /** The same site in the copy of the files as they are, with only the files that may be replaced. */
  current: RescuedSite;
  /** The branches, tags and stashes to bring back. */
  tips: Step['tips'];
  /** HEAD as the step left it, if the step moved it. */
  leftAt?: SiteHead;
  /** Its `.git` went in the step. */
  isGone: boolean;
  /** Whether the copy lists a file, as changed or as deleted. */
  lists: (name: Bytes) => boolean;
  mayRemove: (name: Bytes) => boolean;
  /** Only files are asked for, whatever has been committed or staged. */
  isFilesOnly: boolean;
}

function noHistory({ repository: { format } }: Checkout): ManifestHistory {
  const idLength = format instanceof Fault ? 40 : format.idLength;
  const lists = {
    remotes: [],
    needed: [],
    landmarks: [],
    shallow: [],
    stashes: [],
    unreferenced: [],
    outdatedIntents: [],
  };
  return { idLength, branch: null, cloneFrom: null, ...lists };
}

/** A tracked file that was committed anew since the step holds later work, although `git status` does not list it. */
async function committedSince(
  { git }: Checkout,
  from: string | null,
  to: string | null,
): Promise<Set<Bytes>> {
  if (!from || !to || from === to) return new Set();
  const { stdout } = await git.attempt(['diff-tree', '-r', '-z', '--name-only', from, to, '--']);
  return new Set(stdout.split('\0'));
}

/** The current branch moves only together with the files. Where it can't, its lost commits go onto a new branch. */
function refsFor({ site, tips }: SiteRequest, staysOn: Bytes | null | undefined): RescuedSite['refs'] {
  return tips.flatMap(({ ref, id }) => {
    const name = toBytes(ref);
    if (ref === 'stash' || (ref === 'HEAD' && staysOn === undefined)) return [];
    if (ref === 'HEAD') return [{ id, name: toBytes(`refs/heads/rescued-${id.slice(0, 12)}`) }];
    const own = site.refs.find((other) => other.name === name) ?? { id, name };
    return [name === staysOn ? { id, name: name.replace(/^refs\/heads\//, '$&rescued/') } : own];
  });
}

/** Undoing a step ends a merge that the step began, and brings back one that it ended. Any other merge is later work, and stays. */
function keepsMerge(
  { site, checkout, current, names, isFilesOnly }: SiteRequest,
  isAtItsCommit: boolean,
): boolean {
  const isMerging = checkout !== null && readStateFile(checkout.repository, 'MERGE_HEAD') !== '';
  const wanted = new Set(names);
  const isAllTakenBack = () =>
    names.length > 0 && [...stagedEntries(current).keys()].every((name) => wanted.has(name));
  return (
    isFilesOnly ||
    !isAtItsCommit ||
    (site.parts.has('MERGE_HEAD') ? isMerging : isMerging && !isAllTakenBack())
  );
}

/** A rebase or a cherry-pick that the step began has nothing to go on with once HEAD is back on its branch. */
export async function quitOperation(checkout: Checkout): Promise<void> {
  const kind = readOperation(checkout.repository, null)?.kind;
  if (kind && ['rebase', 'am', 'cherry-pick', 'revert'].includes(kind))
    await checkout.git.attempt([kind, '--quit']);
}

export async function narrowSite(
  request: SiteRequest,
): Promise<{ site: RescuedSite; superseded: RescuedSite }> {
  const { site, folder, checkout, names, current, tips, leftAt, isGone, lists, mayRemove, isFilesOnly } =
    request;
  const { entry } = site;
  const [commit, branch] = await Promise.all([checkout?.head() ?? null, checkout?.branch() ?? null]);
  const isWhereLeft = leftAt?.commit === commit && leftAt.ref === (branch && toText(branch));
  const isMadeAnew = isGone && (checkout === null || commit === null);
  const movesHead = Boolean(entry.history) && (isMadeAnew || (checkout !== null && isWhereLeft));
  const needsCommits = movesHead || tips.length > 0;
  const wanted = new Set(names);
  const isAbsent = (name: Bytes) => !attemptOr(null, () => lstatSync(pathIn(folder, name)));
  const deleted = new Set(readList(site, 'deleted'));

  const parts = new Map(site.parts);
  if (!needsCommits) parts.delete('commits.bundle');
  if (isFilesOnly) for (const name of ['objects.pack', 'staged', 'only-in-index']) parts.delete(name);
  if (isFilesOnly || !readList(site, 'intent-to-add').every((name) => wanted.has(name)))
    parts.delete('intent-to-add');
  const stashes = tips
    .filter(({ ref }) => ref === 'stash')
    .map(({ id, subject }) => ({ id, message: subject }));
  // A stash that no copy may hold is still in the repository, unless git has pruned it.
  const inBundle = new Set(entry.history?.stashes.map(({ id }) => id));
  const inRepository =
    (stashes.length > 0 && (await checkout?.present(stashes.map(({ id }) => id)))) || new Set();
  const known = needsCommits && entry.history ? entry.history : checkout && noHistory(checkout);
  const history = known &&
    (checkout || movesHead) && {
      ...known,
      branch: movesHead ? known.branch : branch && encodeName(branch),
      stashes: isMadeAnew
        ? known.stashes
        : stashes.filter(({ id }) => inBundle.has(id) || inRepository.has(id)),
      unreferenced: [],
      outdatedIntents: [],
    };
  const part = {
    paths: isMadeAnew ? [...new Set([...names, ...site.files.keys()])] : names,
    // When HEAD moves back, git itself puts back the files that had no edits at the time.
    wants: (name: Bytes) =>
      wanted.has(name) || (isMadeAnew ? isAbsent(name) : !lists(name) && !deleted.has(name)),
    keeps:
      checkout && !isFilesOnly
        ? await committedSince(checkout, leftAt?.commit ?? entry.head, commit)
        : new Set<Bytes>(),
    mayRemove,
    keepsIndex: isFilesOnly,
    keepsMerge: keepsMerge(request, movesHead || commit === entry.head),
    movesHead,
  };
  const place = {
    path: folder,
    parent: null,
    inside: null,
    kind: entry.kind === 'folder' ? 'folder' : 'repository',
  } as const;
  const privateFolders = entry.privateFolders?.filter((name) =>
    names.some((path) => path.startsWith(bytes`${decodeName(name)}/`)),
  );
  return {
    site: {
      ...site,
      entry: {
        ...entry,
        ...place,
        privateFolders,
        head: movesHead ? entry.head : commit,
        history: history || null,
      },
      parts,
      refs:
        isMadeAnew && entry.kind !== 'worktree'
          ? site.refs
          : refsFor(request, movesHead ? undefined : branch),
      bundle: needsCommits ? site.bundle : { prerequisites: [], tips: [] },
      part,
    },
    superseded: {
      ...current,
      entry: { ...entry, ...place, head: commit },
      refs:
        movesHead && branch && commit && branch === toBytes(entry.headRef ?? '')
          ? [{ name: branch, id: commit }]
          : [],
    },
  };
}
