import assert from 'node:assert/strict';
import fc from 'fast-check';
import { MACHINE_ENV } from '../../scripts/lib/tools';

/** The same view of bytes that a parser gets of a file on disk. */
export function fileOf(bytes) {
  return {
    size: bytes.length,
    read(position, length) {
      assert.ok(position >= 0 && length >= 0, 'a read must not start before the file');
      return bytes.subarray(position, position + length);
    },
  };
}

/** A valid file with a few bytes changed, and now and then its end cut off. */
export function mutationsOf(valid) {
  const position = fc.noBias(fc.nat(valid.length - 1));
  const byte = fc.oneof(
    fc.nat(255),
    fc.constantFrom(0, 0x0a, 0x20, 0x5e, 0x69, 0x6f, 0x72, 0x7f, 0x80, 0xff),
  );
  const length = fc.oneof(
    { arbitrary: fc.constant(valid.length), weight: 9 },
    { arbitrary: position, weight: 1 },
  );
  return fc
    .tuple(fc.array(fc.tuple(position, byte), { minLength: 1, maxLength: 12 }), length)
    .map(([changes, end]) => {
      const bytes = Buffer.from(valid);
      for (const [at, value] of changes) bytes[at] = value;
      return bytes.subarray(0, end);
    });
}

export function answersOrIsUnfamiliar(parse, kind = 'unfamiliar') {
  try {
    assert.notEqual(parse(), undefined);
  } catch (error) {
    assert.equal(error.kind, kind, error.stack);
  }
}

/** How often a slow property runs. `ROUNDS=4` runs each four times as often. */
export const runs = (usual) => usual * Number(MACHINE_ENV.ROUNDS ?? 1);
