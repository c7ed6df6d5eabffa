import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** Hands `items` over one at a time, and lets the event loop turn now and then, so that a long list never blocks. */
export async function forEachInSlices<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  let sliceStart = performance.now();
  for (const item of items) {
    await visit(item);
    if (performance.now() - sliceStart < SLICE_MS) continue;
    await setImmediate();
    sliceStart = performance.now();
  }
}
