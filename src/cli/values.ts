// Reads the options that take the same values as keys of the config file.
import { resolve } from 'node:path';
import { readDestination, readSize, WrongValue, type DestinationAddress } from '../place/config/values';
import type { Place } from '../place/place';
import { UsageError } from './arguments';

function asOption<T>(flag: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof WrongValue ? new UsageError(`${flag} ${error.message}`) : error;
  }
}

export function sizeOption(text: string | undefined): number | undefined {
  return text === undefined ? undefined : asOption('--max-size', () => readSize(text));
}

/** Unlike in a config file, a folder may be relative. */
export function destinationOption(
  flag: string,
  text: string | undefined,
  { facts }: Place,
): DestinationAddress | undefined {
  if (text === undefined) return undefined;
  const isRelative = /^(?!computer$|git\+|~)[^:]+$/.test(text);
  return asOption(flag, () =>
    readDestination(isRelative ? resolve(text) : text, { home: facts.home.path, platform: facts.platform }),
  );
}
