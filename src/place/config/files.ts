import { isAbsolute, join } from 'node:path';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { attempt, Fault } from '../../system/fault';
import { isRecord } from '../../system/json';
import { readSmallFile } from '../../system/read-file';
import type { Variables } from '../../system/variables';
import type { PathRules } from './values';

const CONFIG_LIMIT = 1024 * 1024;
const NAMED_BY = 'RUN_CONTEXT_CONFIG';

export interface ConfigFile {
  path: string;
  /** A variable names it, so it is a mistake when it is missing. */
  named: boolean;
}

function folderIn(variable: Variables, name: string, fallback: string): string {
  const value = variable(name) ?? '';
  return isAbsolute(value) ? value : fallback;
}

export function userConfigFolder(variable: Variables, { home, platform }: PathRules): string {
  const all =
    platform === 'win32'
      ? folderIn(variable, 'APPDATA', join(home, 'AppData', 'Roaming'))
      : folderIn(variable, 'XDG_CONFIG_HOME', join(home, '.config'));
  return join(all, 'run-context');
}

/** The machine's file, then the user's. Neither need exist. */
export function configFiles(variable: Variables, { home, platform }: PathRules): ConfigFile[] {
  const machine = platform === 'win32' ? folderIn(variable, 'ProgramData', 'C:\\ProgramData') : '/etc';
  const user = userConfigFolder(variable, { home, platform });
  const named = variable(NAMED_BY)
    ?.trim()
    .replace(/^~(?=[\\/])/, () => home);
  return [
    { path: named || join(machine, 'run-context.json'), named: Boolean(named) },
    ...(isAbsolute(user) ? [{ path: join(user, 'config.json'), named: false }] : []),
  ];
}

/** The file's keys and values. A fault says why none of them can be used. */
export function readConfigFile({ path, named }: ConfigFile): Record<string, unknown> | Fault {
  const refused = (why: string) => new Fault('damaged', why);
  // A relative path would be looked up in the working folder, which lets a repository supply the file.
  if (!isAbsolute(path)) return refused(`${NAMED_BY} must be an absolute path`);
  const bytes = attempt(() => readSmallFile(path, CONFIG_LIMIT));
  if (bytes instanceof Fault) return bytes;
  if (bytes === null) return named ? refused(`${path} does not exist, though ${NAMED_BY} names it`) : {};

  const text = new TextDecoder().decode(Buffer.from(bytes, 'latin1'));
  if (/[\0\ufffd]/.test(text)) return refused(`${path} must be saved as UTF-8`);
  const errors: ParseError[] = [];
  const values: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [first] = errors;
  if (!first) return isRecord(values) ? values : refused(`${path} must hold one JSON object`);
  const line = text.slice(0, first.offset).split('\n').length;
  return refused(
    `${path} has a mistake on line ${line} (${printParseErrorCode(first.error)}), and is not used`,
  );
}
