import { isOn } from '../git/config';
import type { Repository } from '../git/repository';
import type { RepositoryGit } from '../git/repository-git';
import { foldersAbove, isAtOrBelow, toText, type Bytes } from '../system/bytes';
import { toFault } from '../system/fault';
import { editedFiles, repositoriesAmong, tellsCaseApart, type KnownFile } from './hidden-work';
import { describeIgnored } from './ignored';
import { intendedPaths, mayBeIntended } from './intent-to-add';
import type { Look } from './look';
import { GITLINK, type ChangedFile, type SiteFiles } from './model';
import { folderMarkedBy, isDependencyFolder, isDraft } from './names';
import { readStatus, type Status } from './status-records';

export interface WorkTree extends SiteFiles {
  /** Submodules, and repositories that lie untracked in this one. */
  innerRepositories: Bytes[];
  /** Repositories in tracked or ignored folders. Most are dependencies, which matter only if they hold work. */
  hiddenRepositories: Bytes[];
}

export interface WorkTreeRequest {
  repository: Repository;
  folder: string;
  /** Looks only at these paths, and at what lies below them. */
  only?: readonly Bytes[];
  /** Lists untracked and ignored files only below these. */
  scope?: readonly Bytes[];
}

/** What only the index tells. */
interface IndexFacts {
  submodules: Bytes[];
  trackedFolders: Set<Bytes>;
  /** `assume-unchanged` and `skip-worktree` hide an edit from status, and it is still the only copy. */
  flagged: KnownFile[];
  /** Left off the disk by a sparse checkout. */
  offDisk: Set<Bytes>;
  /** The modes of the empty entries, among which are the intents to add. */
  emptyModes: Map<Bytes, string>;
}

const asPathspecs = (paths: readonly Bytes[]) => paths.map((path) => `:(literal)${toText(path)}`);

async function readIndex(
  git: RepositoryGit,
  { repository: { config }, only = [] }: WorkTreeRequest,
): Promise<IndexFacts> {
  const isSparse =
    isOn(config, 'core.sparsecheckout') && !isOn(config, 'sparse.expectfilesoutsideofpatterns');
  const facts: IndexFacts = {
    submodules: [],
    trackedFolders: new Set(),
    flagged: [],
    offDisk: new Set(),
    emptyModes: new Map(),
  };
  await git.indexRecords(['--stage', '-v', '--', ...asPathspecs(only)], (record) => {
    // A record reads "H 100644 ID 0<tab>PATH".
    const tab = record.indexOf('\t');
    const flag = record[0];
    const mode = record.slice(2, 8);
    const id = record.slice(9, tab - 2);
    const path = record.slice(tab + 1);
    if (mode === GITLINK) facts.submodules.push(path);
    // A sparse index has one entry, which ends in a slash, for a whole folder.
    else if (flag === 'S' && isSparse) return void facts.offDisk.add(path.replace(/\/$/, ''));
    else if (flag !== 'H' && flag !== 'M') facts.flagged.push({ path, id });
    else if (mayBeIntended(id)) facts.emptyModes.set(path, mode);
    addFoldersAbove(facts.trackedFolders, path);
  });
  return facts;
}

function addFoldersAbove(folders: Set<Bytes>, path: Bytes): void {
  const parent = path.slice(0, Math.max(0, path.lastIndexOf('/')));
  if (parent === '' || folders.has(parent)) return;
  folders.add(parent);
  addFoldersAbove(folders, parent);
}

async function markIndexOnly(
  git: RepositoryGit,
  files: Map<Bytes, ChangedFile>,
  { offDisk, emptyModes }: IndexFacts,
) {
  for (const [path, file] of offDisk.size > 0 ? files : []) {
    if (file.index?.length && isAtOrBelow(offDisk, path))
      files.set(path, { ...file, onDisk: false, replacesHead: false, onlyInIndex: true });
  }
  const mayHaveIntents = [...emptyModes.keys()].some((path) => files.has(path));
  for (const path of mayHaveIntents ? await intendedPaths(git) : []) {
    const file = files.get(path);
    // Status shows the entry as a staged empty file, where it stands in for a staged deletion.
    if (file) files.set(path, { ...file, index: file.index && [], intendedMode: emptyModes.get(path) });
  }
}

/** Takes out the untracked files that are nobody's work, and gives the dependency folders that held some. */
function dropDependencies({ files, ignored }: Status, trackedFolders: ReadonlySet<Bytes>): Bytes[] {
  const marked = new Set([...files.keys(), ...ignored].map(folderMarkedBy));
  const holdsDependencies = (folder: Bytes) =>
    !trackedFolders.has(folder) && (marked.has(folder) || isDependencyFolder(folder));
  const answers = new Map<Bytes, Bytes | undefined>();
  const dependencyFolderOf = (parent: Bytes) => {
    if (!answers.has(parent)) answers.set(parent, [...foldersAbove(parent)].findLast(holdsDependencies));
    return answers.get(parent);
  };
  const folders = new Set<Bytes>();
  for (const { path, state, index } of files.values()) {
    if (state !== 'untracked' || index) continue;
    const folder = dependencyFolderOf(path.slice(0, path.lastIndexOf('/') + 1));
    if (folder) folders.add(folder);
    if (folder || isDraft(path)) files.delete(path);
  }
  return [...folders];
}

async function read(look: Look, git: RepositoryGit, request: WorkTreeRequest): Promise<WorkTree> {
  const { folder, only = [], scope } = request;
  const [status, index] = await Promise.all([
    readStatus(git, asPathspecs(only), scope && asPathspecs(scope), tellsCaseApart(folder)),
    readIndex(git, request),
  ]);
  const { files } = status;
  for (const warning of status.warnings) look.report(folder, `was not checked in full: ${warning}`);
  await markIndexOnly(git, files, index);
  for (const path of await editedFiles(look, git, folder, index.flagged))
    files.set(path, { ...files.get(path), path, state: 'modified', onDisk: true, replacesHead: true });
  const dependencies = dropDependencies(status, index.trackedFolders);

  const inner = new Set([...status.untrackedRepositories, ...index.submodules]);
  const mayHoldRepository = new Set(index.trackedFolders);
  for (const { path, onDisk } of files.values()) {
    if (!onDisk && !inner.has(path)) mayHoldRepository.add(path);
    else addFoldersAbove(mayHoldRepository, path);
  }

  const dependencyFolders = new Set(dependencies);
  const listed = status.ignored.filter((path) => !isAtOrBelow(dependencyFolders, path));
  const ignored = await describeIgnored(look, folder, listed, mayHoldRepository);
  const ignoredFolders = new Set(
    status.ignored.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1)),
  );
  // A file that was tracked until now is somebody's work, whatever its name. Of a whole folder, the edited ones are.
  const untracked = status.removed.filter(({ path }) => isAtOrBelow(ignoredFolders, path));
  const trackedUntilNow = [
    ...(await editedFiles(look, git, folder, untracked)),
    ...status.ignored.filter((path) => files.has(path)),
  ];
  return {
    files: [...files.values()],
    ignored: [...new Set([...trackedUntilNow, ...ignored.handMade])],
    data: ignored.data,
    passedOver: [...ignoredFolders, ...dependencies],
    innerRepositories: [...inner],
    hiddenRepositories: [
      ...(await repositoriesAmong(look, folder, mayHoldRepository)),
      ...ignored.repositories,
    ],
  };
}

/** Whatever the user's config hides from `git status`, this lists. */
export async function readWorkTree(
  look: Look,
  git: RepositoryGit,
  request: WorkTreeRequest,
): Promise<WorkTree> {
  const unfiltered = async () => read(look, await git.withoutFilters(), request);
  if (look.options.filters === false) return unfiltered();
  // A filter's program is often missing from a container.
  return read(look, git, request).catch((error: unknown) => {
    if (!/filter|cannot run|remote end hung up/.test(toFault(error).message)) throw error;
    return unfiltered();
  });
}
