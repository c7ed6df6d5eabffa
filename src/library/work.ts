import type { RescueResult, RestoreResult, SnapshotWithRisk } from '../results';
import { parseSize } from '../system/size';
import type { Env } from '../system/variables';
import { checkOptions, requireText } from './arguments';
import { atRiskJob } from './at-risk-job';
import { rescueToFile } from './rescue-job';
import { fileReader, restoreJob } from './restore-job';
import { optionsFor, requireFolder } from './session';

interface CommonOptions {
  /** The variables that CI, venues and overrides are read from. Git always gets this process's own. */
  env?: Env;
  /** Ends the work, and every git that it started. The promise then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface FindOptions extends CommonOptions {
  /** Asks each remote what it has, which uses the network. */
  verify?: boolean;
}

export interface RescueOptions extends CommonOptions {
  /** The file to write. */
  output: string;
  /** Replaces that file if it exists. */
  force?: boolean;
  /** Ignored files to take too: paths, folders and globs, relative to the root. */
  includeIgnored?: string[];
  exclude?: string[];
  /** In bytes, or such as `'100MB'`. */
  maxSize?: number | string;
  dryRun?: boolean;
}

export interface RestoreOptions extends CommonOptions {
  /** The current folder, unless given. */
  into?: string;
  /** Restores into a new worktree beside a checkout that has work of its own. */
  beside?: boolean;
  dryRun?: boolean;
}

const COMMON = { env: 'object', signal: 'signal' } as const;

function prepare(folder: string, { env = process.env, signal }: CommonOptions) {
  return optionsFor([folder], env, { trusted: true, env: process.env, signal });
}

/** A cancelled git fails in many ways, which all mean the same to the caller. */
function orAborted<T>(job: Promise<T>, { signal }: CommonOptions): Promise<T> {
  return job.catch((error: unknown) => {
    signal?.throwIfAborted();
    throw error;
  });
}

/** What `run-context at-risk --json` gives. It writes nothing. */
export async function findWorkAtRisk(root: string, options: FindOptions = {}): Promise<SnapshotWithRisk> {
  requireText('root', root);
  checkOptions(options, { ...COMMON, verify: 'flag' }, true);
  requireFolder(root);
  return orAborted(atRiskJob([root], { ...(await prepare(root, options)), verify: options.verify }), options);
}

/** What `run-context rescue --json` gives. */
export async function rescue(root: string, options: RescueOptions): Promise<RescueResult> {
  requireText('root', root);
  checkOptions(
    options,
    {
      ...COMMON,
      output: 'text',
      force: 'flag',
      includeIgnored: 'texts',
      exclude: 'texts',
      maxSize: 'size',
      dryRun: 'flag',
    },
    true,
  );
  requireText('options.output', options.output);
  requireFolder(root);
  const { output, force, includeIgnored, exclude, maxSize, dryRun } = options;
  const job = {
    output,
    overwrite: force,
    include: includeIgnored,
    exclude,
    maxSize: parseSize(String(maxSize)),
    dryRun,
  };
  return orAborted(rescueToFile(root, { ...job, options: await prepare(root, options) }), options);
}

/** What `run-context restore --json` gives. A refusal rejects, and has changed nothing. */
export async function restore(file: string, options: RestoreOptions = {}): Promise<RestoreResult> {
  requireText('file', file);
  checkOptions(options, { ...COMMON, into: 'text', beside: 'flag', dryRun: 'flag' }, true);
  const { into = '.', beside, dryRun } = options;
  return orAborted(
    restoreJob(fileReader(file), { into: [into], beside, dryRun, options: await prepare(into, options) }),
    options,
  );
}
