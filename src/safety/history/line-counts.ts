// How many lines a change added and removed, between versions that copies or commits hold.
import { runGit } from '../../git/runner';
import { inputLines } from '../../git/repository-git';
import { decodeName } from '../../rescue/manifest';
import { groupBy } from '../../system/lists';
import type { ListedSeries } from '../store/catalog';
import { readContents } from '../store/read-content';
import type { Entry } from '../store/record';
import type { Listing } from './listing';

const MAX_FILE_BYTES = 500_000;
/** One call reads no more than this, so that a long list opens soon. */
const MAX_BYTES = 20e6;
const MAX_REMEMBERED = 5000;

interface Stored {
  series: ListedSeries;
  entry: Entry;
}

/** One version of a file: in a copy, or in a commit by its path. Null stands for no file. */
export type Content = Stored | { commit: string; path: string } | null;

export interface LineCount {
  added: number;
  removed: number;
  /** The two versions are equal. */
  isSame: boolean;
  /** The first line that was added, or else the first that was removed. */
  sample?: string;
}

const isStored = (content: Content): content is Stored => content !== null && 'entry' in content;

const idOf = (content: Content): string =>
  isStored(content) ? content.entry.sha256 : content ? `${content.commit}:./${content.path}` : '';

/** The lines of `text` that `other` has no match for. A line that only moved has one. */
function linesOnlyIn(text: string, other: string): string[] {
  const linesOf = (whole: string) => (whole ? whole.replace(/\r?\n$/, '').split(/\r?\n/) : []);
  const matches = groupBy(linesOf(other), (line) => line);
  return linesOf(text).filter((line) => matches.get(line)?.pop() === undefined);
}

function compare(before: Buffer, after: Buffer): LineCount {
  const isSame = before.equals(after);
  if (before.includes(0) || after.includes(0)) return { added: 0, removed: 0, isSame };
  const [old, fresh] = [before.toString(), after.toString()];
  const [added, removed] = [linesOnlyIn(fresh, old), linesOnlyIn(old, fresh)];
  const sample = [...added, ...removed].find((line) => line.trim())?.trim();
  return { added: added.length, removed: removed.length, isSame, sample: sample?.slice(0, 200) };
}

/** By their ids. A version that is too large, or that this checkout lacks, is left out. */
async function readCommitted(
  { copies }: Listing,
  ids: readonly string[],
  mayRead: (size: number) => boolean,
): Promise<[string, Buffer][]> {
  const ask = async (flag: string, names: readonly string[]) => {
    const task = { cwd: copies.identity.top, args: ['cat-file', flag] };
    const input = inputLines(names.map(decodeName));
    return names.length > 0 ? (await runGit({ ...task, input }, copies.options.git)).stdout : '';
  };
  const names = ids.filter((id) => !decodeName(id).includes('\n'));
  const sizes = (await ask('--batch-check', names)).split('\n').map((line) => / blob (\d+)$/.exec(line)?.[1]);
  const wanted = names.flatMap((id, at) =>
    sizes[at] !== undefined && mayRead(Number(sizes[at])) ? [{ id, size: Number(sizes[at]) }] : [],
  );
  const output = await ask(
    '--batch',
    wanted.map(({ id }) => id),
  );
  let end = -1;
  return (output ? wanted : []).map(({ id, size }) => {
    const start = output.indexOf('\n', end + 1) + 1;
    end = start + size;
    return [id, Buffer.from(output.slice(start, end), 'latin1')];
  });
}

/** Content never changes under its hash, so a list that is drawn again reads only what is new. */
const counted = new Map<string, LineCount>();

/** The count for each pair of an earlier and a later version. It is undefined where one of them can't be read. */
export async function countLines(
  listing: Listing,
  pairs: readonly (readonly [Content, Content])[],
): Promise<(LineCount | undefined)[]> {
  if (counted.size > MAX_REMEMBERED) counted.clear();
  const keyOf = (pair: readonly Content[]) => pair.map(idOf).join('\0');
  const known = pairs.map((pair) => counted.get(keyOf(pair)));
  const needed = new Map(pairs.flatMap((pair, at) => (known[at] ? [] : pair)).map((one) => [idOf(one), one]));
  let room = MAX_BYTES;
  const mayRead = (size: number) => size <= MAX_FILE_BYTES && (room -= size) >= 0;
  const stored = [...needed.values()].filter(isStored).filter(({ entry }) => mayRead(entry.size));
  const committed = [...needed].flatMap(([id, one]) => (one && !isStored(one) ? [id] : []));
  const contents = new Map([['', Buffer.alloc(0)], ...(await readCommitted(listing, committed, mayRead))]);
  for (const [series, some] of groupBy(stored, (one) => one.series)) {
    const entries = some.map(({ entry }) => entry);
    for (const [{ sha256 }, content] of await readContents(listing.readerOf(series), entries))
      contents.set(sha256, content);
  }
  return pairs.map((pair, at) => {
    const [before, after] = pair.map((one) => contents.get(idOf(one)));
    const count = known[at] ?? (before && after && compare(before, after));
    if (count) counted.set(keyOf(pair), count);
    return count;
  });
}
