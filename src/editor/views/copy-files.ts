// The files of safety copies as read-only files, so that images and notebooks open in their own editors too.
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { pathOnDisk, shownPath } from '../../safety/checkout/paths';
import { withComparison, type Comparison } from '../../safety/history/compare';
import { PATIENCE_MS } from '../../safety/history/listing';
import type { Version } from '../../safety/history/versions';
import { parseJson } from '../../system/json';
import { vscode } from '../vscode';
import type { Found, Source, Sources } from '../window/sources';

export const COPY_SCHEME = 'run-context-copy';
/** A larger file is fetched again when it is opened, in place of being kept in memory. */
const KEPT_BYTES = 5e6;

/** What an address stands for. It holds all that is needed to open the version again after a reload. */
export interface VersionName {
  root: string;
  /** The destination's label, which holds no credential. */
  from: string;
  copy: string;
  /** The file's path in the copy. Null for an untitled editor. */
  path: string | null;
  /** Set for the text of an unsaved editor. */
  editor?: string;
}

export interface ChangedVersion extends VersionName {
  label: string;
  then: vscode.Uri;
  /** Undefined where the file is not there now. */
  now?: vscode.Uri;
  wasThere: boolean;
}

export const versionNamedBy = (uri: vscode.Uri | undefined): VersionName | undefined =>
  uri?.scheme === COPY_SCHEME ? (parseJson(uri.query) as VersionName | undefined) : undefined;

const contentOf = (version: Version | null) =>
  version?.link ? Buffer.from(version.link) : version ? readFile(version.file) : Buffer.alloc(0);

export class CopyFiles implements vscode.FileSystemProvider, vscode.Disposable {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  /** The contents of the comparison that was opened last. */
  private kept = new Map<string, Buffer>();
  private readonly registration: vscode.Disposable;

  constructor(private readonly sources: Sources) {
    const options = { isReadonly: true, isCaseSensitive: true };
    this.registration = vscode.workspace.registerFileSystemProvider(COPY_SCHEME, this, options);
  }

  /** The files and unsaved editors in which a copy differs from the checkout now. */
  changesIn({ root, listing, copy }: Found, only?: readonly string[]): Promise<ChangedVersion[]> {
    const { identity, destination } = listing.copies;
    const describe = async ({ differences, editors }: Comparison) => {
      const kept = new Map<string, Buffer>();
      const add = (
        path: string | null,
        editor: string | undefined,
        isThere: boolean,
        wasThere: boolean,
        content?: Buffer,
      ) => {
        const name = { root, from: destination.label, copy: copy.name, path, editor };
        const file = vscode.Uri.file(
          path === null ? `/${basename(editor ?? '')}` : pathOnDisk(identity.top, path).toString(),
        );
        const then = vscode.Uri.from({ scheme: COPY_SCHEME, path: file.path, query: JSON.stringify(name) });
        if (content) kept.set(then.query, content);
        const label = (path === null ? String(editor) : shownPath(path)) + (editor ? ' (unsaved)' : '');
        return { ...name, label, then, now: isThere ? file : undefined, wasThere };
      };
      const changes: ChangedVersion[] = [];
      for (const { name, path, file } of editors)
        changes.push(add(path, name, path !== null, true, await readFile(file)));
      for (const { path, then, now } of differences)
        changes.push(
          add(
            path,
            undefined,
            now !== null,
            then !== null,
            (then?.size ?? 0) < KEPT_BYTES ? await contentOf(then) : undefined,
          ),
        );
      this.kept = kept;
      return changes;
    };
    return withComparison(listing, copy, only, describe);
  }

  async find({ root, from, copy }: VersionName): Promise<Found> {
    for (const source of await this.sources.of(root)) {
      const found = await this.findIn(source, from, copy);
      if (found) return found;
    }
    throw new Error(`${from} no longer has that copy`);
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const name = versionNamedBy(uri);
    const kept = this.kept.get(uri.query);
    // An address with no name is the empty side of a deleted file's comparison.
    if (!name || kept) return kept ?? Buffer.alloc(0);
    const { listing, copy } = await this.find(name);
    return withComparison(
      listing,
      copy,
      name.path === null ? undefined : [name.path],
      async ({ differences, editors }) => {
        const editor = editors.find((other) => other.name === name.editor);
        const difference = differences.find(({ path }) => path === name.path);
        return editor
          ? readFile(editor.file)
          : difference
            ? contentOf(difference.then)
            : readFile(uri.with({ scheme: 'file' }).fsPath);
      },
    );
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: this.kept.get(uri.query)?.length ?? 0 };
  }

  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = (): never[] => [];
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;

  dispose(): void {
    this.registration.dispose();
  }

  private async findIn(source: Source, label: string, name: string): Promise<Found | undefined> {
    const copies = await this.sources.open(source).catch(() => undefined);
    const listing =
      copies?.destination.label === label ? await this.sources.listingOf(source, PATIENCE_MS) : undefined;
    const copy = await listing?.find(name);
    return listing && copy && { ...source, listing, copy };
  }
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions('A safety copy is read-only');
}
