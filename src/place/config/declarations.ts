import { join } from 'node:path';
import type { Fate, Problem, StorageEvent } from '../../snapshot';
import { Fault } from '../../system/fault';
import { isRecord } from '../../system/json';
import { shorten } from '../../system/text';
import type { Variables } from '../../system/variables';
import { readConfigFile, userConfigFolder, type ConfigFile } from './files';
import * as values from './values';

/** The editor's settings by name, as they were typed. */
export type Settings = Readonly<Record<string, unknown>>;

export interface DeclaredRule extends Partial<Record<StorageEvent, Fate>> {
  /** A real path. */
  under: string;
  /** The setting or the file that says so. */
  source: string;
}

export interface SafetyCopySettings {
  to?: values.DestinationAddress;
  maxSize?: number;
  maxTotal?: number;
  owner?: string;
  keyFile?: string;
  /** The key file that is read where none is named. */
  defaultKeyFile: string;
  requireKey: boolean;
  include: string[];
  allow: values.DestinationKind[];
}

/** What people have said of this machine: its config file, the user's, the editor's settings and a variable. */
export interface Declarations {
  /** Where the config files are looked for. */
  files: string[];
  name?: string;
  link?: string;
  /** The setting or file that calls the machine temporary, if any does. */
  ephemeral: string | null;
  rules: DeclaredRule[];
  /** In milliseconds since 1970. */
  deadlines: { time: number; source: string }[];
  safetyCopies: SafetyCopySettings;
}

export interface Reading extends values.PathRules {
  files: readonly ConfigFile[];
  /** Whether a path is on a mount that has stopped answering. */
  isDead: (path: string) => boolean;
  variable: Variables;
  resolve: (path: string) => string;
  now: number;
  problems: Problem[];
}

interface Key {
  /** The snapshot's field that a wrong value is a problem with. */
  field?: string;
  /** The value is a list, and `apply` gets each entry. */
  isList?: true;
  apply: (value: unknown, source: string) => unknown;
}

/** A long list of mistakes says no more than a short one. */
const MAX_PROBLEMS = 20;

function keysFor(declared: Declarations, reading: Reading): Map<string, Key> {
  const copies = declared.safetyCopies;
  const rules = (read: (value: unknown) => Omit<DeclaredRule, 'source'>): Key => ({
    field: 'storage',
    isList: true,
    apply(value, source) {
      const rule = read(value);
      declared.rules.push({ ...rule, under: reading.resolve(rule.under), source });
    },
  });
  const folders = (fate: Fate) =>
    rules((value) => ({ under: values.readPath(value, reading), stop: fate, rebuild: fate, delete: fate }));
  const narrowAllowed = (value: unknown) => {
    const listed = [value].flat();
    copies.allow = copies.allow.filter((kind) => listed.some((entry) => values.isWord(entry, kind)));
    for (const entry of listed) values.readChoice(entry, values.DESTINATION_KINDS);
  };
  // A value that is mistyped asks for a key too, since that is the safe reading.
  const requireKey = (value: unknown) => {
    copies.requireKey ||= value !== false;
    values.readFlag(value);
  };
  return new Map<string, Key>([
    ['$schema', { apply: values.readText }],
    ['name', { apply: (value) => (declared.name = values.readName(value)) }],
    ['link', { apply: (value) => (declared.link = values.readLink(value)) }],
    ['ephemeral', { apply: (value, source) => values.readFlag(value) && (declared.ephemeral = source) }],
    ['persistentPaths', folders('kept')],
    ['temporaryPaths', folders('lost')],
    ['rules', rules((value) => values.readRule(value, reading))],
    [
      'deadline',
      {
        field: 'deadline',
        apply: (value, source) =>
          declared.deadlines.push({ time: values.readTime(value, reading.now), source }),
      },
    ],
    ['safetyCopies.to', { apply: (value) => (copies.to = values.readDestination(value, reading)) }],
    ['safetyCopies.maxSize', { apply: (value) => (copies.maxSize = values.readSize(value)) }],
    ['safetyCopies.maxTotal', { apply: (value) => (copies.maxTotal = values.readSize(value)) }],
    ['safetyCopies.owner', { apply: (value) => (copies.owner = values.readText(value)) }],
    ['safetyCopies.keyFile', { apply: (value) => (copies.keyFile = values.readPath(value, reading)) }],
    ['safetyCopies.requireKey', { apply: requireKey }],
    ['safetyCopies.include', { isList: true, apply: (value) => copies.include.push(values.readText(value)) }],
    ['safetyCopies.allow', { apply: narrowAllowed }],
  ]);
}

/** `{ a: { b } }` as `a.b`, without the keys that are null or empty, as unset settings are. */
function flatten(layer: Settings): [string, unknown][] {
  return Object.entries(layer)
    .flatMap(([name, value]): [string, unknown][] =>
      name === 'safetyCopies' && isRecord(value)
        ? Object.entries(value).map(([inner, entry]) => [`${name}.${inner}`, entry])
        : [[name, value]],
    )
    .filter(([, value]) => value !== undefined && value !== null && value !== '');
}

/** The one loader for the editor, the command and the library. A mistake costs only its own key or entry. */
export function readDeclarations(settings: Settings, reading: Reading): Declarations {
  const declared: Declarations = {
    files: reading.files.map(({ path }) => path),
    ephemeral: null,
    rules: [],
    deadlines: [],
    safetyCopies: {
      include: [],
      allow: [...values.DESTINATION_KINDS],
      requireKey: false,
      defaultKeyFile: join(userConfigFolder(reading.variable, reading), 'key.txt'),
    },
  };
  const keys = keysFor(declared, reading);
  const report = (message: string, field = 'config') =>
    reading.problems.length < MAX_PROBLEMS && reading.problems.push({ field, message });

  const take = (name: string, value: unknown, source: string, label: string) => {
    const key = keys.get(name);
    if (!key)
      return report(`${label} is ${name === 'safetyCopies' ? 'no object' : 'no known key'}, and is ignored`);
    for (const [index, entry] of (key.isList ? [value].flat() : [value]).entries()) {
      try {
        key.apply(entry, source);
      } catch (error) {
        if (!(error instanceof values.WrongValue)) throw error;
        report(`${key.isList ? `Entry ${index + 1} of ` : ''}${label} ${error.message}`, key.field);
      }
    }
  };

  for (const file of reading.files) {
    const { path } = file;
    const layer = reading.isDead(path)
      ? new Fault('unreadable', `${path} is on a mount that does not answer`)
      : readConfigFile(file);
    if (layer instanceof Fault) report(layer.message);
    else
      for (const [name, value] of flatten(layer))
        take(name, value, path, `"${shorten(name, 40)}" in ${path}`);
  }
  for (const [name, value] of flatten(settings))
    take(name, value, `runContext.${name}`, `runContext.${name}`);
  const deadline = reading.variable('RUN_CONTEXT_DEADLINE')?.trim();
  if (deadline) take('deadline', deadline, 'RUN_CONTEXT_DEADLINE', 'RUN_CONTEXT_DEADLINE');
  const owner = reading.variable('RUN_CONTEXT_OWNER')?.trim();
  if (owner) declared.safetyCopies.owner = owner;
  return declared;
}
