import { parseArgs } from 'node:util';
import { errorCode } from '../system/fault';

export const HELP = `Which code is this, where is it running, and what would be lost if it went away?

Usage
  run-context [folder] [--json]             Show the run context
  run-context id [folder]                   Print the workspace id
  run-context at-risk [folder] [--json]     List work that only this machine has
  run-context rescue [folder] --output FILE Write that work to one .tar.gz

Options
  --json                  Print JSON in place of text
  -o, --output FILE       Where the rescue file goes
  --force                 Replace FILE if it exists
  --include-ignored PATH  Also rescue this ignored file, relative to the folder; can be repeated
  -h, --help              Print this help
  -v, --version           Print the version

Examples
  run-context --json | jq -r .storage.workspace.stop
  run-context at-risk ~/src/widget
  run-context rescue --output ../widget.tar.gz --include-ignored .env

Exit codes: 0 with a result, 1 when the job could not be done, 2 for a wrong call.
Like git, it trusts the repository that it is run in.
`;

export const OPTIONS = {
  json: { type: 'boolean' },
  output: { type: 'string', short: 'o' },
  force: { type: 'boolean' },
  'include-ignored': { type: 'string', multiple: true },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

const ALLOWED = {
  show: ['json'],
  id: ['json'],
  'at-risk': ['json'],
  rescue: ['json', 'output', 'force', 'include-ignored'],
};

export class UsageError extends Error {}

export type Call = ReturnType<typeof parseCall>;

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    const flag = /'(?:-\w, )?(-[^' ]*)/.exec((error as Error).message)?.[1] ?? 'An option';
    const unknown = errorCode(error) === 'ERR_PARSE_ARGS_UNKNOWN_OPTION';
    throw new UsageError(unknown ? `Unknown option ${flag}` : `${flag} has a missing or unexpected value`);
  }
}

export function parseCall(args: string[]) {
  const { values, positionals } = parse(args);
  const named = (['id', 'at-risk', 'rescue'] as const).find((name) => name === positionals[0]);
  const [folder = '.', extra] = positionals.slice(named ? 1 : 0);
  if (values.help || values.version)
    return { command: values.help ? 'help' : 'version', folder, values } as const;

  const command = named ?? 'show';
  const misplaced = Object.keys(values).find((option) => !ALLOWED[command].includes(option));
  if (extra !== undefined)
    throw new UsageError(
      named ? `Only one folder can be given, not also ${extra}` : `Unknown command ${folder}`,
    );
  if (misplaced) throw new UsageError(`--${misplaced} goes only with rescue`);
  if (command === 'rescue' && !values.output) throw new UsageError('rescue needs --output FILE');
  return { command, folder, values } as const;
}
