// `restore --output`: a safety copy as a rescue file.
import { createReadStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { exactTime } from '../present/history';
import { writeAsRescue } from '../safety/history/export-copy';
import { madeAt, type Copy, type OpenedCopy } from '../safety/history/listing';
import { draftPath } from '../system/drafts';
import { errorCode } from '../system/fault';
import { publishExclusively } from '../system/publish-file';
import type { Values } from './arguments';
import { print, printJson, warn, type Console } from './console';

export async function exportCopy(
  opened: OpenedCopy,
  copy: Copy,
  { output = '', force, json }: Values,
  io: Console,
): Promise<number> {
  const isPiped = output === '-';
  const draft = isPiped ? join(opened.scratch, 'rescue.tar.gz') : draftPath(dirname(resolve(output)));
  try {
    const file = await open(draft, 'wx', 0o600);
    await writeAsRescue(opened, file).finally(() => file.close());
    if (isPiped) await pipeline(createReadStream(draft), io.stdout, { end: false, signal: io.signal });
    else if (force) await rename(draft, output);
    else publishExclusively(draft, output);
  } catch (error) {
    const causes: Record<string, string> = {
      EEXIST: `${output} already exists. Use --force to replace it`,
      ENOENT: `The folder ${dirname(output)} does not exist`,
    };
    const cause = causes[String(errorCode(error))];
    throw cause ? new Error(cause) : error;
  } finally {
    await rm(draft, { force: true });
  }
  for (const warning of opened.manifest.warnings) warn(io, warning);
  if (json)
    printJson(
      io,
      { output, copy: copy.name, warnings: opened.manifest.warnings },
      isPiped ? io.stderr : io.stdout,
    );
  else if (!isPiped) print(io, `Wrote the copy from ${exactTime(madeAt(copy))} to ${output}`);
  return 0;
}
