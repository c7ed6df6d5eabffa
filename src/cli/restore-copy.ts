// `restore` from a destination: a whole copy, some of its files, or the copy as a rescue file.
import { createReadStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { exactTime, lossSentence, waitingSentence } from '../present/history';
import type { HistoryRow, UndoResult } from '../results';
import type { WayBack } from '../safety/history/choose';
import { writeAsRescue } from '../safety/history/export-copy';
import type { Copy, Listing, OpenedCopy } from '../safety/history/listing';
import { chooseSeries, waitingWork, wayBackOf, withWayBack } from '../safety/history/offers';
import { restoreOnly } from '../safety/history/restore-only';
import { restoreCopy } from '../safety/history/restore-copy';
import { describeRow, rowsOf } from '../safety/history/rows';
import { describeLoss, lossesLeft } from '../safety/history/undo';
import { draftPath } from '../system/drafts';
import { errorCode } from '../system/fault';
import { publishExclusively } from '../system/publish-file';
import { UsageError, type Call, type Values } from './arguments';
import { checkoutAt } from './checkout';
import { print, printJson, warn, withProgress, type Console } from './console';
import { latestCopy, namedCopy, pathOption, readListing } from './copies';
import { fromFlag, printFiles, printHistory } from './history';
import { printRestored } from './restore-words';

const MAX_NAMED = 5;

type Losses = UndoResult['otherLosses'];

interface Request {
  listing: Listing;
  values: Values;
  io: Console;
}

async function exportCopy(
  opened: OpenedCopy,
  { copy }: WayBack,
  { values: { output = '', force, json }, io }: Request,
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
  else if (!isPiped) print(io, `Wrote the copy from ${exactTime(copy.time)} to ${output}`);
  return 0;
}

function waitingLines(waiting: readonly HistoryRow[], { listing, values }: Request): string[] {
  const lines = waiting.map(
    (row) =>
      `${waitingSentence(row)}. Bring it back: run-context restore ${row.name}${fromFlag(values.from, listing)}`,
  );
  return lines.length > MAX_NAMED
    ? [...lines.slice(0, MAX_NAMED), `And ${lines.length - MAX_NAMED} more: see run-context history`]
    : lines;
}

/** A loss whose copy is named as waiting work is not named again. */
async function lossesBeside(waiting: readonly Copy[], listing: Listing, restored?: Copy): Promise<Losses> {
  const losses = await lossesLeft(listing, restored);
  return losses.filter(({ name }) => !waiting.some((copy) => copy.name === name)).map(describeLoss);
}

function lossLines(losses: Losses, { listing, values }: Request): string[] {
  return losses
    .slice(0, MAX_NAMED)
    .map(
      (loss) =>
        `${lossSentence(loss)}. Bring that back: run-context undo ${loss.copy}${fromFlag(values.from, listing)}`,
    );
}

async function restoreWhole(
  opened: OpenedCopy,
  { copy, reasons }: WayBack,
  others: readonly Copy[],
  request: Request,
): Promise<number> {
  const { listing, values, io } = request;
  const { into = '.', beside, 'dry-run': dryRun } = values;
  const { options } = listing.copies;
  const result = await withProgress(io, (onProgress) =>
    restoreCopy(listing, copy, opened, { into: [into], beside, dryRun, options, onProgress }),
  );
  const waiting = others.map((other) => describeRow(listing, { copy: other, pins: [] }));
  const losses = await lossesBeside(others, listing, copy);
  if (values.json) {
    printJson(io, {
      ...result,
      warnings: [...reasons, ...result.warnings],
      copy: copy.name,
      waiting,
      losses,
    });
  } else {
    printRestored(
      result,
      [`That is the copy from ${exactTime(copy.time)}.`, ...reasons.map((reason) => `${reason}.`)],
      io,
    );
    for (const line of [...lossLines(losses, request), ...waitingLines(waiting, request)]) print(io, line);
  }
  for (const reason of reasons.filter((text) => text.includes('is damaged'))) warn(io, reason);
  return Number(!result.complete);
}

/** Says what there is to choose from, and fails. */
async function nothingToTake(others: readonly Copy[], request: Request): Promise<never> {
  const { listing, values, io } = request;
  const waiting = others.map((copy) => describeRow(listing, { copy, pins: [] }));
  const isUnknownHere = listing.ownSeries.length === 0;
  const copies = (isUnknownHere ? await rowsOf(listing, listing.series) : []).map((row) =>
    describeRow(listing, row),
  );
  const losses = await lossesBeside(others, listing);
  if (values.json) printJson(io, { copies, waiting, losses });
  else for (const line of [...lossLines(losses, request), ...waitingLines(waiting, request)]) print(io, line);
  const { label } = listing.copies.destination;
  const elsewhere =
    copies.length > 0
      ? '. Find one with history --all, and name it: run-context restore NAME --from DEST'
      : '';
  const isHidden = listing.othersSentences().length > 0;
  const cause = isUnknownHere
    ? `${label} has no copy of this workspace${isHidden ? ' that is yours: see the warning' : elsewhere}`
    : 'The latest work in the copies was pushed, restored or dismissed';
  throw new Error(`Nothing was restored. ${cause}`);
}

async function lastBeforeWipe(listing: Listing): Promise<Copy> {
  const last = await latestCopy(listing);
  return (last.record?.summary.wayBack && (await wayBackOf(listing, last.series))?.copy) || last;
}

async function restoreFiles(named: Copy | undefined, { listing, values, io }: Request): Promise<number> {
  const only = (values.only ?? []).map((path) =>
    pathOption(resolve(values.into ?? '.', path), listing.copies.identity.top),
  );
  const copy = named ?? (await lastBeforeWipe(listing));
  const result = await restoreOnly(listing, copy, only, values['dry-run']);
  if (values.json) printJson(io, result);
  else printFiles(result, io);
  if (!values.json && result.outcome === 'restored' && result.replaced.length > 0)
    print(io, `To take that back: run-context undo${fromFlag(values.from, listing)}`);
  return 0;
}

export async function restoreFromCopies({ operands: [name], values }: Call, io: Console): Promise<number> {
  if (values.output === '-' && io.stdout.isTTY)
    throw new UsageError('--output - needs a pipe or a file, not a terminal');
  const into = values.into ?? '.';
  const checkout = await checkoutAt(into, io);
  const listing = await readListing(values.from, checkout);
  const request = { listing, values, io };
  if (values.list) return printHistory(listing, { isAll: true, isJson: values.json }, io).then(() => 0);

  const named = await namedCopy(listing, name, values);
  if (values.only) return restoreFiles(named, request);
  const use = (others: readonly Copy[]) => (opened: OpenedCopy, wayBack: WayBack) =>
    values.output === undefined
      ? restoreWhole(opened, wayBack, others, request)
      : exportCopy(opened, wayBack, request);
  if (named) {
    const others = values.output === undefined ? await waitingWork(listing, [named.series]) : [];
    return listing.open(named, (opened) => use(others)(opened, { copy: named, reasons: [] }));
  }
  for (const sentence of listing.othersSentences()) warn(io, sentence);
  const { taken, waiting } = await chooseSeries(listing);
  if (taken) return withWayBack(listing, taken, use(waiting));
  if (values.output === undefined) return nothingToTake(waiting, request);
  const copy = await latestCopy(listing);
  return listing.open(copy, (opened) => exportCopy(opened, { copy, reasons: [] }, request));
}
