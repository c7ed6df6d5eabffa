// The lists and the manifest's entry that describe one site, once its history and files are in the archive.
import { relative, sep } from 'node:path';
import type { ChangedFile, Site } from '../../at-risk/model';
import { readStateFile } from '../../git/operation';
import { normalizeRemoteUrl } from '../../identity/remote-url';
import { bytes, joinBytes, toBytes, toText, type Bytes } from '../../system/bytes';
import {
  encodeName,
  isBranchOrTag,
  isSafePath,
  MERGE_FILES,
  type ManifestHistory,
  type ManifestRepository,
} from '../manifest';
import type { CopiedFiles } from './files';
import type { PackedHistory } from './history';
import { refsOf, type GitSite } from './history-plan';

export interface PackedSite {
  site: Site;
  /** Its folder in the archive, and its parent's. */
  folder: string;
  parent: string | null;
  copied: CopiedFiles;
  /** Unset for a plain folder, and when git could not give the history out. */
  history?: PackedHistory;
}

const MAX_LANDMARKS = 20;

const pathsOf = (files: readonly ChangedFile[]) =>
  joinBytes(
    files.map(({ path }) => path),
    '\0',
  );

/** `git add -N` can be run again on a copied file that still has the mode that it had then. */
const isIntended = (file: ChangedFile, { stamps }: CopiedFiles) =>
  stamps.has(file) && file.intendedMode === file.mode;

export function losesStagedVersion({ index = [] }: ChangedFile, { droppedBlobs }: PackedHistory): boolean {
  return index.some(({ id }) => droppedBlobs.has(id));
}

/** Input for `git update-index --index-info`. Mode 0 first takes out whatever the index has for a path. */
function indexLines(files: readonly ChangedFile[], idLength: number): Bytes {
  const lines = files.flatMap(({ path, index = [] }) =>
    [{ mode: '0', id: '0'.repeat(idLength), stage: 0 }, ...index].map(
      ({ mode, id, stage }) => bytes`${toBytes(`${mode} ${id} ${stage}`)}\t${path}`,
    ),
  );
  return joinBytes(lines, '\0');
}

/** The small parts of a site's folder in the archive, by name. Empty ones are left out. */
export function listsOf({ site, copied, history }: PackedSite): [name: string, content: Bytes][] {
  const { files, git } = site;
  const lists: Record<string, Bytes> = {
    deleted: pathsOf(files.filter((file) => file.replacesHead && !file.onDisk)),
    replaced: pathsOf([...copied.stamps.keys()].filter((file) => file.replacesHead)),
  };
  if (git && history) {
    const staged = files.filter((file) => file.index && !losesStagedVersion(file, history));
    const refs = git.ownsRefs ? refsOf(git) : [];
    lists.staged = indexLines(staged, history.idLength);
    lists['only-in-index'] = pathsOf(staged.filter((file) => file.onlyInIndex));
    lists['intent-to-add'] = pathsOf(files.filter((file) => file.intendedMode && isIntended(file, copied)));
    lists.refs = joinBytes(
      refs.map(({ id, name }) => bytes`${toBytes(id)} ${name}`),
      '\n',
    );
    for (const name of MERGE_FILES)
      lists[name] = joinBytes([readStateFile(git.repository, name)].filter(Boolean), '\n');
  }
  return Object.entries(lists).filter(([, content]) => content !== '');
}

function describeHistory(
  { git, stashes, files }: GitSite,
  packed: PackedHistory,
  copied: CopiedFiles,
): ManifestHistory {
  const { plan, idLength, remotes, cloned } = packed;
  const { head, headRef, ownsRefs } = git;
  const pushedHead = head && !plan.commits.has(head) ? [head] : [];
  const needed = [...new Set([...(ownsRefs ? plan.prerequisites : []), ...pushedHead])];
  // The oldest commits of the bundle are the likeliest to be in another clone of the project too.
  const oldest = [...plan.commits].slice(-MAX_LANDMARKS);
  const landmarks = [
    ...plan.pushed.slice(0, MAX_LANDMARKS).map(({ target }) => target),
    ...packed.cutParents,
    ...oldest,
  ];
  return {
    idLength,
    branch: headRef && isBranchOrTag(headRef) ? encodeName(headRef) : null,
    remotes,
    cloneFrom: cloned?.name ?? null,
    needed,
    landmarks: [...new Set([...needed, ...landmarks])],
    shallow: ownsRefs ? plan.shallow : [],
    stashes: stashes.map(({ id, subject }) => ({ id, message: subject || 'stash' })),
    unreferenced: git.unreferenced,
    outdatedIntents: files
      .filter((file) => file.intendedMode && !isIntended(file, copied))
      .map(({ path, intendedMode }) => ({ path: encodeName(path), mode: intendedMode as '100644' })),
  };
}

export function describeSite({ site, folder, parent, copied, history }: PackedSite): ManifestRepository {
  const { git } = site;
  const route = site.parent && toBytes(relative(site.parent.path, site.path).replaceAll(sep, '/'));
  return {
    folder,
    kind: site.kind,
    path: site.path,
    parent,
    remote: history?.cloned ? normalizeRemoteUrl(history.cloned.url) : null,
    head: git?.head ?? null,
    headRef: git?.headRef ? toText(git.headRef) : null,
    inside: route && isSafePath(route) ? encodeName(route) : null,
    submodule: site.submodule?.name ?? null,
    rawNames: copied.rawNames.map(encodeName),
    privateFolders: copied.privateFolders.map(encodeName),
    history: git && history ? describeHistory({ ...site, git }, history, copied) : null,
  };
}

/** How many of the files that At Risk lists are in the archive, as a copy or as a deletion. */
export function countFiles({ site, copied }: PackedSite): number {
  return site.files.filter((file) => !file.isCompanion && (!file.onDisk || copied.stamps.has(file))).length;
}
