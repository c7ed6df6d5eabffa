// `history`, `diff`, `undo` and `forget`.
import { filesSentences, forgetSentences, lossSentence, rowText } from '../present/history';
import { withComparison, writePatch } from '../safety/history/compare';
import { dismiss, forget } from '../safety/history/forget';
import type { Listing } from '../safety/history/listing';
import { describeRow, rowsOf } from '../safety/history/rows';
import { undo } from '../safety/history/undo';
import type { FilesResult } from '../results';
import { bytes, toText, type Bytes } from '../system/bytes';
import { visible } from '../system/text';
import { UsageError, type Call } from './arguments';
import { checkoutAt } from './checkout';
import { print, printJson, warn, type Console } from './console';
import { latestCopy, namedCopy, openCopies, pathOption, readListing } from './copies';
import { shellWord } from './rescue-words';

const MAX_OTHER_LOSSES = 5;

/** The flag that a printed command needs to reach the same destination. */
export const fromFlag = (from: string | undefined, { copies }: Pick<Listing, 'copies'>): string =>
  from === undefined ? '' : ` --from ${shellWord(copies.destination.address)}`;

export async function printHistory(
  listing: Listing,
  { isAll, isJson, path }: { isAll: boolean; isJson?: boolean; path?: string },
  io: Console,
): Promise<void> {
  const rows = await rowsOf(listing, isAll ? listing.series : listing.ownSeries, { path });
  const copies = rows.map((row) => describeRow(listing, row));
  const others = listing
    .othersSentences()
    .filter((sentence) => !isAll || sentence.includes('RUN_CONTEXT_KEY'));
  for (const sentence of others) warn(io, sentence);
  if (isJson) return printJson(io, { copies });
  const scope = path === undefined ? (isAll ? '' : ' of this workspace') : ' in which that file changed';
  if (copies.length === 0 && others.length === 0)
    print(io, `There are no safety copies${scope} in ${listing.copies.destination.label}`);
  for (const copy of copies) print(io, rowText(copy));
}

export async function historyCommand({ operands: [file], values }: Call, io: Console): Promise<number> {
  const checkout = await checkoutAt('.', io);
  const path = file === undefined ? undefined : pathOption(file, checkout.top);
  await printHistory(
    await readListing(values.from, checkout),
    { isAll: values.all === true, isJson: values.json, path },
    io,
  );
  return 0;
}

export async function diffCommand({ operands: [name], values }: Call, io: Console): Promise<number> {
  const checkout = await checkoutAt('.', io);
  const only = values.only?.map((path) => pathOption(path, checkout.top));
  const listing = await readListing(values.from, checkout);
  const copy = (await namedCopy(listing, name, values)) ?? (await latestCopy(listing));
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

export function printFiles(result: FilesResult, io: Console): void {
  for (const line of filesSentences(result)) print(io, line);
  for (const { name, file } of result.outcome === 'planned' ? [] : result.unsaved)
    print(io, `The unsaved text of ${name} is in ${file}`);
}

export async function undoCommand({ operands: [name], values }: Call, io: Console): Promise<number> {
  const copies = await openCopies(values.from, await checkoutAt('.', io));
  const result = await undo(copies, { name, dryRun: values['dry-run'] });
  if (values.json) printJson(io, result);
  else printFiles(result, io);
  const others = values.json ? [] : result.otherLosses.toSorted((a, b) => Number(a.minor) - Number(b.minor));
  for (const other of others.slice(0, MAX_OTHER_LOSSES))
    print(io, `${lossSentence(other)}: run-context undo ${other.copy}${fromFlag(values.from, { copies })}`);
  if (others.length > MAX_OTHER_LOSSES)
    print(io, `And ${others.length - MAX_OTHER_LOSSES} more losses: see run-context history`);
  return Number(result.warnings.length > 0);
}

export async function forgetCommand({ operands, values }: Call, io: Console): Promise<number> {
  if (operands.length === 0) throw new UsageError('forget needs the name of a copy, as history prints it');
  const listing = await readListing(values.from, await checkoutAt('.', io));
  const copies = await Promise.all(operands.map((name) => listing.require(name)));
  if (values.keep) {
    for (const series of new Set(copies.map((copy) => copy.series))) await dismiss(listing, series);
    if (values.json) printJson(io, { forgotten: [], remaining: [], mayLinger: false });
    else print(io, 'That work is no longer offered. Its copies stay, and can be restored by name.');
    return 0;
  }
  const result = await forget(listing, copies, values.series === true);
  if (values.json) printJson(io, result);
  else for (const line of forgetSentences(result, listing.copies.destination.label)) print(io, line);
  return 0;
}
