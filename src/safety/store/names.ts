// The names of layout 2. All that choosing and accounting need of a series is in them, so listing opens no file.
import { shortHash } from '../../system/file-hash';

export const LAYOUT = 'v2-';
export const NO_OWNER = 'nobody';

const SERIES_FOLDER = /^v2-(nobody|[ok][0-9a-f]{12})-([0-9a-f]{16})-([0-9a-f]{12})$/;
const PART_FILE = /^([0-9a-zA-Z_]+)-(\d+)-([0-9a-f]{8})\.(piece|copy|clean|pin|undone|settled|step)$/;
const TIME = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d{3})Z/;

/**
 * A `piece` holds content. A `copy` lists the work at one moment, and is called `clean` when no work was left.
 * A `pin` keeps the copy before a loss, `undone` answers a pin, and `settled` ends the offer of a series.
 * A `step` says what changed after a copy, and by which command. Only the local history has steps.
 */
export type PartKind = 'piece' | 'copy' | 'clean' | 'pin' | 'undone' | 'settled' | 'step';

export interface SeriesName {
  /** `nobody`, or a tag that starts with `o` for a person and with `k` for a key. */
  owner: string;
  workspace: string;
  id: string;
}

export interface PartName {
  /** Its name in the series' folder. */
  file: string;
  kind: PartKind;
  /** Random for a piece. For the other kinds it starts with the time of the copy that it is about. */
  id: string;
  bytes: number;
  /** Zero for a piece. */
  time: number;
}

export const isSeriesFolder = (name: string): boolean => SERIES_FOLDER.test(name);

export const isEncrypted = ({ owner }: SeriesName): boolean => owner.startsWith('k');

export const isRecord = ({ kind }: PartName): boolean => kind === 'copy' || kind === 'clean';

export function seriesFolder({ owner, workspace, id }: SeriesName): string {
  return `${LAYOUT}${owner}-${workspace}-${id}`;
}

export function parseSeriesFolder(folder: string): SeriesName | undefined {
  const [, owner, workspace = '', id = ''] = SERIES_FOLDER.exec(folder) ?? [];
  return owner ? { owner, workspace, id } : undefined;
}

export function timeText(time: number): string {
  return new Date(time).toISOString().replace(/[-:.]/g, '');
}

/** The time that a name starts with, in milliseconds since 1970. Zero when it starts with none. */
export function timeIn(name: string): number {
  const [, year, month, day, hour, minute, second, milli] = TIME.exec(name) ?? [];
  return (year && Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}.${milli}Z`)) || 0;
}

/** The size and checksum in the name let a listing count bytes, and a reader refuse any change. */
export function namePart(kind: PartKind, id: string, stored: Buffer, sha256 = shortHash(stored)): PartName {
  const file = `${id}-${stored.length}-${sha256.slice(0, 8)}.${kind}`;
  return { file, kind, id, bytes: stored.length, time: timeIn(id) };
}

/** Undefined for a name that we did not write, which is therefore never read or removed. */
export function parsePart(file: string): PartName | undefined {
  const [, id, bytes, , kind] = PART_FILE.exec(file) ?? [];
  return id ? { file, kind: kind as PartKind, id, bytes: Number(bytes), time: timeIn(id) } : undefined;
}

/** The same in the local history and at every destination. */
export function copyName(seriesId: string, time: number): string {
  return `${timeText(time)}-${seriesId}`;
}

/** What people type in place of a copy's name. */
export const shortId = (name: string): string => shortHash(name, 7);

/** The id of the series that a `settled` part is about. */
export const settledSeries = ({ id }: PartName): string => id.slice(id.indexOf('_') + 1);

/** A `settled` part names its series, since the series that took over writes it into its own folder. */
export function settledId(seriesId: string, upTo: number): string {
  return `${timeText(upTo)}_${seriesId}`;
}
