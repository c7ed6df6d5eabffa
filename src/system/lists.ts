export function sumOf<T>(items: Iterable<T>, amount: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += amount(item);
  return sum;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Cuts a list into runs that each weigh at most `limit`, or hold a single item. */
export function inBatches<T>(
  items: Iterable<T>,
  limit: number,
  weight: (item: T) => number = () => 1,
): T[][] {
  const batches: T[][] = [];
  let room = -1;
  for (const item of items) {
    if (weight(item) > room) {
      batches.push([]);
      room = limit;
    }
    batches.at(-1)?.push(item);
    room -= weight(item);
  }
  return batches;
}
