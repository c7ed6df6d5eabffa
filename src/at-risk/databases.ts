// SQLite keeps recent changes in a log beside the database, and neither file makes sense without the other.
import { attemptOr } from '../system/fault';
import { withFile } from '../system/read-file';

export const DATABASE_NAME = /\.(db|sqlite)3?$/i;
const HEADER = 'SQLite format 3\0';
const LOG_SUFFIXES = ['-wal', '-journal'];

/** The names that the logs of a database at `path` would have. */
export function companionsOf<Path extends string>(path: Path): Path[] {
  return LOG_SUFFIXES.map((suffix) => `${path}${suffix}` as Path);
}

/** The database that a log belongs to. Any other path gives itself. */
export function databaseOf<Path extends string>(path: Path): Path {
  return path.replace(/(?<=[^/\\])-(wal|journal)$/, '') as Path;
}

/** A database is empty until its first transaction ends, so an empty file may be one too. */
export function isDatabase(file: string | Buffer): boolean {
  const start = attemptOr(null, () => withFile(file, (opened) => opened.read(0, HEADER.length)));
  return start !== null && HEADER.startsWith(start.toString('latin1'));
}
