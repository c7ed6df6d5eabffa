import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attemptOr, errorCode } from './fault';

const NAMESPACED_DRIVE = /^\\\\\?\\(?=[A-Za-z]:)/;

/** VS Code writes `c:`, most other programs `C:`. One spelling keeps one folder one folder. */
function withUpperCaseDrive(path: string): string {
  return path.charAt(1) === ':' ? path.charAt(0).toUpperCase() + path.slice(1) : path;
}

/** A relative path stays as it is when the working folder has been deleted. */
export function absolutePath(path: string): string {
  return attemptOr(path, () => withUpperCaseDrive(resolve(path)));
}

/** The native call also expands Windows 8.3 aliases. */
export function realPath(path: string): string {
  try {
    return withUpperCaseDrive(realpathSync.native(path));
  } catch (error) {
    // Windows can't name some real folders this way: those on virtual drives, and very long ones under Wine.
    if (errorCode(error) !== 'UNKNOWN' && errorCode(error) !== 'EISDIR') throw error;
    /* c8 ignore start: Windows only */
    return withUpperCaseDrive(realpathSync(path.replace(NAMESPACED_DRIVE, '')));
  }
  /* c8 ignore stop */
}

/** The real path of the deepest ancestor that can be resolved, with the rest put back. */
export function nearestRealPath(path: string): string {
  const parent = dirname(path);
  const resolved = attemptOr(null, () => realPath(path));
  return resolved ?? (parent === path ? path : join(nearestRealPath(parent), basename(path)));
}

export function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

/** Whether `path` is `folder` or lies below it, by whole segments. Both must be absolute and normalised. */
export function isInside(folder: string, path: string, platform: string = process.platform): boolean {
  const fold = (name: string) => (platform === 'win32' ? name.toLowerCase().replaceAll('\\', '/') : name);
  const [outer, inner] = [fold(folder), fold(path)];
  const endsOnSegment = outer.endsWith('/') || inner.length === outer.length || inner[outer.length] === '/';
  return outer !== '' && inner.startsWith(outer) && endsOnSegment;
}

export function isWritableFolder(path: string): boolean {
  return attemptOr(false, () => {
    accessSync(path, constants.W_OK | constants.X_OK);
    return statSync(path).isDirectory();
  });
}
