// The log of a background copier.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../../system/fault';
import { visible } from '../../system/text';
import type { Env } from '../../system/variables';
import type { KnownFolder } from '../checkout/known-folders';
import { logFolderOf } from '../checkout/remember';

const LOG_LIMIT = 256 * 1024;

export const logOf = (folder: Pick<KnownFolder, 'id'>, env: Env): string =>
  join(logFolderOf(folder, env), 'background.log');

/** The log and the one before it are kept, so that the two never take more than twice the limit. */
export function appendToLog(log: string, line: string): void {
  attempt(() => {
    mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
    if ((statSync(log, { throwIfNoEntry: false })?.size ?? 0) > LOG_LIMIT) renameSync(log, `${log}.1`);
    appendFileSync(log, `${visible(line)}\n`, { mode: 0o600 });
  });
}
