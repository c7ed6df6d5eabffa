import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { runRclone } from '../../git/runner';
import { inputLines } from '../../git/repository-git';
import { whenAbsent } from '../../system/fault';
import { withScratch } from '../../system/scratch';
import type { Env } from '../../system/variables';
import { DestinationFull, DestinationMissing, DISK_LIMITS } from './destination';
import type { Destination, Files, ListedFile, Surroundings } from './destination';

const NOT_FOUND = 3;
/** The scheduler tries again later, so one call gives up soon. */
const PATIENCE = ['--retries=1', '--low-level-retries=2', '--contimeout=10s', '--timeout=15s'];
const CAUSES: readonly [RegExp, string][] = [
  [/SignatureDoesNotMatch|InvalidAccessKeyId|ExpiredToken|InvalidToken/, 'refuses these credentials'],
  [/NoCredentialProviders|failed to refresh cached credentials/, 'needs credentials, and none were found'],
  [
    /AccessDenied|Forbidden|permission denied/,
    'refuses these credentials: they are wrong, or lack the right',
  ],
  [/NoSuchBucket|directory not found/, 'does not exist'],
  [/didn't find section/, 'is not in your rclone config'],
  [/timeout|no answer|deadline exceeded/, 'does not answer'],
  [/connection re(fused|set)|no such host|EOF|broken pipe/, "can't be reached"],
];
/** A rate limit speaks of a quota too, and must never make room by deleting copies. */
const FULL =
  /no space left|StorageFull|insufficient.storage|storageQuotaExceeded|storage quota|disk quota|BucketQuotaExceeded/i;

/** Variables that make `s3://` work with no rclone config. They keep the endpoint out of the argument list. */
function bucketVariables(env: Env): Record<string, string> {
  const endpoint = env.AWS_ENDPOINT_URL_S3 ?? env.AWS_ENDPOINT_URL;
  const region = env.AWS_REGION ?? env.AWS_DEFAULT_REGION;
  return {
    RCLONE_S3_ENV_AUTH: 'true',
    RCLONE_S3_PROVIDER: endpoint ? 'Other' : 'AWS',
    ...(endpoint && { RCLONE_S3_ENDPOINT: endpoint }),
    ...(region && { RCLONE_S3_REGION: region }),
  };
}

/** Whatever rclone reaches: `REMOTE:PATH`, or `s3://BUCKET/PREFIX`. */
export class RcloneDestination implements Destination {
  readonly kind = 'rclone';
  readonly limits = DISK_LIMITS;
  readonly prunesLate = true;
  readonly needsKey = true;
  readonly label: string;
  readonly address: string;
  private readonly isBucket: boolean;
  private readonly remote: string;

  constructor(
    where: string,
    private readonly surroundings: Surroundings,
  ) {
    this.isBucket = where.startsWith('s3://');
    this.remote = where.replace(/^s3:\/\//, ':s3:').replace(/(?<=[^:])\/+$/, '');
    this.label = where;
    this.address = this.isBucket ? where : `rclone:${where}`;
  }

  async list(prefix: string, detailed?: string): Promise<ListedFile[]> {
    const only = prefix === detailed ? `${detailed}/` : '';
    const flags = [
      '-R',
      '--files-only',
      '--format=pst',
      '--separator=|',
      '--use-server-modtime',
      '--fast-list',
    ];
    const depth = `--max-depth=${only ? 1 : 2}`;
    const output = await this.run(['lsf', ...flags, depth, this.pathOf(only)], { mayBeMissing: only !== '' });
    const files = Array.from(output.matchAll(/^(.*)\|(\d+)\|(.*)$/gm), ([, name, bytes, stamp]) => ({
      name: only + name,
      bytes: Number(bytes),
      stamp,
    }));
    // Only the whole listing tells an empty folder from a destination that is gone.
    if (only && files.length === 0) return this.list(prefix);
    return files.filter(({ name }) => name.startsWith(prefix));
  }

  /** A path that is not there yet is made on its first use. A bucket is never made. */
  async prepare(isChosenAgain: boolean, isFirstUse?: boolean): Promise<void> {
    if (!this.isBucket && (isChosenAgain || isFirstUse)) await this.run(['mkdir', this.remote]);
  }

  get(names: readonly string[]): Promise<Files> {
    return withScratch(tmpdir(), async (folder) => {
      await this.run(['copy', '--files-from-raw=-', '--no-traverse', '--transfers=16', this.remote, folder], {
        names,
      });
      const read = (name: string) =>
        readFile(join(folder, name)).then((data) => [[name, data] as const], whenAbsent([]));
      return new Map((await Promise.all(names.map(read))).flat());
    });
  }

  /** Rclone compares each upload's size and hash with what the store reports. */
  async put(...groups: Files[]): Promise<void> {
    for (const group of groups.filter(({ size }) => size > 0)) {
      await withScratch(tmpdir(), async (folder) => {
        for (const [name, data] of group) {
          await mkdir(dirname(join(folder, name)), { recursive: true });
          await writeFile(join(folder, name), data, { mode: 0o600 });
        }
        await this.run(['copy', '--no-traverse', '--no-check-dest', folder, this.remote]);
      });
    }
  }

  async remove(names: readonly string[]): Promise<void> {
    await this.run(['delete', '--files-from-raw=-', '--no-traverse', this.remote], { names });
  }

  private pathOf(name: string): string {
    return name === '' || this.remote.endsWith(':') ? this.remote + name : `${this.remote}/${name}`;
  }

  private async run(args: string[], { names, mayBeMissing }: RunOptions = {}): Promise<string> {
    const { git } = this.surroundings();
    const { code, stdout, stderr, failure } = await runRclone(
      {
        cwd: tmpdir(),
        args: [...args, '-q', ...PATIENCE],
        input: names && inputLines(names),
        timeoutMs: 600_000,
        env: { RCLONE_S3_NO_CHECK_BUCKET: 'true', ...(this.isBucket && bucketVariables(git.env)) },
      },
      git,
    );
    if (failure === null || (code === NOT_FOUND && mayBeMissing)) return stdout;
    if (code === NOT_FOUND) throw new DestinationMissing(`${this.label} does not exist`);
    if (FULL.test(stderr)) throw new DestinationFull(`${this.label} is full`);
    const cause = CAUSES.find(([pattern]) => pattern.test(stderr + failure))?.[1];
    throw new Error(`${this.label} ${cause ?? `can't be used: ${failure}`}`);
  }
}

interface RunOptions {
  /** For `--files-from-raw`. */
  names?: readonly string[];
  mayBeMissing?: boolean;
}
