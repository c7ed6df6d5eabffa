/** What an entry's header and its line in the manifest add to the compressed file, at most, besides its name twice. */
const ENTRY_OVERHEAD = 120;

export const costOf = (name: string, size: number): number =>
  size + Math.ceil(size / 4096) + ENTRY_OVERHEAD + 2 * name.length;
