import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';

async function hashStream(stream: Readable): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of stream) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** A pipe in the file's place is not waited for. */
async function streamOf(path: string | Buffer): Promise<Readable> {
  return (await open(path, constants.O_RDONLY | constants.O_NONBLOCK)).createReadStream();
}

export async function hashFile(path: string | Buffer): Promise<string> {
  return hashStream(await streamOf(path));
}

/** The first `digits` of the SHA-256, in hex. */
export function shortHash(content: string | Buffer, digits = 64): string {
  return createHash('sha256').update(content).digest('hex').slice(0, digits);
}
