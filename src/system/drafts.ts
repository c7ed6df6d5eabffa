// A draft is a file or folder that is being written. Its name says whose it is, so that one a crash left can be removed.
import { randomUUID } from 'node:crypto';
import { lstat, readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Fault, toFault } from './fault';
import { lifeOf, processTable } from './process-life';

const DRAFT = /^\.run-context-(?:([0-9a-f]{8})-(\d+)-)?[0-9a-f-]{36}\.partial$/;
/** A draft of another machine can't be told from one in use, until it has not been touched for this long. */
const ABANDONED_AFTER_MS = 24 * 60 * 60_000;

export function draftPath(folder: string): string {
  return join(folder, `.run-context-${processTable()}-${process.pid}-${randomUUID()}.partial`);
}

/** The id of the process that made a draft. Undefined where that was in another container, or on another machine. */
export function writerOfDraft(path: string): number | undefined {
  const [, table, pid] = DRAFT.exec(basename(path)) ?? [];
  return table === processTable() ? Number(pid) : undefined;
}

async function isAbandoned(folder: string, name: string): Promise<boolean> {
  const pid = writerOfDraft(name);
  if (pid !== undefined) return lifeOf(pid) === null;
  return Date.now() - (await lstat(join(folder, name))).mtimeMs > ABANDONED_AFTER_MS;
}

/** Drafts can hold secrets, so those of dead processes go. One that can't be removed is left. */
export async function removeAbandonedDrafts(folder: string): Promise<void> {
  const sweep = async (name: string) =>
    (await isAbandoned(folder, name)) && rm(join(folder, name), { recursive: true, force: true });
  const names = await readdir(folder).catch(toFault);
  for (const name of names instanceof Fault ? [] : names)
    if (DRAFT.test(name)) await sweep(name).catch(toFault);
}
