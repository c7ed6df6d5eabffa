// One start of rclone: its variables, its patience, and what its failure means.
import { tmpdir } from 'node:os';
import { inputLines } from '../../git/repository-git';
import { runRclone, type GitOptions } from '../../git/runner';
import type { GitResult } from '../../git/task';
import { variablesOf, type Env } from '../../system/variables';
import { bucketVariables } from './bucket-settings';
import { DestinationFull, DestinationMissing } from './destination';

const NOT_FOUND = 3;
const OLDEST_MINOR_VERSION = 59;
/** The scheduler tries again later, so one call gives up soon. */
const PATIENCE = ['--retries=1', '--low-level-retries=2', '--contimeout=10s', '--timeout=15s'];
/** These would hide a failure's cause, put secrets into it, or make a call do less than it says. */
const NOT_INHERITED =
  /^(AWS_CA_BUNDLE|RCLONE_(VERBOSE|QUIET|LOG_\w+|SYSLOG|USE_JSON_LOG|DUMP\w*|PROGRESS|DRY_RUN|INTERACTIVE|(INCLUDE|EXCLUDE|FILTER|FILES_FROM)\w*|M(IN|AX)_(AGE|SIZE|DEPTH)|FAST_LIST))$/i;

const RATE_LIMIT = /SlowDown|RateLimitExceeded|quota metric|Too_?\s?Many_?\s?Requests|status ?code: 429/i;
/** Only a store's own words for a lack of space count, since old copies are deleted to make room. */
const FULL =
  /no space left|StorageFull|insufficient.(storage|space)|storageQuotaExceeded|storage.(quota|cap).exceeded|disk quota exceeded|BucketQuotaExceeded|quotaLimitReached/i;
const CAUSES: readonly [RegExp, string][] = [
  [RATE_LIMIT, 'limits the rate of requests, so it is tried again later'],
  [/SignatureDoesNotMatch|InvalidAccessKeyId|ExpiredToken|InvalidToken/, 'refuses these credentials'],
  [/NoCredentialProviders|failed to refresh cached credentials/, 'needs credentials, and none were found'],
  [/RequestTimeTooSkewed/, "refuses this machine's clock, which is too far off"],
  [
    /AccessDenied|Forbidden|permission denied/,
    'refuses these credentials: they are wrong, or lack the right',
  ],
  [/NoSuchBucket|directory not found/, 'does not exist'],
  [/didn't find section/, 'is not in your rclone config'],
  [
    /x509: /,
    "has a certificate that this machine does not trust. Name its authority's file in AWS_CA_BUNDLE",
  ],
  [
    /corrupted on transfer/,
    'reports another checksum than was sent. Where a bucket encrypts with KMS, set server_side_encryption = aws:kms for that remote',
  ],
  [/timeout|no answer|deadline exceeded/, 'does not answer'],
  [/connection re(fused|set)|no such host|EOF|broken pipe/, "can't be reached"],
];

export interface RcloneCall {
  args: readonly string[];
  /** Names the destination in a failure. */
  label: string;
  isBucket: boolean;
  /** For `--files-from-raw`. */
  names?: readonly string[];
}

async function environmentOf(env: Env, isBucket: boolean): Promise<Env> {
  const authority = variablesOf(env)('AWS_CA_BUNDLE');
  return {
    // Rclone 1.60 fails where AWS_CA_BUNDLE is set, and takes the same file by a name of its own.
    ...(authority && { RCLONE_CA_CERT: authority }),
    // R2 refuses the request with which rclone 1.60 checks an upload. The listing that follows checks it.
    RCLONE_S3_NO_HEAD: 'true',
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !NOT_INHERITED.test(name))),
    ...(isBucket && (await bucketVariables(env))),
    // A mistyped bucket must not be made.
    RCLONE_S3_NO_CHECK_BUCKET: 'true',
  };
}

/** Rclone's first complaint is the cause, and the later ones count the errors. */
function complaintIn({ stderr, failure }: GitResult): string {
  const line = stderr.split('\n').find((one) => /ERROR|Failed|Fatal|CRITICAL/.test(one));
  return line?.replace(/^[\d/ :]*(?:[A-Z]+ ?: )?[ :]*/, '').slice(0, 300) ?? String(failure);
}

async function versionHint(options: GitOptions): Promise<string> {
  const { stdout } = await runRclone({ cwd: tmpdir(), args: ['version'], timeoutMs: 30_000 }, options);
  const minor = Number(/^rclone v1\.(\d+)/.exec(stdout)?.[1]);
  return minor < OLDEST_MINOR_VERSION
    ? `. This is rclone 1.${minor}, and some stores, such as R2, need 1.${OLDEST_MINOR_VERSION} or later: see rclone.org/install`
    : '';
}

/** Resolves to rclone's output. A failure is thrown, with its cause. */
export async function callRclone(
  { args, label, isBucket, names }: RcloneCall,
  git: GitOptions,
): Promise<string> {
  const options = { ...git, env: await environmentOf(git.env, isBucket) };
  const result = await runRclone(
    { cwd: tmpdir(), args: [...args, ...PATIENCE], input: names && inputLines(names), timeoutMs: 600_000 },
    options,
  );
  const { code, stdout, stderr, failure } = result;
  if (failure === null) return stdout;
  if (code === NOT_FOUND) throw new DestinationMissing(`${label} does not exist`);
  if (FULL.test(stderr) && !RATE_LIMIT.test(stderr)) throw new DestinationFull(`${label} is full`);
  const cause = CAUSES.find(([pattern]) => pattern.test(stderr + failure))?.[1];
  throw new Error(
    `${label} ${cause ?? `can't be used: ${complaintIn(result)}${await versionHint(options)}`}`,
  );
}
