import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lastEntry } from '../git/config';
import { readOperation, readStateFile } from '../git/operation';
import { perform, type GitOptions } from '../git/runner';
import { readRemote, type Remote } from '../identity/remote';
import { normalizeRemoteUrl } from '../identity/remote-url';
import { isUtf8, pathIn, toText, type Bytes } from '../system/bytes';
import { attemptOr, errorMessage, Fault, orThrow } from '../system/fault';
import { GITLINK } from './changed-files';
import { cloneUrls } from './clone-url';
import { copyInto } from './copy-file';
import { bundleHeader, filteredFiles, mayBePartial, planHistory, type Reliance } from './history-plan';
import type { ChangedFile, Site, SiteRepository } from './model';
import { addPack, type PackTarget } from './pack-objects';
import { SiteGit } from './site-git';

export const MERGE_FILES = ['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE'];

export interface Packing extends PackTarget {
  git: GitOptions;
  warnings: string[];
  /** Each copied file as it was, to tell afterwards which ones changed. */
  stamps: { path: string | Buffer; stamp: string }[];
  onFile(): void;
}

/** What went into the archive for one site, which is all that its restore commands may rely on. */
export interface PackedSite {
  site: Site;
  /** Its folder in the archive. */
  folder: string;
  /** The names in that folder. */
  parts: Set<string>;
  /** Tar names are UTF-8, so other files are stored as `raw-names/<index>`. */
  rawNames: Bytes[];
  /** Intents to add whose file has since gone or changed its mode. */
  outdatedIntents: ChangedFile[];
  /** Unset for a plain folder, and when git could not give the history out. */
  history?: PackedHistory;
}

export interface PackedHistory {
  /** The normal form of the remote that a restore starts from a clone of. */
  remote: string | null;
  /** That remote as git can fetch it. */
  cloneUrl?: string;
  /** The pushed commits that the rescue builds on, and where a clone that lacks one can ask for it. */
  needed: string[];
  sources: string[];
  idLength: number;
  shallow: string[];
}

/** Whether a restore starts from a clone of `remote`. It can't know the URL of a nested repository or of a submodule's fork. */
function isClonedFrom(site: Site, remote: Remote): boolean {
  const { kind, parent, submodule } = site;
  if (!parent) return true;
  if (kind === 'worktree') return isClonedFrom(parent, remote);
  if (!submodule) return false;
  const config = attemptOr([], () => orThrow(parent.git?.repository.config ?? []));
  const url = submodule.url.startsWith('.')
    ? lastEntry(config, `submodule.${submodule.name}.url`)?.value
    : submodule.url;
  return normalizeRemoteUrl(url ?? '') === remote.url;
}

class SitePacker {
  readonly packed: PackedSite;

  constructor(
    private readonly site: Site,
    folder: string,
    private readonly packing: Packing,
  ) {
    this.packed = { site, folder, parts: new Set(), rawNames: [], outdatedIntents: [] };
  }

  async addList(name: string, items: readonly Bytes[], end: string): Promise<void> {
    if (items.length === 0) return;
    await this.packing.archive.addText(`${this.packed.folder}/${name}`, items.join(end) + end, 'latin1');
    this.packed.parts.add(name);
  }

  /** Resolves to the files that need a plain copy although status calls them clean. */
  async addHistory(facts: SiteRepository): Promise<Bytes[]> {
    const { site, packing, packed } = this;
    const { repository, head } = facts;
    const git = new SiteGit(repository, packing.git);
    const giveUp = (cause: string) => {
      packing.warnings.push(
        `The commits, stashes and staged changes of ${site.path} are not in the rescue: ${cause}`,
      );
      return [];
    };
    const found = await perform(readRemote(repository), packing.git);
    const remote = found && !(found instanceof Fault) && isClonedFrom(site, found) ? found : null;
    const idLength = head?.length ?? attemptOr(40, () => orThrow(repository.format).idLength);
    const addPacks = (reliance: Reliance) => this.addPacks(git, facts, reliance, idLength);
    const whole = await addPacks(remote && { remote: remote.name });
    // A partial clone lacks the files of what it fetched, but has all of what was made here.
    const leansOnAll =
      typeof whole === 'string' && !packed.parts.has('commits.bundle') && mayBePartial(repository);
    const packs = leansOnAll ? await addPacks('every remote') : whole;
    if (typeof packs === 'string') return giveUp(packs);
    const { plan, filtered } = packs;

    const indexLines = site.files.flatMap(({ path, index }) =>
      index
        ? [
            `0 ${'0'.repeat(idLength)} 0\t${path}`,
            ...index.map(({ mode, id, stage }) => `${mode} ${id} ${stage}\t${path}`),
          ]
        : [],
    );
    await this.addList('staged', indexLines, '\0');
    await this.addList(
      'only-in-index',
      site.files.filter((file) => file.onlyInIndex).map(({ path }) => path),
      '\0',
    );
    await this.addList(
      'refs',
      plan.refs.map(({ id, name }) => `${id} ${name}`),
      '\n',
    );
    for (const name of MERGE_FILES)
      await this.addList(name, [readStateFile(repository, name)].filter(Boolean), '\n');
    const cloned = plan.needsClone ? remote : null;
    const urls = cloneUrls(repository);
    packed.history = {
      remote: cloned?.url ?? null,
      cloneUrl: cloned ? urls.get(cloned.name) : undefined,
      needed: [...plan.prerequisites, ...(head && !plan.tips.some(({ id }) => id === head) ? [head] : [])],
      sources: [...(cloned ? ['origin'] : []), ...(leansOnAll ? urls.values() : [])].flatMap(
        (url) => url ?? [],
      ),
      idLength,
      shallow: plan.shallow,
    };

    const operation = readOperation(repository, null);
    if (operation && operation.kind !== 'merge') {
      packing.warnings.push(
        `The ${operation.kind} in ${site.path} will not resume after a restore. The rescue has its commits and files so far, but not the steps or patches still to come.`,
      );
    }
    if (plan.tips.length > 0 && existsSync(join(repository.commonDir, 'lfs', 'objects'))) {
      packing.warnings.push(
        `${site.path} uses Git LFS. Only the versions of LFS files that are in the work tree are in the rescue.`,
      );
    }
    return filtered;
  }

  /** Resolves to git's failure, if any. */
  private async addPacks(git: SiteGit, facts: SiteRepository, reliance: Reliance, idLength: number) {
    const { site, packing, packed } = this;
    const read = async () => {
      const plan = await planHistory(git, facts, site.stashes, reliance);
      const { head, repository } = facts;
      return { plan, filtered: head && repository.workTree ? await filteredFiles(git, head, plan) : [] };
    };
    const planned = await read().catch(errorMessage);
    if (typeof planned === 'string') return planned;
    const { plan } = planned;
    const staged = site.files.flatMap(({ index = [] }) =>
      index.filter(({ mode }) => mode !== GITLINK).map(({ id }) => id),
    );
    const tagObjects = plan.refs.flatMap(({ tags }) => tags);
    const range = [...plan.tips.map(({ id }) => id), ...plan.prerequisites.map((id) => `^${id}`)];
    for (const request of [
      { name: 'commits.bundle', header: bundleHeader(plan, idLength), input: range, revisions: true },
      { name: 'objects.pack', header: '', input: [...staged, ...tagObjects], revisions: false },
    ].filter(({ input }) => input.length > 0)) {
      const failure = await addPack(git, { ...request, name: `${packed.folder}/${request.name}` }, packing);
      if (failure !== undefined) return failure;
      packed.parts.add(request.name);
    }
    return planned;
  }

  async addFiles(files: readonly ChangedFile[]): Promise<void> {
    const { site, packing, packed } = this;
    const copied: ChangedFile[] = [];
    for (const file of files.filter(({ onDisk }) => onDisk)) {
      packing.progress.signal?.throwIfAborted();
      const path = pathIn(site.path, file.path);
      const plain = isUtf8(file.path);
      const name = plain ? `files/${toText(file.path)}` : `raw-names/${packed.rawNames.length}`;
      const { stamp, problem } = await copyInto(
        packing.archive,
        `${packed.folder}/${name}`,
        path,
        packing.progress,
      );
      packing.onFile();
      if (problem) packing.warnings.push(`${path.toString()} ${problem}`);
      if (stamp === undefined) continue;
      if (!problem) packing.stamps.push({ path, stamp });
      if (plain) packed.parts.add('files');
      else packed.rawNames.push(file.path);
      copied.push(file);
    }
    const pathsOf = (list: readonly ChangedFile[]) => list.map(({ path }) => path);
    await this.addList('deleted', pathsOf(files.filter((file) => file.replacesHead && !file.onDisk)), '\0');
    await this.addList('replaced', pathsOf(copied.filter((file) => file.replacesHead)), '\0');
    const intents = new Set(copied.filter((file) => file.intendedMode && file.intendedMode === file.mode));
    await this.addList('intent-to-add', pathsOf([...intents]), '\0');
    packed.outdatedIntents = files.filter((file) => file.intendedMode && !intents.has(file));
  }
}

export async function packSite(
  site: Site,
  files: ChangedFile[],
  folder: string,
  packing: Packing,
): Promise<PackedSite> {
  const packer = new SitePacker(site, folder, packing);
  const filtered = site.git ? await packer.addHistory(site.git) : [];
  const listed = new Set(filtered.length > 0 ? site.files.map(({ path }) => path) : []);
  const extra = filtered
    .filter((path) => !listed.has(path) && existsSync(pathIn(site.path, path)))
    .map((path): ChangedFile => ({ path, state: 'modified', onDisk: true, replacesHead: true }));
  await packer.addFiles([...files, ...extra]);
  return packer.packed;
}
