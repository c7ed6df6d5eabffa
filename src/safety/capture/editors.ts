// Unsaved editors in a copy. Only their own window sees them, so every other writer carries them.
import { lstatSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Manifest } from '../../rescue/manifest';
import { attemptOr } from '../../system/fault';
import { stampOf } from '../../system/stamp';
import type { Entry } from '../store/record';
import type { CopyArchive } from './copy-archive';

/** An untitled editor has no file, so nothing but its window ends it. */
const fileStampOf = (name: string) => (isAbsolute(name) ? attemptOr('', () => stampOf(lstatSync(name))) : '');

const hasSameFile = ({ editor }: Entry) =>
  editor !== undefined && editor.fileStamp === fileStampOf(editor.name);

/** The editors of the last copy that belong to another window than `window`, and whose files have not changed since. */
export function carriedEditors(
  last: readonly Entry[],
  window: string | undefined,
  isSecret: (name: string) => boolean,
): Entry[] {
  return last.filter(
    (entry) => hasSameFile(entry) && entry.editor?.window !== window && !isSecret(entry.editor?.name ?? ''),
  );
}

/** Notes whose the packed editors are, and adds the `carried` ones that no editor of this window stands for. */
export function listEditors(
  archive: CopyArchive,
  packed: Manifest['unsaved'],
  window: string,
  carried: readonly Entry[],
): Manifest['unsaved'] {
  const listed = [...packed];
  const own = packed.flatMap(({ name, entry }) => {
    const index = archive.listed.findIndex((candidate) => candidate.name === entry);
    const editor = { name, window, fileStamp: fileStampOf(name) };
    return (archive.listed[index] = { ...(archive.listed[index] as Entry), editor });
  });
  for (const entry of carried) {
    if (own.some(({ editor, sha256 }) => editor?.name === entry.editor?.name && sha256 === entry.sha256))
      continue;
    const name = entry.name.replace(/\d+/, String(listed.length + 1));
    archive.list({ ...entry, name }, entry);
    listed.push({ name: entry.editor?.name ?? '', entry: name });
  }
  return listed;
}

/** The editors that were closed, or reverted, with their text in no file. */
export function discardedEditors(last: readonly Entry[], next: readonly Entry[]): Entry[] {
  const editors = last.filter((entry) => hasSameFile(entry) && entry.size > 0);
  if (editors.length === 0) return [];
  const kept = new Set(next.flatMap(({ editor, sha256 }) => [editor?.name, sha256]));
  return editors.filter(({ editor, sha256 }) => !kept.has(editor?.name) && !kept.has(sha256));
}
