// `restore` from a destination: a whole copy, some of its files, or the copy as a rescue file.
import { resolve } from 'node:path';
import { exactTime, lossSentence, waitingSentence } from '../present/history';
import type { HistoryRow, UndoResult } from '../results';
import { DestinationMissing } from '../safety/destinations/destination';
import type { WayBack } from '../safety/history/choose';
import { madeAt, type Copy, type Listing, type OpenedCopy } from '../safety/history/listing';
import { chooseSeries, waitingWork, withWayBack } from '../safety/history/offers';
import {
  latestBeforeWipe,
  latestCopy,
  listingsForRestore,
  ownListing,
  type ListedCopy,
} from '../safety/history/find-copy';
import type { Histories } from '../safety/history/histories';
import { restoreOnly } from '../safety/history/restore-only';
import { restoreCopy } from '../safety/history/restore-copy';
import { describeRow, rowsOf } from '../safety/history/rows';
import { describeLoss, lossesLeft } from '../safety/history/open-losses';
import { shortId } from '../safety/store/names';
import { UsageError, type Call, type Values } from './arguments';
import { print, printJson, warn, withProgress, type Console } from './console';
import { fromFlag, historiesAt, namedCopy, pathOption, warnOfFailures } from './copies';
import { exportCopy } from './export-copy';
import { printHistory } from './history';
import { printFiles, printRestored } from './restore-words';
import { sendAfterRestore } from './sending';

const MAX_NAMED = 5;

type Losses = UndoResult['otherLosses'];

interface Request {
  listing: Listing;
  values: Values;
  io: Console;
}

function waitingLines(waiting: readonly HistoryRow[], { listing, values }: Request): string[] {
  const lines = waiting.map(
    (row) =>
      `${waitingSentence(row)}. Bring it back: run-context restore ${row.id}${fromFlag(values.from, listing)}`,
  );
  return lines.length > MAX_NAMED
    ? [
        ...lines.slice(0, MAX_NAMED),
        `And ${lines.length - MAX_NAMED} more: see run-context history${fromFlag(values.from, listing)}`,
      ]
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
        `${lossSentence(loss)}. Bring that back: run-context undo ${loss.id}${fromFlag(values.from, listing)}`,
    );
}

async function restoreWhole(
  opened: OpenedCopy,
  { copy, reasons, damage = [] }: WayBack,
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
      [`That is the copy from ${exactTime(madeAt(copy))}.`, ...reasons.map((reason) => `${reason}.`)],
      io,
    );
    if (result.differs?.length)
      print(
        io,
        `See how: run-context diff ${shortId(copy.name)}. Make them as in the copy: run-context restore ${shortId(copy.name)} --only PATH`,
      );
    for (const line of [...lossLines(losses, request), ...waitingLines(waiting, request)]) print(io, line);
  }
  for (const reason of damage) warn(io, reason);
  return Number(!result.complete);
}

/** Says what there is to choose from, and fails. */
async function nothingToTake(others: readonly Copy[], request: Request): Promise<never> {
  const { listing, values, io } = request;
  const waiting = others.map((copy) => describeRow(listing, { copy, pins: [] }));
  const isUnknownHere = listing.ownSeries.length === 0;
  if (isUnknownHere && !listing.copies.address)
    throw new UsageError(
      'No destination is known for this folder. Name one with --from DEST, or turn copies on with run-context start',
    );
  const copies = (isUnknownHere ? await rowsOf(listing, listing.series) : []).map((row) =>
    describeRow(listing, row),
  );
  const losses = await lossesBeside(others, listing);
  if (values.json) printJson(io, { copies, waiting, losses });
  else for (const line of [...lossLines(losses, request), ...waitingLines(waiting, request)]) print(io, line);
  const [{ label }, from] = [listing, fromFlag(values.from, listing)];
  const elsewhere =
    copies.length > 0
      ? `. Find one with run-context history --all${from}, and name it: run-context restore NAME${from}`
      : '';
  const isHidden = listing.othersSentences().length > 0;
  const cause = isUnknownHere
    ? `There is no copy of this project in ${label}${isHidden ? ' that is yours: see the warning' : elsewhere}`
    : 'The latest work in the copies was pushed, restored or dismissed';
  throw new Error(`Nothing was restored. ${cause}`);
}

/** With no path given, it restores the project that the user is in from a copy of a folder around it. */
async function restoreFiles({ listing, copy }: ListedCopy, values: Values, io: Console): Promise<number> {
  const only = values.only?.map((path) => pathOption(resolve(values.into ?? '.', path), listing)) ?? [
    listing.scope,
  ];
  const result = await restoreOnly(listing, copy, { only, dryRun: values['dry-run'] });
  if (values.json) printJson(io, result);
  else printFiles(result, io);
  return 0;
}

async function restoreAmong(
  histories: Histories,
  { operands: [name], values }: Call,
  io: Console,
): Promise<number> {
  const listings = await listingsForRestore(histories, name);
  const named = await namedCopy(listings, name, values);
  const listing = ownListing(listings);
  const isWhole = !named && !values.only && values.output === undefined;
  const isNew = listing.failure instanceof DestinationMissing && listing.ownSeries.length > 0;
  if (isWhole && listing.failure && !isNew) throw listing.failure;
  warnOfFailures(histories, io);
  if (values.only) return restoreFiles(named ?? (await latestBeforeWipe(listings)), values, io);
  if (named?.listing.scope && values.into === undefined && values.output === undefined)
    return restoreFiles(named, values, io);

  const request = { listing, values, io };
  const how = { isForExport: values.output !== undefined };
  const use = (others: readonly Copy[]) => (opened: OpenedCopy, wayBack: WayBack) =>
    how.isForExport
      ? exportCopy(opened, wayBack.copy, values, io)
      : restoreWhole(opened, wayBack, others, request);
  const take = (copy: Copy, others: readonly Copy[]) =>
    listing.open(copy, (opened) => use(others)(opened, { copy, reasons: [] }), how);
  if (named)
    return take(
      await listing.require(named.copy.name),
      how.isForExport ? [] : await waitingWork(listing, [named.copy.series]),
    );
  for (const sentence of listing.othersSentences(fromFlag(values.from, listing))) warn(io, sentence);
  const { taken, waiting } = await chooseSeries(listing);
  if (taken) return withWayBack(listing, taken, use(waiting), how);
  return how.isForExport ? take((await latestCopy([listing])).copy, []) : nothingToTake(waiting, request);
}

export async function restoreFromCopies(call: Call, io: Console): Promise<number> {
  const { values } = call;
  if (values.output === '-' && io.stdout.isTTY)
    throw new UsageError('--output - needs a pipe or a file, not a terminal');
  const histories = await historiesAt(values.into ?? '.', values, io);
  if (values.list) return printHistory(histories, { isAll: true, isJson: values.json }, io);
  const code = await restoreAmong(histories, call, io);
  for (const { copies } of values.output === undefined ? histories.all : [])
    await sendAfterRestore(copies, values, io);
  return code;
}
