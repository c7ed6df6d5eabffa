import type { FolderFate, Snapshot } from '../snapshot';

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${String(['B', 'KiB', 'MiB', 'GiB', 'TiB'][power])}`;
}

export function formatMinutes(minutes: number): string {
  if (minutes <= 0) return 'time is up';
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} days`;
}

/** In UTC, since this machine's time zone need not be the user's. */
export function endsAt(deadline: string): string {
  return `It ends at ${deadline.slice(11, 16)} UTC on ${deadline.slice(0, 10)}.`;
}

export function problemWith({ problems }: Snapshot, field: string): string | undefined {
  return problems.find((problem) => problem.field === field)?.message;
}

/** The earliest everyday event that is known to lose a folder. */
export function losingEvent(fate: FolderFate): 'stop' | 'rebuild' | null {
  return fate.stop === 'lost' ? 'stop' : fate.rebuild === 'lost' ? 'rebuild' : null;
}

/** Such as "lost on rebuild", in the venue's own word for the event. */
export function describeFate(fate: FolderFate, { events }: Snapshot['place']): string {
  const event = losingEvent(fate);
  if (event) return `lost on ${events[event].toLowerCase()}`;
  const stop = events.stop.toLowerCase();
  if (fate.stop === 'unknown') return `may be lost on ${stop}`;
  return fate.delete === 'lost'
    ? `lost on ${events.delete.toLowerCase()}`
    : `kept on ${stop}, lost with the disk`;
}
