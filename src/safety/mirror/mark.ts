// How far a destination has been given one series of the local history.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../../system/file-hash';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { dataFolder } from '../../system/state-folder';
import type { Env } from '../../system/variables';
import { isRecord, seriesFolder, type PartName, type SeriesName } from '../store/names';

export interface SentSoFar {
  /** The time of the copy that was current when the destination was chosen. It gets no older one. */
  since: number;
  /** The time of the newest copy that has been dealt with. */
  upTo: number;
  /** The files of the pins and marks that have been dealt with. None is sent twice, so what is removed there stays so. */
  done: string[];
}

export const hashOfLabel = (label: string): string => shortHash(label, 12);

/** The pins and marks that a destination is still to get. */
export function dueMarks(parts: readonly PartName[], { since, done }: SentSoFar): PartName[] {
  const isAboutSentCopy = ({ kind, time }: PartName) =>
    (kind === 'pin' || kind === 'undone') && time >= since;
  return parts.filter(
    (part) => (part.kind === 'settled' || isAboutSentCopy(part)) && !done.includes(part.file),
  );
}

export const hasNews = (parts: readonly PartName[], progress: SentSoFar): boolean =>
  parts.some((part) => isRecord(part) && part.time > progress.upTo) || dueMarks(parts, progress).length > 0;

/** It lies beside the local history, since it says what must still be sent. */
export class MirrorMark {
  private readonly file: string;

  constructor(series: SeriesName, labelHash: string, env: Env) {
    this.file = join(dataFolder(env), 'marks', `${seriesFolder(series)}-${labelHash}.json`);
  }

  /** Undefined where the destination has never been chosen for the series. */
  read(): SentSoFar | undefined {
    return readJsonFile<SentSoFar>(this.file);
  }

  write(progress: SentSoFar): void {
    writeJsonFile(this.file, progress);
  }

  remove(): void {
    rmSync(this.file, { force: true });
  }

  /** The destination gets the copy of that time, and later ones. It gets none of the marks in `done`. */
  begin(time: number, done: string[] = []): void {
    this.write({ since: time, upTo: time - 1, done });
  }
}
