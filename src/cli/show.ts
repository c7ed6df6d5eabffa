import { captureSnapshot } from '../context/capture';
import { locationIn } from '../git/repository';
import { requireFolder } from '../library/session';
import { minutesLeft } from '../place/countdown';
import { formatSnapshot, isFormat, needsStatus } from '../present/formats';
import { snapshotText } from '../present/terminal';
import { locate } from '../safety/checkout/whereabouts';
import { UsageError, type Call } from './arguments';
import { paintFor, print, printJson, scanOptions, type Console } from './console';
import { copiesLine } from './copies-line';

export async function showCommand({ operands: [named], values }: Call, io: Console): Promise<number> {
  const root = named ?? '.';
  const { format, json, verbose = false } = values;
  if (format !== undefined && !isFormat(format))
    throw new UsageError(
      "--format takes env, github, otel, or a template in single quotes, such as '${branch}'",
    );
  requireFolder(root);
  const { place, git } = await scanOptions([root], io);
  const snapshot = await captureSnapshot(root, {
    place,
    git: { ...git, location: named === undefined ? locationIn(io.env) : undefined },
    trackDirty: format === undefined || needsStatus(format),
  });
  io.signal.throwIfAborted();

  const scene = { place, root, snapshot, minutesLeft: minutesLeft(snapshot.deadline, Date.now()) };
  if (format !== undefined) io.stdout.write(`${formatSnapshot(snapshot, format)}\n`);
  else if (json) printJson(io, snapshot);
  else {
    const where = await locate(place.roots[0] as string, { place, git });
    io.stdout.write(snapshotText(scene, verbose, paintFor(io.stdout, io.env)));
    print(io, await copiesLine({ ...where, options: { place, git } }));
  }
  return 0;
}
