// A path in a copy starts at the checkout's top, and is encoded as the manifest encodes names, since it need not be UTF-8.
import { decodeName, encodeName } from '../../rescue/manifest';
import { bytes, isAtOrBelow, NO_BYTES, pathIn, relativeBytes, toText, type Bytes } from '../../system/bytes';

/** Most calls are about the folder of the call before, and working out the way there costs more than all the rest. */
let route = { top: '', folder: '', above: NO_BYTES };

/** The path in a copy of `name`, which git gives relative to `folder`. */
export function pathInCopy(top: string, folder: string, name?: Bytes): string {
  if (route.top !== top || route.folder !== folder)
    route = { top, folder, above: relativeBytes(top, folder) };
  const { above } = route;
  const whole = above && name ? bytes`${above}/${name}` : (name ?? above);
  // A repository that holds the home folder lies above the top, and its names lead back down into it.
  return encodeName(above.startsWith('..') && name ? relativeBytes(top, `${folder}/${toText(name)}`) : whole);
}

export const pathOnDisk = (top: string, path: string): string | Buffer => pathIn(top, decodeName(path));

/** For people. */
export const shownPath = (path: string): string => toText(decodeName(path));

/** Tells the paths that are one of `chosen`, or lie below one. The empty path is the top. */
export function isAmong(chosen: readonly string[]): (path: string) => boolean {
  const set = new Set(chosen as readonly Bytes[]);
  return (path) => set.has(NO_BYTES) || isAtOrBelow(set, path as Bytes);
}
