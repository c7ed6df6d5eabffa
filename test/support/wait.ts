import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `check` until it stops throwing. The deadline only bounds a failure, which is then rethrown. */
export async function eventually(check, timeoutMs = 30_000) {
  const start = Date.now();
  for (;;) {
    try {
      return await check();
    } catch (error) {
      const waitedMs = Date.now() - start;
      if (waitedMs > timeoutMs) throw error;
      // A check takes processor time from what it waits for, so a long wait checks less often.
      await sleep(waitedMs < 1000 ? 15 : 100);
    }
  }
}

export const becomes = (read, expected) =>
  eventually(async () =>
    expected instanceof RegExp
      ? assert.match(await read(), expected)
      : assert.deepEqual(await read(), expected),
  );
