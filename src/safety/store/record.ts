// A copy's record: one line of JSON that sums it up, and one line for each entry that differs from its base.
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { DamagedRescue } from '../../rescue/manifest';
import { escapeOctal, toBytes, toText, type Bytes } from '../../system/bytes';
import { isRecord, parseJson } from '../../system/json';

/** A larger file has pieces of its own, and never holds up small edits. */
export const LARGE_FILE = 1e6;
/** The entries that describe a copy, and are no work themselves. */
export const DESCRIPTION = 'description.json';
export const GUIDE = 'RESTORE.md';

/** A summary names no more gaps than this. */
export const MAX_GAPS = 5;

/** A run of an entry's bytes, and where it is stored. */
export interface Extent {
  piece: string;
  offset: number;
  length: number;
  hash: string;
}

const DetailsSchema = v.object({
  /** For a file of the work tree, its path from the checkout's top, as the manifest encodes names. */
  path: v.optional(v.string()),
  /** When this version was copied. */
  copiedAt: v.optional(v.number()),
  /** When a file that no commit has was made. */
  bornAt: v.optional(v.number()),
  /** The blob that the index has for this file, where that is not HEAD's. */
  stagedBlob: v.optional(v.string()),
  /** The version on disk is not that blob. */
  differsFromStaged: v.optional(v.literal(true)),
  /** Git ignores the file, and it is here since a writer was asked to include it. */
  isIncluded: v.optional(v.literal(true)),
  /** Why the file may not leave this machine. `unasked` is one that is excluded, or outside the opened folder. */
  staysHere: v.optional(v.picklist(['secret', 'ignored', 'database', 'unasked'])),
  /** The local history had no room for the content, so the mirror reads it from the work tree. */
  isUnread: v.optional(v.literal(true)),
  /** For an unsaved editor: its name, its window, and the stamp that its file had. */
  editor: v.optional(v.object({ name: v.string(), window: v.string(), fileStamp: v.string() })),
});

const DETAILS = v.keyof(DetailsSchema).options;

/** One entry of the rescue file that the copy stands for. */
export interface Entry extends v.InferOutput<typeof DetailsSchema> {
  name: string;
  /** The permission bits, or `link` for a symlink, whose content is its target. */
  mode: number | 'link';
  size: number;
  sha256: string;
  extents: Extent[];
  /** What the source was like when it was read. Only the ledger has it. */
  stamp?: string;
  /** Since when this version has stood in for a file that keeps changing. Only the ledger has it. */
  staleSince?: number;
  /** When a database was last read. Only the ledger has it. */
  readAt?: number;
}

const texts = v.array(v.string());
const SummarySchema = v.object({
  /** The piece with the entries that the record's lines change. Null when the record lists them all. */
  base: v.nullable(v.string()),
  /** The series' folder and the copy's time, so that a record which was given another name is refused. */
  of: v.optional(v.string()),
  /** What the clock said. The time in a name can be later, since names keep the order of copies. */
  madeAt: v.optional(v.number()),
  /** Equal for two copies that hold the same work, but for what stays on this machine. */
  fingerprint: v.string(),
  owner: v.nullable(v.string()),
  project: v.string(),
  place: v.string(),
  folder: v.string(),
  branch: v.nullable(v.string()),
  head: v.nullable(v.string()),
  counts: v.object({ files: v.number(), unsaved: v.number(), commits: v.number(), stashes: v.number() }),
  /** How many tracked files were deleted. */
  deleted: v.number(),
  /** The first few paths that differ from the copy before, and how many there are. */
  changed: texts,
  changedCount: v.number(),
  /** The first few sentences on work that it should hold, and does not. */
  gaps: texts,
  lacksCommits: v.boolean(),
  /** Set after a wipe or a teardown: the time of the copy that a restore takes in its place, or 0 for none. */
  wayBack: v.optional(v.number()),
  /** The copies that this checkout was restored from, and those that they were, the latest first. */
  restoredFrom: texts,
  /** The same for all worktrees of one repository. */
  repository: v.string(),
  /** The same for all writers on one running machine. */
  machine: v.string(),
  isLinkedWorktree: v.optional(v.boolean()),
  /** What its writer was asked to take. Only the local history has it. */
  choices: v.optional(v.object({ root: v.string(), include: texts, exclude: texts })),
});

export type Summary = v.InferOutput<typeof SummarySchema>;

export type CopyChoices = NonNullable<Summary['choices']>;

/** A branch, a tag, a stash or a detached HEAD. `site` is the repository's path from the checkout's top. */
export const TipSchema = v.object({ site: v.string(), id: v.string(), ref: v.string(), subject: v.string() });

/** What a repository has checked out. */
export const HeadSchema = v.object({
  site: v.string(),
  commit: v.nullable(v.string()),
  ref: v.nullable(v.string()),
});

export type SiteHead = v.InferOutput<typeof HeadSchema>;

/** A hash or null for each path. The library's own record would drop a file that is called `constructor` or `prototype`. */
export const HashesSchema = v.custom<Record<string, string | null>>(
  (given) =>
    isRecord(given) && Object.values(given).every((hash) => hash === null || typeof hash === 'string'),
);

const LossSchema = v.object({
  /** When it was noticed. */
  at: v.number(),
  cause: v.picklist(['loss', 'wipe', 'restore', 'withheld']),
  isMinor: v.boolean(),
  /** By path, the hash of what the file held just afterwards, or null if it held no work. */
  files: HashesSchema,
  /** Tracked files with no work in them that were deleted in the same step. */
  alsoDeleted: texts,
  /** Tracked files whose deletion was work, and was taken back in the same step. */
  undeleted: texts,
  editors: texts,
  /** The dropped branches and stashes. */
  tips: v.array(TipSchema),
  /** The commit of the outermost HEAD just afterwards. */
  head: v.nullable(v.string()),
  /** The HEADs that moved along with the loss, as they were just afterwards. */
  heads: v.optional(v.array(HeadSchema)),
  /** The paths of the repositories whose `.git` went. */
  repositories: v.optional(texts),
  /** The linked worktrees that went, each with the name of its last copy. */
  worktrees: v.optional(v.array(v.object({ folder: v.string(), copy: v.string() }))),
  /** How many commits and stashes only the dropped tips reached. */
  dropped: v.optional(v.number()),
  /** How many lines of the files are in no file any more. */
  lines: v.optional(v.number()),
});

/** The content of a pin: what the copy after the pinned one no longer held. */
export type Loss = v.InferOutput<typeof LossSchema>;

export const holdsWork = ({ counts, deleted }: Pick<Summary, 'counts' | 'deleted'>): boolean =>
  deleted > 0 || Object.values(counts).some((count) => count > 0);

export const isLargeFile = ({ path, size }: Pick<Entry, 'path' | 'size'>): boolean =>
  path !== undefined && size > LARGE_FILE;

/** The folder in the archive of the site that an entry belongs to. */
export const siteOf = ({ name }: Pick<Entry, 'name'>): string | undefined =>
  /^repositories\/\d+/.exec(name)?.[0];

/** Whether two entries of the same content would be listed alike, but for where that is stored. */
export const hasSameDetails = (a: Entry, b: Entry): boolean =>
  a.name === b.name &&
  a.mode === b.mode &&
  DETAILS.every((key) => a[key] === b[key] || (key === 'editor' && isDeepStrictEqual(a[key], b[key])));

export function parseAs<Schema extends v.GenericSchema>(schema: Schema, text: string): v.InferOutput<Schema> {
  const { success, output } = v.safeParse(schema, parseJson(text));
  if (!success) throw new DamagedRescue('its record is damaged, or needs a newer Run Context');
  return output;
}

const escapeName = (name: string) => escapeOctal(toBytes(name));
const unescapeName = (name: string) =>
  toText(
    name.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))) as Bytes,
  );

/** Fields are divided by tabs and the name is escaped for `printf`, so that a shell script can rebuild a copy. */
export function entryLine(entry: Entry): string {
  const { name, mode, size, sha256, extents } = entry;
  const runs = extents.map(({ piece, offset, length, hash }) => [piece, offset, length, hash].join(':'));
  const details = JSON.stringify(Object.fromEntries(DETAILS.map((key) => [key, entry[key]])));
  return [escapeName(name), mode.toString(8), size, sha256, runs.join(',') || '-', details].join('\t');
}

/** A name alone says that the base's entry is gone. */
export const goneLine = escapeName;

function parseEntry(line: string): [name: string, entry: Entry | null] {
  const [escaped = '', mode, size, sha256 = '', runs = '-', details = ''] = line.split('\t');
  const name = unescapeName(escaped);
  if (mode === undefined) return [name, null];
  const extents = (runs === '-' ? [] : runs.split(',')).map((run) => {
    const [piece = '', offset, length, hash = ''] = run.split(':');
    return { piece, offset: Number(offset), length: Number(length), hash };
  });
  const fields = {
    name,
    mode: mode === 'link' ? mode : parseInt(mode, 8) & 0o777,
    size: Number(size),
  } as const;
  return [name, { ...parseAs(DetailsSchema, details), ...fields, sha256, extents }];
}

/** By name. Null stands for an entry that is gone. */
export function parseEntries(text: string): Map<string, Entry | null> {
  return new Map(text.split('\n').filter(Boolean).map(parseEntry));
}

/** The base comes last, where a shell script finds it. */
export function recordText({ base, ...summary }: Summary, lines: readonly string[]): string {
  return `${[JSON.stringify({ ...summary, base }), ...lines].join('\n')}\n`;
}

export function parseRecord(content: Buffer): { summary: Summary; lines: Buffer } {
  const end = content.indexOf('\n');
  return { summary: parseAs(SummarySchema, content.toString('utf8', 0, end)), lines: content.subarray(end) };
}

export function parseLoss(content: Buffer): Loss {
  return parseAs(LossSchema, content.toString());
}

/** How many commits and how many stashes a loss took. An earlier release noted only the tips. */
export function droppedIn({ tips, dropped = tips.length }: Loss): { commits: number; stashes: number } {
  const stashes = tips.filter(({ ref }) => ref === 'stash').length;
  return { commits: dropped - stashes, stashes };
}

/** What a loss has where nothing of that kind was lost. */
export const NOTHING_LOST = { files: {}, alsoDeleted: [], undeleted: [], editors: [], tips: [] };
