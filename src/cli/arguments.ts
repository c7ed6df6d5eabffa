import { parseArgs } from 'node:util';
import { errorCode } from '../system/fault';

export const OPTIONS = {
  json: { type: 'boolean' },
  verbose: { type: 'boolean' },
  format: { type: 'string' },
  verify: { type: 'boolean' },
  'exit-code': { type: 'boolean' },
  hook: { type: 'string' },
  output: { type: 'string', short: 'o' },
  force: { type: 'boolean' },
  'include-ignored': { type: 'string', multiple: true },
  exclude: { type: 'string', multiple: true },
  'max-size': { type: 'string' },
  'dry-run': { type: 'boolean' },
  strict: { type: 'boolean' },
  to: { type: 'string' },
  watch: { type: 'boolean' },
  into: { type: 'string' },
  beside: { type: 'boolean' },
  from: { type: 'string' },
  list: { type: 'boolean' },
  all: { type: 'boolean' },
  at: { type: 'string' },
  only: { type: 'string', multiple: true },
  series: { type: 'boolean' },
  keep: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

type Option = keyof typeof OPTIONS;

const ALLOWED = {
  show: ['json', 'verbose', 'format'],
  id: ['json'],
  'at-risk': ['json', 'verify', 'exit-code', 'hook'],
  rescue: [
    'json',
    'output',
    'force',
    'include-ignored',
    'exclude',
    'max-size',
    'dry-run',
    'strict',
    'to',
    'watch',
    'hook',
  ],
  restore: ['json', 'into', 'beside', 'dry-run', 'from', 'list', 'at', 'only', 'output', 'force'],
  history: ['json', 'from', 'all'],
  diff: ['from', 'at', 'only'],
  undo: ['json', 'from', 'dry-run'],
  forget: ['json', 'from', 'series', 'keep', 'force'],
  start: ['to', 'force', 'include-ignored'],
  stop: [],
  status: ['json', 'from'],
  key: [],
} satisfies Record<string, Option[]>;

/** The first option of each can't go with any of the others. */
const CONFLICTS: readonly Option[][] = [
  ['format', 'json', 'verbose'],
  ['hook', 'json', 'exit-code', 'output', 'to', 'watch', 'dry-run'],
  ['output', 'to', 'watch', 'only', 'beside', 'list'],
  ['only', 'beside', 'list'],
  ['keep', 'series'],
  ['watch', 'dry-run', 'strict'],
];

export type CommandName = keyof typeof ALLOWED;
export type Values = ReturnType<typeof parse>['values'];

export interface Call {
  command: CommandName;
  /** The folders, the rescue file, or the names of copies. */
  operands: string[];
  values: Values;
}

export class UsageError extends Error {}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    const flag = /'(?:-\w, )?(-[^' ]*)/.exec((error as Error).message)?.[1] ?? 'An option';
    const unknown = errorCode(error) === 'ERR_PARSE_ARGS_UNKNOWN_OPTION';
    throw new UsageError(unknown ? `Unknown option ${flag}` : `${flag} has a missing or unexpected value`);
  }
}

const commandNamed = (word: string | undefined) =>
  (Object.keys(ALLOWED) as CommandName[]).find((name) => name === word && name !== 'show');

/** What the one operand of a command is, where that is no folder. */
const OPERANDS: Partial<Record<CommandName, string>> = {
  restore: 'file',
  history: 'path',
  diff: 'copy',
  undo: 'copy',
};

function checkOptions({ command, values }: Call): void {
  const given = Object.keys(values) as Option[];
  const misplaced = given.find((option) => !(ALLOWED[command] as Option[]).includes(option));
  if (misplaced) {
    const owners = Object.entries(ALLOWED).filter(([, options]) => (options as Option[]).includes(misplaced));
    const names = owners.map(([name]) => (name === 'show' ? 'a call with no command' : name));
    throw new UsageError(`--${misplaced} goes only with ${names.join(' or ')}`);
  }
  for (const [option, ...others] of CONFLICTS) {
    const other = given.includes(option as Option) && others.find((name) => given.includes(name));
    if (other) throw new UsageError(`--${String(option)} can't go with --${other}`);
  }
}

export function parseCall(args: string[]): Call {
  const { values, positionals } = parse(args);
  if (positionals[0] === 'help')
    return { command: commandNamed(positionals[1]) ?? 'show', operands: [], values: { help: true } };
  const named = commandNamed(positionals[0]);
  const call: Call = { command: named ?? 'show', operands: positionals.slice(named ? 1 : 0), values };
  if (values.help || values.version) return call;

  const [operand, extra] = call.operands;
  if (extra !== undefined && !named) throw new UsageError(`Unknown command ${String(operand)}`);
  if (extra !== undefined && named !== 'at-risk' && named !== 'forget')
    throw new UsageError(`Only one ${OPERANDS[call.command] ?? 'folder'} can be given, not also ${extra}`);
  if (operand !== undefined && named === 'key') throw new UsageError('key takes no operand');
  checkOptions(call);
  return call;
}
