// `status` and `key`.
import { requireFolder } from '../library/session';
import { statusLines } from '../present/history';
import { copiesStatus } from '../safety/copying/status';
import { Key } from '../safety/store/key';
import type { Call } from './arguments';
import { checkoutAt, openCopies } from './checkout';
import { print, printJson, type Console } from './console';

const NOT_SAFE = 3;

export async function statusCommand(
  { operands: [folder = '.'], values }: Call,
  io: Console,
): Promise<number> {
  requireFolder(folder);
  const copies = await openCopies(await checkoutAt(folder, io), values.from);
  const status = await copiesStatus(copies, values.from !== undefined);
  if (values.json) printJson(io, status);
  else for (const line of statusLines(status)) print(io, line);
  return status.current === null ? 1 : status.current ? 0 : NOT_SAFE;
}

export async function keyCommand(_: Call, io: Console): Promise<number> {
  print(io, await Key.generate());
  if (io.stderr.isTTY)
    print(
      io,
      'Keep this key somewhere that outlasts this machine, and put it into RUN_CONTEXT_KEY. Without it, no copy can be read.',
      io.stderr,
    );
  return 0;
}
