import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { whenAbsent } from '../../system/fault';
import { withScratch } from '../../system/scratch';
import { LAYOUT } from '../store/names';
import {
  DestinationMissing,
  DISK_LIMITS,
  type Destination,
  type Files,
  type ListedFile,
  type Surroundings,
} from './destination';
import { callRclone } from './rclone-call';

const LISTING = ['lsf', '-R', '--files-only', '--format=pst', '--separator=|', '--use-server-modtime'];
const NAMED = ['--files-from-raw=-', '--no-traverse', '--checkers=32'];

/** Whatever rclone reaches: `REMOTE:PATH`, or `s3://BUCKET/PREFIX`. */
export class RcloneDestination implements Destination {
  readonly kind = 'rclone';
  readonly limits = DISK_LIMITS;
  readonly prunesLate = true;
  readonly needsKey = true;
  readonly label: string;
  readonly address: string;
  private readonly isBucket: boolean;
  /** With no slash at its end, rclone asks whether the path is a file, which credentials for one prefix may not. */
  private readonly remote: string;

  constructor(
    where: string,
    private readonly surroundings: Surroundings,
  ) {
    this.isBucket = where.startsWith('s3://');
    this.remote = where.replace(/^s3:\/\//, ':s3:').replace(/(?<=[^:/])\/*$/, '/');
    this.label = where;
    this.address = this.isBucket ? where : `rclone:${where}`;
  }

  async list(prefix: string, detailed?: string): Promise<ListedFile[]> {
    if (prefix === detailed) {
      const files = await this.listIn(`${detailed}/`, ['--max-depth=1']).catch((error: unknown) => {
        if (error instanceof DestinationMissing) return [];
        throw error;
      });
      // Only the whole listing tells an empty folder from a destination that is gone.
      if (files.length > 0) return files;
    }
    // One request lists all below a path. The top of a bucket or a drive holds other data too, so there our folders are walked.
    const isTop = /^(:s3:[^/]+\/|[^:]+:\/*)$/.test(this.remote);
    const how = isTop ? [`--include=/${LAYOUT}*/*`, '--checkers=32'] : ['--fast-list'];
    return (await this.listIn('', ['--max-depth=2', ...how])).filter(({ name }) => name.startsWith(prefix));
  }

  /** A path that is not there yet is made on its first use. A bucket is never made. */
  async prepare(isChosenAgain: boolean, isFirstUse?: boolean): Promise<void> {
    if (!this.isBucket && (isChosenAgain || isFirstUse)) await this.run(['mkdir', this.remote]);
  }

  /** Each part's name holds its checksum, so the store's own is not needed. */
  get(names: readonly string[]): Promise<Files> {
    return withScratch(tmpdir(), async (folder) => {
      await this.run(['copy', ...NAMED, '--transfers=32', '--ignore-checksum', this.remote, folder], names);
      const read = (name: string) =>
        readFile(join(folder, name)).then((data) => [[name, data] as const], whenAbsent([]));
      return new Map((await Promise.all(names.map(read))).flat());
    });
  }

  /**
   * A bucket checks each upload against the MD5 that comes with it, and under KMS answers with a tag that is none.
   * Elsewhere rclone compares the hashes, and looks for a file of the same name, which Drive would keep beside the new one.
   */
  async put(...groups: Files[]): Promise<void> {
    const how = this.isBucket ? ['--no-check-dest', '--ignore-checksum'] : ['--ignore-times'];
    for (const group of groups.filter(({ size }) => size > 0)) {
      await withScratch(tmpdir(), async (folder) => {
        for (const [name, data] of group) {
          await mkdir(dirname(join(folder, name)), { recursive: true });
          await writeFile(join(folder, name), data, { mode: 0o600 });
        }
        await this.run(['copy', '--no-traverse', ...how, folder, this.remote]);
      });
    }
  }

  async remove(names: readonly string[]): Promise<void> {
    await this.run(['delete', ...NAMED, this.remote], names);
  }

  private async listIn(folder: string, flags: readonly string[]): Promise<ListedFile[]> {
    const output = await this.run([...LISTING, ...flags, this.remote + folder]);
    return Array.from(output.matchAll(/^(.*)\|(\d+)\|(.*)$/gm), ([, name, bytes, stamp]) => ({
      name: folder + name,
      bytes: Number(bytes),
      stamp,
    }));
  }

  private run(args: readonly string[], names?: readonly string[]): Promise<string> {
    return callRclone({ args, names, label: this.label, isBucket: this.isBucket }, this.surroundings().git);
  }
}
