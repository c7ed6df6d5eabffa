// SQLite keeps recent changes in a log beside the database, and neither file makes sense without the other.
const LOG_SUFFIXES = ['-wal', '-journal'];

/** The names that the logs of a database at `path` would have. */
export function companionsOf<Path extends string>(path: Path): Path[] {
  return LOG_SUFFIXES.map((suffix) => `${path}${suffix}` as Path);
}

/** The database that a log belongs to. Any other path gives itself. */
export function databaseOf<Path extends string>(path: Path): Path {
  return path.replace(/(?<=[^/\\])-(wal|journal)$/, '') as Path;
}
