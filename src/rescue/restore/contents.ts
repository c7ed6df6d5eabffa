// Sorts the files of an unpacked rescue by site, and refuses any that could write where it must not.
import { isObjectId } from '../../git/refs/loose';
import { foldersAbove, NO_BYTES, toBytes, toText, type Bytes } from '../../system/bytes';
import { attempt, Fault } from '../../system/fault';
import { readSmallFile, withFile } from '../../system/read-file';
import {
  DamagedRescue,
  decodeName,
  isBranchOrTag,
  isSafePath,
  MANIFEST_LIMIT,
  MERGE_FILES,
  PATH_LISTS,
} from '../manifest';
import type { Manifest, ManifestRepository } from '../manifest';
import { completeOldEntry } from './old-files';
import type { BundleHeader, NamedCommit, RescuedSite } from './rescued-site';
import type { Unpacked, UnpackedFile } from './unpack';

export type { NamedCommit, RescuedSite };

const PARTS: readonly string[] = [
  'commits.bundle',
  'objects.pack',
  'refs',
  'staged',
  ...PATH_LISTS,
  ...MERGE_FILES,
];
const STAGED_LINE = /^(0|100644|100755|120000|160000) [0-9a-f]{40,64} [0-3]\t/;
const BUNDLE_HEADER_LIMIT = 16 * 1024 * 1024;

export interface Contents extends Pick<Unpacked, 'id' | 'manifest'> {
  sites: RescuedSite[];
  unsaved: { name: string; content: UnpackedFile }[];
  /** What only the `RESTORE.md` of an older file knows. */
  gaps: string[];
}

export function readPart({ parts, entry }: RescuedSite, name: string): Bytes {
  const part = parts.get(name);
  const text = part ? attempt(() => readSmallFile(part.file, MANIFEST_LIMIT)) : null;
  if (text instanceof Fault) throw new DamagedRescue(`${entry.folder}/${name} is larger than 256 MiB`);
  return text ?? NO_BYTES;
}

export const readList = (site: RescuedSite, name: string, end = '\0'): Bytes[] =>
  readPart(site, name).split(end).filter(Boolean);

const namedCommit = (line: Bytes): NamedCommit => ({
  id: line.slice(0, line.indexOf(' ')),
  name: line.slice(line.indexOf(' ') + 1),
});

function readBundleHeader(bundle: UnpackedFile | undefined): BundleHeader {
  const start = bundle && withFile(bundle.file, (file) => file.read(0, BUNDLE_HEADER_LIMIT));
  const lines =
    (start?.toString('latin1', 0, Math.max(0, start.indexOf('\n\n'))) as Bytes | undefined)?.split('\n') ??
    [];
  return {
    prerequisites: lines.flatMap((line) => /^-([0-9a-f]{40,64})/.exec(line)?.[1] ?? []),
    tips: lines.map(namedCommit).filter(({ id }) => isObjectId(id)),
  };
}

function requireSafe(path: Bytes): Bytes {
  if (isSafePath(path)) return path;
  throw new DamagedRescue(`the path ${toText(path)} leads out of its folder or into .git`);
}

function addFile(site: RescuedSite, name: string, file: UnpackedFile): boolean {
  const [, kind, rest = ''] = /^(files|raw-names|lfs)\/(.*)$/s.exec(name) ?? [];
  const rawName = kind === 'raw-names' ? site.entry.rawNames?.[Number(rest)] : undefined;
  if (kind === 'files') site.files.set(requireSafe(toBytes(rest)), file);
  else if (rawName !== undefined) site.files.set(decodeName(rawName), file);
  else if (kind === 'lfs' && rest === file.sha256 && !file.link) site.lfsObjects.push(file);
  else if (PARTS.includes(name) && !file.link) site.parts.set(name, file);
  else return kind === 'raw-names' && !site.entry.rawNames;
  return true;
}

function checkSite(site: RescuedSite): void {
  const refuse = (name: string, what: string) =>
    new DamagedRescue(`${site.entry.folder}/${name} holds what is no ${what}`);
  for (const path of site.files.keys()) {
    const blocker = [...foldersAbove(path)].find((folder) => site.files.has(folder));
    if (blocker)
      throw new DamagedRescue(
        `${toText(path)} would be written through the symlink or file ${toText(blocker)}`,
      );
  }
  for (const name of PATH_LISTS) readList(site, name).forEach(requireSafe);
  for (const line of readList(site, 'staged')) {
    if (!STAGED_LINE.test(line)) throw refuse('staged', 'index entry');
    requireSafe(line.slice(line.indexOf('\t') + 1));
  }
  if (!readList(site, 'MERGE_HEAD', '\n').every(isObjectId)) throw refuse('MERGE_HEAD', 'commit');
  if (!site.refs.every(({ id, name }) => isObjectId(id) && isBranchOrTag(name)))
    throw refuse('refs', 'branch or tag');
}

export function readContents({ id, manifest, files }: Unpacked): Contents {
  const emptySite = (entry: ManifestRepository): RescuedSite => ({
    entry,
    parts: new Map(),
    files: new Map(),
    lfsObjects: [],
    refs: [],
    bundle: readBundleHeader(undefined),
  });
  const sites = new Map(manifest.repositories.map((entry) => [entry.folder, emptySite(entry)]));
  const isUnsaved = new Set(manifest.unsaved.map(({ entry }) => entry));
  for (const [name, file] of files) {
    const [, folder = '', inner = ''] = /^(repositories\/\d+)\/(.*)$/s.exec(name) ?? [];
    const site = sites.get(folder);
    const isKnown = site ? addFile(site, inner, file) : name === 'RESTORE.md' || isUnsaved.has(name);
    if (!isKnown) throw new DamagedRescue(`${name} is no part of a rescue`);
  }
  const gaps: string[] = [];
  for (const site of sites.values()) {
    site.refs = readList(site, 'refs', '\n').map(namedCommit);
    site.bundle = readBundleHeader(site.parts.get('commits.bundle'));
    checkSite(site);
    if (site.entry.history === undefined) gaps.push(...completeOldEntry(site, manifest));
  }
  const contentOf = ({ name, entry }: Manifest['unsaved'][number]) => {
    const content = files.get(entry);
    if (!content) throw new DamagedRescue(`${entry} is missing`);
    return { name, content };
  };
  const repositories = [...sites.values()].map(({ entry }) => entry);
  return {
    id,
    manifest: { ...manifest, repositories },
    sites: [...sites.values()],
    unsaved: manifest.unsaved.map(contentOf),
    gaps,
  };
}
