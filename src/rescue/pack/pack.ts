import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import type { ChangedFile, Site } from '../../at-risk/model';
import { RepositoryGit } from '../../git/repository-git';
import { pathIn, toBytes } from '../../system/bytes';
import { Fault, toFault } from '../../system/fault';
import { sentencesOf, warningAbout, type Warning } from '../../system/warning';
import { FORMAT_VERSION, type Manifest } from '../manifest';
import { costOf } from './cost';
import { statsOf } from './copy-file';
import { countFiles, describeSite, listsOf, losesStagedVersion, type PackedSite } from './describe';
import { copyFiles, filesTooBig, tooBig, type FileSet } from './files';
import { encryptedAmong, filteredFiles, lfsObjectPath } from './filtered';
import { packHistory, type PackedHistory } from './history';
import type { GitSite } from './history-plan';
import type { PackTarget } from './objects';
import { pathOf, type Selection } from './selection';

export interface UnsavedEditor {
  /** The file's path, or the title of an untitled editor. */
  name: string;
  /** Null when the editor does not give its content out. */
  text: string | null;
}

export interface PackRequest {
  selection: Selection;
  unsaved: readonly UnsavedEditor[];
  options: ScanOptions;
  onFile: (total: number) => void;
}

export interface Packed {
  manifest: Manifest & Required<Pick<Manifest, 'counts'>>;
  warnings: Warning[];
  sites: PackedSite[];
}

/** What the guide and the manifest take for each site, which the size limit leaves room for. */
const RESERVED_FOR_A_SITE = 6000;
const MAX_LEFT_OUT = 10;

const MAX_GAPS = 1000;

/** What is not in a rescue says nothing of the work, so a restore never takes its absence for a deletion. */
export function gapsOf(
  { sites, ignoredLeftOut, otherLeftOut }: Selection,
  warnings: readonly Warning[],
): string[] {
  const isAboutFiles = ({ kind, path }: Warning) =>
    kind !== 'note' || !sites.some((site) => site.path === path);
  const paths = new Set([
    ...warnings.filter(isAboutFiles).map(({ path }) => path),
    ...ignoredLeftOut,
    ...otherLeftOut,
  ]);
  return paths.size > MAX_GAPS ? sites.map(({ path }) => path) : [...paths];
}

const isCheckout = (site: Site): site is GitSite => site.git !== undefined;

async function packUnsaved(editors: readonly UnsavedEditor[], { archive, limit }: PackTarget) {
  const [unsaved, warnings]: [Manifest['unsaved'], Warning[]] = [[], []];
  for (const { name, text } of editors) {
    const entry = `unsaved/${unsaved.length + 1}-${basename(name)
      .replace(/[^\p{L}\p{N}._-]/gu, '_')
      .slice(-60)}`;
    if (text === null) {
      const sentence = `The unsaved changes to ${name} are not in the rescue: its editor does not give them out`;
      warnings.push({ kind: 'missing', path: name, sentence });
    } else if (archive.cost + costOf(entry, toBytes(text).length) > limit) {
      warnings.push(tooBig(name));
    } else {
      await archive.addText(entry, text);
      unsaved.push({ name, entry });
    }
  }
  return { unsaved, warnings };
}

async function packLfsObjects(
  owner: GitSite,
  folder: string,
  oids: readonly string[],
  target: PackTarget,
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const oid of oids) {
    const source = { path: lfsObjectPath(owner.git.repository, oid), isRemote: true };
    const size = await statsOf(source).then(
      (stats) => stats.size,
      () => 0,
    );
    const fits = target.archive.cost + costOf(oid, size) <= target.limit;
    const { problem } = await target.archive.addFile(`${folder}/lfs/${oid}`, source, target.progress, fits);
    if (problem) warnings.push(warningAbout(source.path, problem.kind, problem.predicate));
  }
  return warnings;
}

function historyWarnings(site: GitSite, history: PackedHistory | Fault): Warning[] {
  const { path, git, files } = site;
  if (history instanceof Fault) {
    const sentence = `The commits, stashes and staged changes of ${path} are not in the rescue: ${history.message}`;
    return [{ kind: history.kind === 'oversized' ? 'too-big' : 'missing', path, sentence }];
  }
  const warnings = files
    .filter((file) => losesStagedVersion(file, history))
    .map((file) =>
      warningAbout(
        pathOf(site, file.path),
        'too-big',
        'has a staged version that does not fit the size limit',
      ),
    );
  if (!git.operation || git.operation.kind === 'merge') return warnings;
  const sentence = `The ${git.operation.kind} in ${path} will not resume after a restore. The rescue has its commits and files so far, but not the steps or patches still to come.`;
  return [...warnings, { kind: 'note', path, sentence }];
}

/** The files to copy: those that changed, and those that status calls clean but git holds only in filtered form. */
async function filesToCopy(
  site: Site,
  history: PackedHistory | undefined,
  { selection, options }: PackRequest,
): Promise<ChangedFile[]> {
  const changed = site.files.filter(({ onDisk }) => onDisk);
  if (!history || !site.git?.head || !site.git.repository.workTree) return changed;
  const git = new RepositoryGit(site.git.repository, options.git);
  const filtered = await filteredFiles(git, site.git.head, history.plan).catch(toFault);
  if (filtered instanceof Fault || filtered.length === 0) return changed;
  const [listed, encrypted] = [
    new Set(site.files.map(({ path }) => path)),
    await encryptedAmong(git, filtered),
  ];
  const unlisted = filtered.filter(
    (path) =>
      !listed.has(path) &&
      !selection.refuses(pathOf(site, path), encrypted.has(path)) &&
      existsSync(pathIn(site.path, path)),
  );
  return changed.concat(
    unlisted.map((path) => ({ path, state: 'modified', onDisk: true, replacesHead: true })),
  );
}

/** Writes the selected work into the archive, history first, and gives the manifest that describes it. */
export async function pack(request: PackRequest, { limit, ...rest }: PackTarget): Promise<Packed> {
  const { selection, options } = request;
  const { sites } = selection;
  const target = { ...rest, limit: limit - RESERVED_FOR_A_SITE * sites.length };
  const { archive } = target;
  const folders = new Map(sites.map(({ path }, index) => [path, `repositories/${index + 1}`]));
  const folderOf = ({ path }: Site) => folders.get(path) as string;
  const editors = await packUnsaved(request.unsaved, target);
  let warnings = [...selection.warnings, ...editors.warnings];

  const histories = new Map<Site, PackedHistory>();
  const checkouts = sites.filter(isCheckout);
  for (const owner of checkouts.filter(({ git }) => git.ownsRefs)) {
    const { commonDir } = owner.git.repository;
    const family = [
      owner,
      ...checkouts.filter((site) => site !== owner && site.git.repository.commonDir === commonDir),
    ] as const;
    const history = await packHistory(
      { family, folder: folderOf(owner), roots: selection.scan.roots, git: options.git },
      target,
    );
    warnings = warnings.concat(family.flatMap((site) => historyWarnings(site, history)));
    if (history instanceof Fault) continue;
    for (const site of family) histories.set(site, history);
    warnings = warnings.concat(await packLfsObjects(owner, folderOf(owner), history.lfsObjects, target));
  }

  const sets: FileSet[] = [];
  for (const site of sites) {
    const files = await filesToCopy(site, histories.get(site), request);
    sets.push({ site, folder: folderOf(site), isRemote: options.place.givesNoEvents(site.path), files });
  }
  const total = sets.reduce((sum, { files }) => sum + files.length, 0);
  const leftOut = await filesTooBig(sets, target.limit - archive.cost, target.knownStats);
  const packed: PackedSite[] = [];
  for (const set of sets) {
    const { site, folder } = set;
    const copied = await copyFiles(set, leftOut, target, () => request.onFile(total));
    const entry = {
      site,
      folder,
      parent: site.parent && folderOf(site.parent),
      copied,
      history: histories.get(site),
    };
    for (const [name, content] of listsOf(entry))
      await archive.addText(`${folder}/${name}`, content, 'latin1');
    warnings = warnings.concat(copied.warnings);
    packed.push(entry);
  }

  const bundled = [...histories.keys()];
  const manifest = {
    formatVersion: FORMAT_VERSION,
    createdAt: new Date().toISOString(),
    counts: {
      files: packed.reduce((sum, site) => sum + countFiles(site), 0),
      unsaved: editors.unsaved.length,
      commits: bundled.reduce((sum, { commits }) => sum + commits.length, 0),
      stashes: bundled.reduce((sum, { stashes }) => sum + stashes.length, 0),
    },
    repositories: packed.map(describeSite),
    unsaved: editors.unsaved,
    warnings: sentencesOf(warnings),
    leftOut: [...selection.ignoredLeftOut, ...selection.otherLeftOut].slice(0, MAX_LEFT_OUT),
    gaps: gapsOf(selection, warnings),
    entries: archive.entries,
  } as const;
  return { manifest, warnings, sites: packed };
}
