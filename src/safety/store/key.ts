import { createHmac } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ReadableStream } from 'node:stream/web';
import type { Place } from '../../place/place';
import { errorCode, isAbsence } from '../../system/fault';
import { KEY_VARIABLE } from '../../system/variables';
import { isEncrypted, type SeriesName } from './names';

const KEY_DIGITS = 6;
const IDENTITY = /\bAGE-SECRET-KEY-(?:PQ-)?1[0-9A-Z]+/gi;

/** The cipher library is slow to load, so a short run loads it only for a key. */
export const loadAge = () => import('age-encryption');

/** One or more age identities. The first writes, and all read. Its fields are private, so that no log can print them. */
export class Key {
  readonly #identities: readonly string[];
  readonly #encrypt: (plain: Buffer) => Promise<Buffer>;
  readonly #decrypt: (sealed: Buffer) => Promise<Buffer>;

  private constructor(identities: string[], recipient: string, age: Awaited<ReturnType<typeof loadAge>>) {
    const [encrypter, decrypter] = [new age.Encrypter(), new age.Decrypter()];
    encrypter.addRecipient(recipient);
    for (const identity of identities) decrypter.addIdentity(identity);
    this.#identities = identities;
    // Given bytes in place of a stream, the library loads Node's whole HTTP client to join its output.
    this.#encrypt = async (plain) => buffer(await encrypter.encrypt(ReadableStream.from([plain])));
    this.#decrypt = async (sealed) => buffer(await decrypter.decrypt(ReadableStream.from([sealed])));
  }

  /** Takes the text as people paste it, with comments, quotes or spaces. `source` names it in an error. */
  static async parse(text: string, source: string): Promise<Key> {
    const identities = (text.replace(/^\s*#.*$/gm, '').match(IDENTITY) ?? []).map((key) => key.toUpperCase());
    const age = await loadAge();
    try {
      return new Key(identities, await age.identityToRecipient(identities[0] ?? ''), age);
    } catch {
      // The library's own message can quote the key.
      throw new Error(
        `${source} holds no whole age key. One starts with AGE-SECRET-KEY-1: see run-context key`,
      );
    }
  }

  static async generate(): Promise<string> {
    return (await loadAge()).generateX25519Identity();
  }

  /** What stands for `text` in a name, for each identity. Only a holder of the key can tell what it stands for. */
  tags(text: string, digits: number): string[] {
    return this.#identities.map((identity) =>
      createHmac('sha256', identity).update(text).digest('hex').slice(0, digits),
    );
  }

  /**
   * What a series' name says of its owner, for each identity. The first half stands for the key, so that any of its
   * holders can tell that it opens the series. The second half stands for the `declared` owner, if there is one.
   */
  ownerTags(declared?: string): string[] {
    const ofPerson = this.tags(`owner ${declared}`, KEY_DIGITS);
    return this.tags('owner', 2 * KEY_DIGITS).map(
      (tag, index) => `k${declared === undefined ? tag : tag.slice(0, KEY_DIGITS) + ofPerson[index]}`,
    );
  }

  encrypt(plain: Buffer): Promise<Buffer> {
    return this.#encrypt(plain);
  }

  decrypt(sealed: Buffer): Promise<Buffer> {
    return this.#decrypt(sealed);
  }
}

export function canOpen(key: Key | null, series: SeriesName): boolean {
  const ofKey = series.owner.slice(0, 1 + KEY_DIGITS);
  return !isEncrypted(series) || (key?.ownerTags().some((tag) => tag.startsWith(ofKey)) ?? false);
}

/** The key in `RUN_CONTEXT_KEY`, or else in the key file. Null when there is none. One that is named but unusable is thrown. */
export async function readKey({ facts }: Place): Promise<Key | null> {
  const given = facts.variable(KEY_VARIABLE)?.trim();
  if (given) return Key.parse(given, KEY_VARIABLE);
  const { keyFile, defaultKeyFile } = facts.declared.safetyCopies;
  const path = keyFile ?? defaultKeyFile;
  const text = await readFile(path, 'utf8').catch(async (error: unknown) => {
    // A link to a secret that is not mounted is still a key file. A job's home that can't be entered holds none.
    const isThere = await lstat(path).then(Boolean, () => !isAbsence(error) && existsSync(dirname(path)));
    if (keyFile === undefined && !isThere) return null;
    throw new Error(`The key file ${path} can't be read (${String(errorCode(error))})`);
  });
  return text === null ? null : Key.parse(text, path);
}
