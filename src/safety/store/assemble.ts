// Puts the content of a copy's entries together again, in a folder of numbered files.
import { chmodSync, closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { DamagedRescue, FORMAT_VERSION, parseManifest } from '../../rescue/manifest';
import { freeSpace, noRoom, type Unpacked, type UnpackedFile } from '../../rescue/restore/unpack';
import { shortHash } from '../../system/file-hash';
import { parseJson } from '../../system/json';
import { sumOf } from '../../system/lists';
import { pathOnDisk, shownPath } from '../checkout/paths';
import { readRuns, type Description, type Run } from './read-content';
import { DESCRIPTION, GUIDE, isLargeFile, siteOf, type Entry } from './record';
import { whenDamaged, type SeriesReader, type StoredRecord } from './series-reader';

export interface AssembleRequest {
  /** An empty and private folder. */
  folder: string;
  /** Leaves out the files of the work tree that it refuses. */
  wants?: (path: string) => boolean;
  /** Leaves out what may not leave this machine. */
  isForExport?: boolean;
  /** Other records, whose version of a file stands in for one that is not whole. */
  standIns?: () => AsyncIterable<StoredRecord>;
  signal?: AbortSignal;
}

export interface Assembled extends Unpacked {
  /** The paths of the files that it lists, and does not have as they were. */
  lacking: string[];
  /** One sentence for each thing that it lacks. */
  damage: string[];
  /** By path, why each file stays on this machine. */
  staysHere: Map<string, Entry['staysHere']>;
  /** The paths of all the files that it lists, wanted or not. */
  listed: Set<string | undefined>;
}

/** Writes entries into numbered files, and knows those that came out whole. */
class EntryFiles {
  readonly files = new Map<string, UnpackedFile>();
  private count = 0;

  constructor(
    private readonly reader: SeriesReader,
    private readonly request: AssembleRequest,
  ) {}

  async add(entries: readonly Entry[]): Promise<void> {
    const { folder, signal } = this.request;
    const bytes = sumOf(entries, ({ size, isUnread }) => (isUnread ? 0 : size));
    if (bytes > (await freeSpace(folder))) throw noRoom(folder);
    const paths = new Map(entries.map((entry) => [entry, join(folder, String(this.count++))]));
    for (const path of paths.values()) writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
    const write = ({ entry, position, content }: Run) => {
      signal?.throwIfAborted();
      const file = openSync(paths.get(entry) as string, 'r+');
      try {
        if (writeSync(file, content, 0, content.length, position) < content.length) throw noRoom(folder);
      } finally {
        closeSync(file);
      }
    };
    for (const entry of await readRuns(this.reader, entries, write)) paths.delete(entry);
    for (const [{ name, mode, size, sha256 }, file] of paths) {
      const link = mode === 'link' ? readFileSync(file, 'utf8') : undefined;
      const bits = mode === 'link' ? 0o777 : mode | 0o400;
      chmodSync(file, bits);
      this.files.set(name, { file, link, mode: bits, size: link === undefined ? size : 0, sha256 });
    }
  }

  /** Only a file may come in another version. Lists and packs must be the very ones that the description is about. */
  async fillIn(entries: readonly Entry[]): Promise<void> {
    const missing = () => entries.filter(({ name }) => !this.files.has(name));
    for await (const record of missing().length > 0 ? (this.request.standIns?.() ?? []) : []) {
      const others = await this.reader.readEntries(record).catch(whenDamaged([]));
      const byKey = new Map(others.map((other) => [other.path ?? other.sha256, other]));
      const found = missing().flatMap(({ name, path, sha256 }) => {
        const other = byKey.get(path ?? sha256);
        return other ? [{ ...other, name }] : [];
      });
      await this.add(found);
      if (missing().length === 0) return;
    }
  }
}

/** With its description damaged, a copy still gives its files, as those of one repository with no history. */
function filesAlone(
  files: Map<string, UnpackedFile>,
  entries: readonly Entry[],
  folder: string,
): Description {
  const whole = new Map(files);
  files.clear();
  for (const { name, path } of entries)
    if (path !== undefined && whole.has(name))
      files.set(`repositories/1/files/${shownPath(path)}`, whole.get(name) as UnpackedFile);
  if (files.size === 0) throw new DamagedRescue('one of its pieces is missing');
  const site = { folder: 'repositories/1', kind: 'repository', path: folder, history: null } as const;
  const repositories = [{ ...site, parent: null, remote: null, head: null, headRef: null }];
  return { formatVersion: FORMAT_VERSION, repositories, unsaved: [], warnings: [] };
}

function describeLack(entry: Entry, standIn: UnpackedFile | undefined): string {
  const name = entry.path === undefined ? `The unsaved text of ${entry.editor?.name}` : shownPath(entry.path);
  if (standIn) return `${name} is damaged in this copy, so it comes from an older one`;
  if (entry.isUnread) return `${name} is not in this copy, as there was no room for it on this machine`;
  return isLargeFile(entry)
    ? `${name} is large, and its version in this copy is no longer kept`
    : `${name} is damaged in this copy`;
}

/** The copy as the rescue file that it stands for would unpack, with all of it that is whole. */
export async function assemble(
  reader: SeriesReader,
  record: StoredRecord,
  request: AssembleRequest,
): Promise<Assembled> {
  const { wants = () => true, isForExport } = request;
  const { folder: origin, madeAt = record.part.time } = record.summary;
  const all = (await reader.readEntries(record)).filter(({ staysHere }) => !(isForExport && staysHere));
  const entries = all.filter(({ name, path }) => name !== GUIDE && (path === undefined || wants(path)));
  const written = new EntryFiles(reader, request);
  await written.add(entries);
  await written.fillIn(entries);

  const { files } = written;
  const isWhole = ({ name, sha256, isUnread }: Entry) =>
    isUnread ? files.has(name) : files.get(name)?.sha256 === sha256;
  const broken = entries.filter((entry) => !isWhole(entry));
  const lostWork = broken.filter(({ path, editor }) => path !== undefined || editor);
  const withoutHistory = new Set(broken.filter(({ path }) => path === undefined).map(siteOf));
  const damage = lostWork.map((entry) => describeLack(entry, files.get(entry.name)));
  const described = files.get(DESCRIPTION);
  files.delete(DESCRIPTION);
  const description = described
    ? (parseJson(readFileSync(described.file, 'utf8')) as Description)
    : filesAlone(files, entries, origin);
  const repositories = description.repositories.map((site) => {
    if (described && !withoutHistory.has(site.folder)) return site;
    damage.push(`The commits, stashes and staged changes of ${site.path} are damaged in this copy`);
    return { ...site, history: null };
  });
  // What was left out of the copy that may be sent is no gap in the local one.
  const held = all.flatMap(({ path = '', staysHere }) =>
    staysHere ? [pathOnDisk(origin, path).toString()] : [],
  );
  const manifest = parseManifest(
    JSON.stringify({
      ...description,
      repositories,
      unsaved: description.unsaved.filter(({ entry }) => files.has(entry)),
      warnings: description.warnings.filter((text) => !held.some((path) => text.startsWith(`${path} `))),
      leftOut: description.leftOut?.filter((path) => !held.includes(path)),
      gaps: description.gaps && [
        ...description.gaps,
        ...lostWork.map(({ path = '' }) => pathOnDisk(origin, path).toString()),
      ],
      formatVersion: FORMAT_VERSION,
      createdAt: new Date(madeAt).toISOString(),
      entries: Array.from(files, ([path, { size, sha256 }]) => ({ path, size, sha256 })),
    }),
  );
  return {
    id: shortHash(reader.vault.placeOf(record.part.time), 16),
    manifest,
    files,
    damage,
    lacking: lostWork.flatMap(({ path }) => path ?? []),
    staysHere: new Map(all.flatMap(({ path = '', staysHere }) => (staysHere ? [[path, staysHere]] : []))),
    listed: new Set(all.map(({ path }) => path)),
  };
}
