// `history`, `diff` and `forget`.
import { forgetSentences } from '../present/history';
import { historyLines } from '../present/history-table';
import { withComparison, writePatch } from '../safety/history/compare';
import { copyNamed, latestCopy, ownListing } from '../safety/history/find-copy';
import { dismiss, forget, OthersCopies } from '../safety/history/forget';
import type { Histories } from '../safety/history/histories';
import type { Listing } from '../safety/history/listing';
import { describeRow, rowsOf } from '../safety/history/rows';
import { bytes, toText, type Bytes } from '../system/bytes';
import { visible } from '../system/text';
import { UsageError, type Call } from './arguments';
import { print, printJson, warn, type Console } from './console';
import { fromFlag, historiesAt, namedCopy, pathOption, warnOfFailures } from './copies';

interface HistoryFlags {
  isAll: boolean;
  isJson?: boolean;
  file?: string;
  /** The flag by which a printed command reaches the same destination. */
  from?: string;
}

export async function printHistory(
  histories: Histories,
  { isAll, isJson, file, from }: HistoryFlags,
  io: Console,
): Promise<number> {
  const all = await histories.list();
  const own = ownListing(all);
  const rowsIn = async (listing: Listing) => {
    const series = listing !== own ? listing.folderSeries : isAll ? listing.series : listing.ownSeries;
    const path = file === undefined ? undefined : pathOption(file, listing);
    const rows = await rowsOf(listing, series, { path, withRunningStep: true });
    return rows.map((row) => ({ time: row.copy.time, row: describeRow(listing, row) }));
  };
  const found = (await Promise.all((isAll ? [own] : all).map(rowsIn))).flat().sort((a, b) => b.time - a.time);
  const copies = [...new Map(found.map(({ row }) => [row.name, row])).values()];
  if (copies.length === 0 && own.failure) throw own.failure;
  const others = isAll ? own.keySentences() : own.othersSentences(from);
  warnOfFailures(histories, io);
  for (const sentence of others) warn(io, sentence);
  if (isJson) return (printJson(io, { copies }), 0);
  const scope = file === undefined ? (isAll ? '' : ' of this project') : ' in which that file changed';
  if (copies.length === 0 && others.length === 0)
    print(io, `There are no safety copies${scope} in ${own.label}`);
  const { place } = own.copies.options;
  const here = { folder: own.copies.identity.top, place: place.name ?? place.facts.host.host };
  for (const line of historyLines(copies, here)) print(io, line);
  return 0;
}

export async function historyCommand({ operands: [file], values }: Call, io: Console): Promise<number> {
  const histories = await historiesAt('.', values, io);
  const from = fromFlag(values.from, { copies: histories.own });
  return printHistory(histories, { isAll: values.all === true, isJson: values.json, file, from }, io);
}

export async function diffCommand({ operands: [name], values }: Call, io: Console): Promise<number> {
  const histories = await historiesAt('.', values, io);
  const listings = await histories.list();
  const { listing, copy } = (await namedCopy(listings, name, values)) ?? (await latestCopy(listings));
  const only =
    values.only?.map((path) => pathOption(path, listing)) ?? (listing.scope ? [listing.scope] : undefined);
  warnOfFailures(histories, io);
  await withComparison(listing, copy, only, async (comparison) => {
    let patch = bytes``;
    await writePatch(listing, comparison, (chunk: Bytes) => void (patch = bytes`${patch}${chunk}`));
    // A patch is exact for a program, and can't drive a terminal.
    if (io.stdout.isTTY) io.stdout.write(toText(patch).replace(/[^\n\t]+/g, visible));
    else io.stdout.write(patch, 'latin1');
    for (const { name } of comparison.editors) warn(io, `The copy also has unsaved changes to ${name}`);
    for (const warning of comparison.warnings) warn(io, warning);
  });
  return 0;
}

function explainOthers(error: unknown): never {
  throw error instanceof OthersCopies
    ? new Error(`${error.message}. To remove it all the same, add --force`)
    : error;
}

/** It waits for the destination, since a copy that stays there is not forgotten. */
export async function forgetCommand({ operands, values }: Call, io: Console): Promise<number> {
  if (operands.length === 0) throw new UsageError('forget needs the name of a copy, as history prints it');
  const listings = await (await historiesAt('.', values, io)).list(Infinity);
  const { listing } = await copyNamed(listings, operands[0] as string);
  if (listing.failure) throw new Error(`Nothing was removed, as ${listing.failure.message}`);
  if (listing.scope)
    throw new Error(
      `Nothing was changed: that copy is of all of ${listing.copies.identity.top}. To forget it, run this there`,
    );
  const copies = await Promise.all(operands.map((name) => listing.require(name)));
  if (values.keep) {
    for (const series of new Set(copies.map((copy) => copy.series))) await dismiss(listing, series);
    if (values.json) printJson(io, { forgotten: [], remaining: [], mayLinger: false });
    else print(io, 'That work is no longer offered. Its copies stay, and can be restored by name.');
    return 0;
  }
  const result = await forget(listing, copies, {
    isWholeSeries: values.series,
    isForced: values.force,
  }).catch(explainOthers);
  if (values.json) printJson(io, result);
  else for (const line of forgetSentences(result, listing.label)) print(io, line);
  return 0;
}
