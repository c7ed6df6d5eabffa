// What a restore notes before it changes a folder, so that the next one can finish it after a kill.
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { isObjectId } from '../../git/refs/loose';
import { repositoryAt } from '../../git/repository';
import { toText } from '../../system/bytes';
import { attemptOr } from '../../system/fault';
import { parseJson } from '../../system/json';
import { readSmallFile } from '../../system/read-file';

const JournalSchema = v.object({
  /** The id of the rescue that is being restored. */
  rescue: v.string(),
  source: v.optional(v.string()),
  /** This folder has all of its work, and the restore had gone on to the sites inside it. */
  isDone: v.optional(v.boolean()),
  /** The commits that the files were on their way from and to, in every attempt so far. Null stands for no files. */
  commits: v.array(v.nullable(v.pipe(v.string(), v.check(isObjectId)))),
});

export type Journal = v.InferOutput<typeof JournalSchema>;

/** In a plain folder the journal lies among the files, where its name keeps it out of every scan. */
function journalPath(folder: string, name = 'restore'): string {
  const home = attemptOr(null, () => repositoryAt(folder))?.gitDir ?? folder;
  return join(home, `.run-context-${name}.partial`);
}

/** A journal that is damaged still shows that a restore began. */
export function readJournal(folder: string): Journal | null {
  const text = readSmallFile(journalPath(folder));
  if (text === null) return null;
  const { success, output } = v.safeParse(JournalSchema, parseJson(toText(text)));
  return success ? output : { rescue: '', commits: [] };
}

export function writeJournal(folder: string, journal: Journal): void {
  const draft = journalPath(folder, 'journal');
  writeFileSync(draft, JSON.stringify(journal), { flush: true });
  renameSync(draft, journalPath(folder));
}

export function removeJournal(folder: string): void {
  rmSync(journalPath(folder), { force: true });
}

/** The restore that began in `folder` and has not finished, if there is one. */
export function unfinishedRestore(folder: string): { source?: string } | null {
  const journal = attemptOr(null, () => readJournal(folder));
  return journal && { source: journal.source };
}
