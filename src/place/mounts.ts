import { isInside } from '../system/paths';
import { isMemory, kindOf, upperFolderOf, type MountKind, type MountLine } from './mount-kinds';

/** Holds nothing of the mount's source or options: they can name a user. */
export interface Mount {
  kind: MountKind;
  readOnly: boolean;
}

export interface MountTable {
  lines: MountLine[];
  malformed: number;
}

// The fields before the lone dash vary in number, and Docker Desktop leaves raw spaces in the last one.
const LINE = /^(\d+) (\d+) \S+ ([^ ]+) (\/[^ ]*) ([^ ]+)(?: [^ ]+)*? - ([^ ]+) ([^ ]*) (.*)$/s;

export function parseMountTable(text: string): MountTable {
  const table: MountTable = { lines: [], malformed: 0 };
  for (const line of text.split('\n')) {
    const fields = LINE.exec(line);
    if (fields) {
      const [
        ,
        id = '',
        parent = '',
        root = '',
        point = '',
        options = '',
        type = '',
        source = '',
        superOptions = '',
      ] = fields;
      table.lines.push({ id, parent, root, point, options, type, source, superOptions });
    } else if (line) {
      table.malformed++;
    }
  }
  return table;
}

/** The kernel escapes only ASCII characters, so the table can be read as UTF-8 before this. */
export function unescapePath(path: string): string {
  return path.includes('\\')
    ? path.replace(/\\([01][0-7]{2})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)))
    : path;
}

/** A later mount further up covers this one, or its parent. `lines` are those above one path. */
function isCovered(line: MountLine, lines: readonly MountLine[]): boolean {
  const others = lines.filter((other) => other !== line);
  const parent = others.find(({ id }) => id === line.parent);
  const later = lines.slice(lines.indexOf(line) + 1);
  const covers = (other: MountLine) =>
    other.parent === line.parent && other !== parent && other.point.length < line.point.length;
  return parent !== undefined && (later.some(covers) || isCovered(parent, others));
}

/** Of the mounts that can be seen, the longest point above `path` wins, and the later of two equal ones. */
export function mountLineOf(table: MountTable, path: string): MountLine | undefined {
  const above = table.lines.filter(({ point }) => isInside(unescapePath(point), path, 'linux'));
  return above
    .toSorted((a, b) => a.point.length - b.point.length)
    .findLast((line) => !isCovered(line, above));
}

/** Docker, Podman and containerd end an upper folder's path so. It is the host's path, and not in this table. */
const HOSTS_UPPER_FOLDER = /\/(diff|fs)$/;

/** dracut mounts a live system's lasting overlay here, and reaches it by a symlink in memory. */
const LASTING_LIVE_OVERLAY = '/run/initramfs/overlayfs';

/** The kind of an overlay whose upper folder is in memory, as on a live system. */
function liveOverlayKind(table: MountTable, line: MountLine): MountKind | undefined {
  const upper = upperFolderOf(line);
  const holder = upper && !HOSTS_UPPER_FOLDER.test(upper) && mountLineOf(table, unescapePath(upper));
  if (!holder || !isMemory(holder)) return undefined;
  return table.lines.some(({ point }) => point === LASTING_LIVE_OVERLAY) ? 'other' : 'memory';
}

export function describeMount(table: MountTable, line: MountLine): Mount {
  return {
    kind: liveOverlayKind(table, line) ?? kindOf(line, () => isPod(table)),
    readOnly: /^ro(,|$)/.test(line.options) || /^ro(,|$)/.test(line.superOptions),
  };
}

export function mountOf(table: MountTable, path: string): Mount | null {
  const line = mountLineOf(table, path);
  return line ? describeMount(table, line) : null;
}

export function isPod(table: MountTable): boolean {
  return table.lines.some(
    ({ point, root }) => point === '/etc/hosts' && /pods\/[^/]+\/etc-hosts$/.test(root),
  );
}
