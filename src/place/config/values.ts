// The kinds of value that a config file or a setting can hold. Each reader throws what is wrong with one.
import { posix, win32 } from 'node:path';
import type { Fate, StorageEvent } from '../../snapshot';
import { isRecord } from '../../system/json';
import { parseSize } from '../../system/size';

/** Its message completes a sentence that starts with the key. It never quotes the value, which may be private. */
export class WrongValue extends Error {}

export interface PathRules {
  home: string;
  platform: string;
}

export const DESTINATION_KINDS = ['folder', 'computer', 'git', 'rclone'] as const;
export type DestinationKind = (typeof DESTINATION_KINDS)[number];

/** Where safety copies go. `where` is a folder's path, a repository's URL or remote, or a path that rclone reaches. */
export interface DestinationAddress {
  kind: DestinationKind;
  where: string;
}

const EVENTS: readonly StorageEvent[] = ['stop', 'rebuild', 'delete'];
const FATES: readonly Fate[] = ['kept', 'lost', 'unknown'];
const MAX_NAME = 80;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

function wrong(what: string): never {
  throw new WrongValue(what);
}

export function readText(value: unknown): string {
  return typeof value === 'string' && value.trim() ? value.trim() : wrong('must be text');
}

export function readName(value: unknown): string {
  const name = readText(value);
  return name.length <= MAX_NAME ? name : wrong(`must be at most ${MAX_NAME} characters`);
}

export function readFlag(value: unknown): boolean {
  return typeof value === 'boolean' ? value : wrong('must be true or false, without quotes');
}

/** People type a fixed word with capitals or stray spaces too. */
export function isWord(value: unknown, word: string): boolean {
  return typeof value === 'string' && value.trim().toLowerCase() === word;
}

export function readChoice<T extends string>(value: unknown, choices: readonly T[]): T {
  return choices.find((choice) => isWord(value, choice)) ?? wrong(`must be one of ${choices.join(', ')}`);
}

export function readLink(value: unknown): string {
  const url = URL.parse(readText(value));
  if (!url || !['http:', 'https:'].includes(url.protocol)) wrong('must be an http or https address');
  return url.username || url.password ? wrong('must not hold a user or a password') : url.href;
}

export function readPath(value: unknown, { home, platform }: PathRules): string {
  const paths = platform === 'win32' ? win32 : posix;
  const path = readText(value).replace(/^~(?=$|[\\/])/, () => home);
  return paths.isAbsolute(path) ? paths.resolve(path) : wrong('must be an absolute path, or start with ~');
}

export function readSize(value: unknown): number {
  const size = typeof value === 'number' || typeof value === 'string' ? parseSize(String(value)) : undefined;
  return size ?? wrong('must be a size such as 100MB');
}

export function readDestination(value: unknown, rules: PathRules): DestinationAddress {
  const text = readText(value);
  if (text.includes('${')) wrong('holds ${…}, and variables are not filled in here');
  if (isWord(text, 'computer')) return { kind: 'computer', where: '' };
  if (/^git\+[^-\s]/.test(text)) return { kind: 'git', where: text.slice('git+'.length) };
  if (/^s3:\/\/[^/]*@/i.test(text)) wrong('must not hold a password: use the AWS_* variables');
  if (/^s3:\/\/\w/i.test(text)) return { kind: 'rclone', where: `s3://${text.slice('s3://'.length)}` };
  // A remote with options in it could put a password into rclone's argument list.
  if (/^rclone:\w[\w .+@-]*:/i.test(text)) return { kind: 'rclone', where: text.slice('rclone:'.length) };
  if (/^([~/\\]|[a-z]:[\\/])/i.test(text)) return { kind: 'folder', where: readPath(text, rules) };
  return wrong('must be an absolute path, "computer", git+URL, s3://BUCKET/PREFIX or rclone:REMOTE:PATH');
}

export function readRule(
  value: unknown,
  rules: PathRules,
): { under: string } & Partial<Record<StorageEvent, Fate>> {
  if (!isRecord(value) || value.under === undefined) wrong('must be an object with "under"');
  const { under, ...fates } = value;
  const names = Object.keys(fates);
  if (names.length === 0 || !names.every((name) => EVENTS.includes(name as StorageEvent)))
    wrong(`must have "under", and then only ${EVENTS.join(', ')}`);
  const entries = names.map((name) => [name, readChoice(fates[name], FATES)] as const);
  return { under: readPath(under, rules), ...Object.fromEntries(entries) };
}

/** `Date.parse` alone takes almost anything, and turns 30 February into March. A time with no zone is local. */
export function isoTime(text: string): number {
  const [, date, time = '00:00', zone = ''] = ISO_TIME.exec(text) ?? [];
  const isRealDay = date !== undefined && new Date(date).getUTCDate() === Number(date.slice(8));
  return isRealDay ? Date.parse(`${date}T${time}${zone.length === 3 ? `${zone}:00` : zone}`) : NaN;
}

function nextOccurrence(text: string, now: number): number {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  const time = new Date(now);
  time.setHours(Number(hours), Number(minutes), 0, 0);
  return time.getTime() > now ? time.getTime() : time.setDate(time.getDate() + 1);
}

/** In milliseconds since 1970. */
export function readTime(value: unknown, now: number): number {
  const text = typeof value === 'number' ? String(value) : readText(value);
  const time = /^\d{9,10}$/.test(text) ? Number(text) * 1000 : isoTime(text) || nextOccurrence(text, now);
  return time || wrong('must be a real date and time in ISO 8601, Unix seconds, or HH:MM');
}
