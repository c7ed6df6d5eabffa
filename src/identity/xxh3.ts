// XXH3-64 with seed 0 and the default secret, from the xxHash specification. No library offers it
// synchronously without a native binary.

const SECRET = Buffer.from(
  'b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221' +
    'b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8' +
    'a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3c581a0fffa1363eb' +
    '170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e',
  'hex',
);
const PRIME32_1 = 0x9e3779b1n;
const PRIME32_2 = 0x85ebca77n;
const PRIME32_3 = 0xc2b2ae3dn;
const PRIME64_1 = 0x9e3779b185ebca87n;
const PRIME64_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME64_3 = 0x165667b19e3779f9n;
const PRIME64_4 = 0x85ebca77c2b2ae63n;
const PRIME64_5 = 0x27d4eb2f165667c5n;
const PRIME_MX1 = 0x165667919e3779f9n;
const PRIME_MX2 = 0x9fb21c651e98df25n;
const STRIPE = 64;
const STRIPES_PER_BLOCK = 16;

const wrap = (value: bigint) => BigInt.asUintN(64, value);
const read32 = (data: Buffer, at: number) => BigInt(data.readUInt32LE(at));
const secret = (at: number) => SECRET.readBigUInt64LE(at);
const xorShift = (value: bigint, bits: bigint) => value ^ (value >> bits);
const rotateLeft = (value: bigint, bits: bigint) => wrap(value << bits) | (value >> (64n - bits));
const multiplyFold = (a: bigint, b: bigint) => wrap(xorShift(a * b, 64n));
const avalanche = (value: bigint) => xorShift(wrap(xorShift(wrap(value), 37n) * PRIME_MX1), 32n);

function avalanche64(value: bigint): bigint {
  return xorShift(wrap(xorShift(wrap(xorShift(value, 33n) * PRIME64_2), 29n) * PRIME64_3), 32n);
}

function mix(data: Buffer, at: number, secretAt: number): bigint {
  return multiplyFold(
    data.readBigUInt64LE(at) ^ secret(secretAt),
    data.readBigUInt64LE(at + 8) ^ secret(secretAt + 8),
  );
}

function hashUpTo3(data: Buffer, length: number): bigint {
  const combined = Buffer.from([
    data.readUInt8(length - 1),
    length,
    data.readUInt8(0),
    data.readUInt8(length >> 1),
  ]);
  return avalanche64(read32(SECRET, 0) ^ read32(SECRET, 4) ^ read32(combined, 0));
}

function hashUpTo8(data: Buffer, length: number): bigint {
  let value = secret(8) ^ secret(16) ^ (read32(data, length - 4) | (read32(data, 0) << 32n));
  value = wrap((value ^ rotateLeft(value, 49n) ^ rotateLeft(value, 24n)) * PRIME_MX2);
  return xorShift(wrap((value ^ ((value >> 35n) + BigInt(length))) * PRIME_MX2), 28n);
}

function hashUpTo16(data: Buffer, length: number): bigint {
  const low = secret(24) ^ secret(32) ^ data.readBigUInt64LE(0);
  const high = secret(40) ^ secret(48) ^ data.readBigUInt64LE(length - 8);
  const lowSwapped = SECRET.readBigUInt64BE(24) ^ SECRET.readBigUInt64BE(32) ^ data.readBigUInt64BE(0);
  return avalanche(BigInt(length) + lowSwapped + high + multiplyFold(low, high));
}

function hashUpTo128(data: Buffer, length: number): bigint {
  let sum = BigInt(length) * PRIME64_1;
  for (let round = 0; round <= (length - 1) >> 5; round++) {
    sum += mix(data, round * 16, round * 32) + mix(data, length - round * 16 - 16, round * 32 + 16);
  }
  return avalanche(sum);
}

function hashUpTo240(data: Buffer, length: number): bigint {
  let sum = BigInt(length) * PRIME64_1;
  for (let chunk = 0; chunk < 8; chunk++) sum += mix(data, chunk * 16, chunk * 16);
  sum = avalanche(sum);
  for (let chunk = 8; chunk < length >> 4; chunk++) sum += mix(data, chunk * 16, (chunk - 8) * 16 + 3);
  return avalanche(sum + mix(data, length - 16, 119));
}

function hashLong(data: Buffer, length: number): bigint {
  let lanes = [PRIME32_3, PRIME64_1, PRIME64_2, PRIME64_3, PRIME64_4, PRIME32_2, PRIME64_5, PRIME32_1];
  const accumulate = (at: number, secretAt: number) =>
    lanes.map((lane, index) => {
      const keyed = data.readBigUInt64LE(at + index * 8) ^ secret(secretAt + index * 8);
      return wrap(lane + data.readBigUInt64LE(at + (index ^ 1) * 8) + (keyed & 0xffffffffn) * (keyed >> 32n));
    });
  for (let stripe = 0; (stripe + 1) * STRIPE < length; stripe++) {
    lanes = accumulate(stripe * STRIPE, (stripe % STRIPES_PER_BLOCK) * 8);
    if ((stripe + 1) % STRIPES_PER_BLOCK === 0) {
      lanes = lanes.map((lane, index) => wrap((xorShift(lane, 47n) ^ secret(128 + index * 8)) * PRIME32_1));
    }
  }
  const keyed = accumulate(length - STRIPE, 121).map((lane, index) => lane ^ secret(11 + index * 8));
  let sum = BigInt(length) * PRIME64_1;
  for (let pair = 0; pair < 8; pair += 2)
    sum += multiplyFold(keyed[pair] as bigint, keyed[pair + 1] as bigint);
  return avalanche(sum);
}

function hash(data: Buffer): bigint {
  const { length } = data;
  if (length === 0) return avalanche64(secret(56) ^ secret(64));
  if (length <= 3) return hashUpTo3(data, length);
  if (length <= 8) return hashUpTo8(data, length);
  if (length <= 16) return hashUpTo16(data, length);
  if (length <= 128) return hashUpTo128(data, length);
  return length <= 240 ? hashUpTo240(data, length) : hashLong(data, length);
}

/** Sixteen lower-case hex digits. Text is hashed as UTF-8. */
export function xxh3(input: string | Uint8Array): string {
  return hash(Buffer.from(input)).toString(16).padStart(16, '0');
}
