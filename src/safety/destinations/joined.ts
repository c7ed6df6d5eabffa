// Reads the local history and a destination as one place.
import type { Destination, Files, ListedFile } from './destination';

/** What a vault needs in order to read. */
export type PartSource = Pick<Destination, 'get'>;

/** Each call of a destination can start a program, so the reads that are asked for during one call share the next. */
export function withSharedCalls(source: PartSource): PartSource {
  let running: Promise<unknown> = Promise.resolve();
  let next: { names: Set<string>; files: Promise<Files> } | undefined;
  const queue = () => {
    const names = new Set<string>();
    const files = running
      .then(() => new Promise(setImmediate))
      .then(() => ((next = undefined), source.get([...names])));
    running = files.catch(() => undefined);
    return { names, files };
  };
  return {
    get(names) {
      next ??= queue();
      for (const name of names) next.names.add(name);
      return next.files;
    },
  };
}

/** Gives a file from the local history where `listed` says that it is there, and else from the destination. */
export function joinedSource(
  local: PartSource,
  destination: PartSource,
  listed: readonly ListedFile[],
): PartSource {
  const here = new Set(listed.flatMap(({ name, isLocal }) => (isLocal ? [name] : [])));
  const from = async (source: PartSource, names: string[]) => (names.length > 0 ? source.get(names) : []);
  return {
    get: async (names) =>
      new Map([
        ...(await from(
          local,
          names.filter((name) => here.has(name)),
        )),
        ...(await from(
          destination,
          names.filter((name) => !here.has(name)),
        )),
      ]),
  };
}
