import type { Snapshot } from '../snapshot';

const DAY_MS = 24 * 60 * 60_000;

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** Such as "a, b and c". */
export function listed(parts: readonly string[]): string {
  return parts.length > 1 ? `${parts.slice(0, -1).join(', ')} and ${String(parts.at(-1))}` : parts.join('');
}

/** The first few of many names. */
export function someOf(names: readonly string[], most = 3): string {
  return listed(names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function asSentence(text: string): string {
  return /[.…?]$/.test(text) ? text : `${text}.`;
}

function inUnits(bytes: number, step: number, units: readonly string[]): string {
  const power = Math.max(
    0,
    units.findLastIndex((_, index) => bytes >= step ** index),
  );
  return `${Number((bytes / step ** power).toFixed(1))} ${String(units[power])}`;
}

/** For files, in the units that `maxSize` is written in. */
export function formatSize(bytes: number): string {
  return inUnits(bytes, 1000, ['B', 'kB', 'MB', 'GB', 'TB']);
}

export function formatMemory(bytes: number): string {
  return inUnits(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
}

export function formatMinutes(minutes: number): string {
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} days`;
}

/** For the status bar and a narrow row. */
export function briefTime(minutes: number): string {
  if (minutes === 0) return 'ended';
  if (minutes < 100) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

export function timeLeft(minutes: number): string {
  return minutes > 0 ? `${formatMinutes(minutes)} left` : 'time is up';
}

const twoDigits = (number: number) => String(number).padStart(2, '0');

export function clockTime(time: number, withSeconds = false): string {
  const date = new Date(time);
  return `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}${withSeconds ? `:${twoDigits(date.getSeconds())}` : ''}`;
}

/** Such as "yesterday", or "2027-01-05". */
export function localDay(time: number, now = Date.now()): string {
  const midnight = (moment: number) => new Date(moment).setHours(0, 0, 0, 0);
  const date = new Date(time);
  return (
    ['yesterday', 'today', 'tomorrow'][Math.round((midnight(time) - midnight(now)) / DAY_MS) + 1] ??
    `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`
  );
}

/** Such as "yesterday 17:42". A remote machine is often on UTC while its user is not, so that zone is named. */
export function localTime(time: number, now = Date.now(), withSeconds = false): string {
  const zone = new Date(time).getTimezoneOffset() === 0 ? ' UTC' : '';
  return `${localDay(time, now)} ${clockTime(time, withSeconds)}${zone}`;
}

export function problemWith({ problems }: Snapshot, field: string): string | undefined {
  return problems.find((problem) => problem.field === field)?.message;
}
