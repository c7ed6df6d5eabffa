// Counts the lines of a copied file that are in no file any more. Spacing and punctuation don't count.
import { looksSecret } from '../../at-risk/names';
import { attemptOr } from '../../system/fault';
import { readSmallFile } from '../../system/read-file';
import { NO_BYTES, toText } from '../../system/bytes';
import { pathOnDisk, shownPath } from '../checkout/paths';
import { readContents } from '../store/read-content';
import type { Entry } from '../store/record';
import type { SeriesReader } from '../store/series-reader';

/** What a file counts as that has no lines, or that is not read. */
export const LINES_OF_A_BINARY = 20;
/** A file is written over if at least this many of its lines are gone, and most of those that no commit has. */
const WRITTEN_OVER_FROM = 10;
/** No more than this much of the old files is read, nor of the new ones. */
const READ_BYTES = 8e6;
const MAX_FILES = 500;
/** A search for a line inside a text costs the text's length, and no more than this much is spent on one file. */
const SEARCH_BUDGET = 2e8;
/** A shorter line is in many a text by chance, so it is looked for together with its neighbour. */
const TELLING_LENGTH = 8;

const linesOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.replace(/[^\p{L}\p{N}]+/gu, ''))
    .filter(Boolean);

/** The lines of some files. A formatter joins and splits lines, so they are searched as one text too. */
class Lines {
  private readonly each: Set<string>;
  private readonly joined: string;

  constructor(texts: readonly string[]) {
    const lines = texts.flatMap(linesOf);
    [this.each, this.joined] = [new Set(lines), lines.join('')];
  }

  /** The indexes among `wanted` of the `lines` that are not here. */
  lacking(lines: readonly string[], wanted: readonly number[], tellingLength = TELLING_LENGTH): number[] {
    const unlisted = wanted.filter((index) => !this.each.has(lines[index] as string));
    if (unlisted.length * this.joined.length > SEARCH_BUDGET) return unlisted;
    const isWithin = (index: number) => {
      const [before, line = '', after] = [lines[index - 1], lines[index], lines[index + 1]];
      const pairs = [before && before + line, after && line + after];
      return (line.length >= tellingLength ? [line] : pairs).some(
        (text) => text && this.joined.includes(text),
      );
    };
    return unlisted.filter((index) => !isWithin(index));
  }
}

export interface LinesRequest {
  top: string;
  reader: SeriesReader;
  /** The paths of all the files that changed, into which lines may have moved. */
  changed: readonly string[];
  /** The text that the last copy's commit has for each of some files. */
  committed: (entries: readonly Entry[]) => Promise<Map<Entry, string>>;
}

export interface LostLines {
  count: number;
  isWrittenOver: boolean;
}

function withinBudget<T>(items: readonly T[], sizeOf: (item: T) => number): T[] {
  let left = READ_BYTES;
  return items.slice(0, MAX_FILES).filter((item) => sizeOf(item) <= left && (left -= sizeOf(item)) >= 0);
}

/** An entry that is no text, or is not read, has no result. */
export async function lostLines(
  entries: readonly Entry[],
  request: LinesRequest,
): Promise<Map<Entry, LostLines>> {
  const { top, reader, changed, committed } = request;
  const textAt = (path = '') =>
    toText(attemptOr(null, () => readSmallFile(pathOnDisk(top, path), READ_BYTES)) ?? NO_BYTES);
  let elsewhere: Lines | undefined;
  const texts = [
    ...(await readContents(
      reader,
      withinBudget(entries, ({ size }) => size),
    )),
  ];
  const found = texts
    .filter(([, content]) => !content.includes(0))
    .map(([entry, content]) => {
      const [lines, isSecret] = [linesOf(content.toString()), looksSecret(shownPath(entry.path ?? ''))];
      let gone = new Lines([textAt(entry.path)]).lacking(lines, [...lines.keys()], isSecret ? 1 : undefined);
      if (gone.length > 0 && changed.length > 1)
        gone = (elsewhere ??= new Lines(
          withinBudget(changed.slice(0, MAX_FILES).map(textAt), ({ length }) => length),
        )).lacking(lines, gone);
      return { entry, lines, gone, enough: isSecret ? 1 : WRITTEN_OVER_FROM };
    });
  const inDoubt = found.filter(
    ({ entry, gone, enough }) => entry.bornAt === undefined && gone.length >= enough,
  );
  const ofCommits = await committed(inDoubt.map(({ entry }) => entry));
  return new Map(
    found.map(({ entry, lines, gone, enough }) => {
      const known = new Set(linesOf(ofCommits.get(entry) ?? ''));
      const count = gone.filter((index) => !known.has(lines[index] as string)).length;
      const uncommitted = lines.filter((line) => !known.has(line)).length;
      return [entry, { count, isWrittenOver: count >= enough && (enough === 1 || count > uncommitted / 2) }];
    }),
  );
}
