import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { attemptOr, errorCode } from './fault';

const NAMESPACED_DRIVE = /^\\\\\?\\(?=[A-Za-z]:)/;

/** VS Code writes `c:`, most other programs `C:`. One spelling keeps one folder one folder. */
export function withUpperCaseDrive(path: string): string {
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

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

export function isWritableFolder(path: string): boolean {
  return attemptOr(false, () => {
    accessSync(path, constants.W_OK | constants.X_OK);
    return statSync(path).isDirectory();
  });
}
