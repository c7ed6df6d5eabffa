// Rescue format 1. Fields are added and never changed, so those that older files lack are optional.
import * as v from 'valibot';
import { isObjectId, isRefName } from '../git/refs/loose';
import { withoutCredential } from '../identity/clone-url';
import { toBytes, type Bytes } from '../system/bytes';
import { isInside } from '../system/paths';
import { isRecord, parseJson } from '../system/json';

export const FORMAT_VERSION = 1;
export const MANIFEST_LIMIT = 256 * 1024 * 1024;
export const MERGE_FILES = ['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE'] as const;
/** The parts of a repository's folder that list paths, each ended by NUL. */
export const PATH_LISTS = ['deleted', 'replaced', 'intent-to-add', 'only-in-index'] as const;
/** Filters that encrypt. A clone that lacks one would commit a file's plain text. */
export const ENCRYPTING_FILTERS = ['crypt', 'sops'];

/** The file is no rescue that can be trusted. Nothing has been changed. */
export class DamagedRescue extends Error {
  readonly code = 'DAMAGED_RESCUE';
}

/** Names need not be UTF-8, so the manifest holds their bytes percent-encoded. */
export function encodeName(name: Bytes): string {
  return name.replace(/[^ -$&-~]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function decodeName(name: string): Bytes {
  return toBytes(name).replace(/%([0-9a-f]{2})/g, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  ) as Bytes;
}

/** Every spelling that some file system takes for `.git`. HFS+ passes over the invisible characters. */
const DOT_GIT = /^(\.git|git~1)[. ]*(:.*)?$/is;
const HFS_INVISIBLE = /\xe2\x80[\x8c-\x8f\xaa-\xae]|\xe2\x81[\xaa-\xaf]|\xef\xbb\xbf/g;

/** Whether a path stays inside the folder that it is relative to, and out of every `.git`. */
export function isSafePath(path: Bytes, platform: string = process.platform): boolean {
  if (path.includes('\0') || (platform === 'win32' && /[\\:]/.test(path))) return false;
  return path
    .split('/')
    .every((name) => !/^\.{0,2}$/.test(name) && !DOT_GIT.test(name.replace(HFS_INVISIBLE, '')));
}

/** The way from a folder of the rescued machine to a path in it, whichever system that was. Null unless it is safe. */
export function routeWithin(folder: string, path: string): Bytes | null {
  const rest = path.slice(folder.length + 1);
  const route = toBytes(path.startsWith('/') ? rest : rest.replaceAll('\\', '/'));
  return isInside(folder, path, 'win32') && isSafePath(route) ? route : null;
}

export function isRemoteName(name: string): boolean {
  return /^\w[\w./-]*$/.test(name) && isRefName(toBytes(name));
}

export function isBranchOrTag(name: Bytes): boolean {
  return /^refs\/(heads|tags)\//.test(name) && isRefName(name);
}

const checked = (test: (text: string) => boolean, what: string) =>
  v.pipe(v.string(), v.check(test, `is no ${what}`));
const objectId = checked(isObjectId, 'object id');
const safePath = checked((name) => isSafePath(decodeName(name)), 'path inside the folder');
const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

const HistorySchema = v.object({
  /** Hex digits in an object id. */
  idLength: v.picklist([40, 64]),
  /** The branch that was checked out; null when HEAD was detached. */
  branch: v.nullable(checked((name) => isBranchOrTag(decodeName(name)), 'branch')),
  remotes: v.array(
    v.object({
      name: checked(isRemoteName, "remote's name"),
      url: checked((url) => withoutCredential(url) === url, 'URL to clone'),
    }),
  ),
  /** The remote that a restore starts from a clone of. Null when the rescue holds all the history. */
  cloneFrom: v.nullable(checked(isRemoteName, "remote's name")),
  /** The pushed commits that the rescue builds on. */
  needed: v.array(objectId),
  /** A repository that has any of these commits has the same history. */
  landmarks: v.array(objectId),
  /** Commits in the bundle whose parents the shallow clone never had. */
  shallow: v.array(objectId),
  /** Newest first. */
  stashes: v.array(v.object({ id: objectId, message: checked((text) => !text.includes('\0'), 'message') })),
  /** Commits on no branch. */
  unreferenced: v.array(objectId),
  /** Intents to add whose file has since gone or changed its mode. */
  outdatedIntents: v.array(v.object({ path: safePath, mode: v.picklist(['100644', '100755', '120000']) })),
});

const RepositorySchema = v.object({
  folder: checked((name) => /^repositories\/\d+$/.test(name), 'folder of a rescue'),
  kind: v.picklist(['repository', 'submodule', 'worktree', 'nested', 'folder']),
  /** Where it was, on the machine that made the rescue. */
  path: v.string(),
  /** The `folder` of the entry that it belongs to. */
  parent: v.nullable(v.string()),
  /** The normal form of the remote that a restore starts from a clone of. */
  remote: v.nullable(v.string()),
  head: v.nullable(objectId),
  headRef: v.nullable(checked((name) => name.startsWith('refs/') && isRefName(toBytes(name)), 'ref')),
  /** Its path in its parent. Null when it has no parent, or lay outside it. */
  inside: v.optional(v.nullable(safePath)),
  /** Its name in the parent's `.gitmodules`. */
  submodule: v.optional(v.nullable(checked((name) => !/[\0\n]/.test(name), "submodule's name"))),
  /** Tar names are UTF-8, so the file of the name at index `k` here is stored as `raw-names/<k>`. */
  rawNames: v.optional(v.array(safePath)),
  /** Folders that only their owner could enter. */
  privateFolders: v.optional(v.array(safePath)),
  /** Null for a plain folder, and when git could not give the history out. */
  history: v.optional(v.nullable(HistorySchema)),
});

const ManifestSchema = v.object({
  formatVersion: v.literal(FORMAT_VERSION),
  createdAt: checked((time) => !Number.isNaN(Date.parse(time)), 'time'),
  workspace: v.optional(v.object({ id: v.nullable(v.string()), name: v.string() })),
  counts: v.optional(v.object({ files: count, unsaved: count, commits: count, stashes: count })),
  repositories: v.array(RepositorySchema),
  unsaved: v.array(
    v.object({ name: v.string(), entry: checked((name) => /^unsaved\/\d[^/]*$/.test(name), 'entry') }),
  ),
  warnings: v.array(v.string()),
  /** The first few of the files and folders that were ignored or excluded. */
  leftOut: v.optional(v.array(v.string())),
  /** The path of each file or folder that it lacks, for whatever reason. One that lacks too many names their site. */
  gaps: v.optional(v.array(v.string())),
  /** Every entry of the archive but the manifest. A symlink's hash is of its target. */
  entries: v.array(v.object({ path: v.string(), size: count, sha256: v.string() })),
});

export type Manifest = v.InferOutput<typeof ManifestSchema>;
export type ManifestRepository = Manifest['repositories'][number];
export type ManifestHistory = v.InferOutput<typeof HistorySchema>;
export type ArchiveEntry = Manifest['entries'][number];

export function parseManifest(text: string): Manifest {
  const value = parseJson(text);
  if (!isRecord(value)) throw new DamagedRescue('its manifest is no JSON object');
  if (typeof value.formatVersion === 'number' && value.formatVersion > FORMAT_VERSION)
    throw new DamagedRescue(`it has format ${value.formatVersion}, which needs a newer Run Context`);
  const result = v.safeParse(ManifestSchema, value, { abortEarly: true });
  if (!result.success) {
    const [issue] = result.issues;
    const fault = issue.type === 'check' ? issue.message : 'is missing or of the wrong kind';
    throw new DamagedRescue(`in its manifest, ${String(v.getDotPath(issue))} ${fault}`);
  }
  const earlier = new Set<string | null>([null]);
  for (const { folder, parent } of result.output.repositories) {
    if (earlier.has(folder) || !earlier.has(parent))
      throw new DamagedRescue(`in its manifest, ${folder} is out of order`);
    earlier.add(folder);
  }
  return result.output;
}

/** The manifest's text in pieces, with one line for each entry, so that a long one is never a single string. */
export function* manifestText({ entries, ...rest }: Manifest): Generator<string> {
  yield `${JSON.stringify(rest, null, 2).slice(0, -2)},\n  "entries": [`;
  for (let at = 0; at < entries.length; at += 1000) {
    const lines = entries.slice(at, at + 1000).map((entry) => `\n    ${JSON.stringify(entry)}`);
    yield (at > 0 ? ',' : '') + lines.join(',');
  }
  yield '\n  ]\n}\n';
}
