import { devNull } from 'node:os';
import { runGit, type GitOptions, type StreamRequest } from '../git/runner';
import { STATUS_TIMEOUT_MS } from '../git/status';
import { toText, type Bytes } from '../system/bytes';

const NO_HOOKS = ['-c', 'core.fsmonitor=', '-c', `core.hooksPath=${devNull}`, '--no-replace-objects'];

type Extras = Pick<StreamRequest, 'input' | 'onOutput' | 'timeoutMs'>;

/** Read-only git in one repository, with no hook. A failure is thrown. */
export class SiteGit {
  constructor(
    private readonly cwd: string,
    private readonly options: GitOptions,
    private readonly mode: { bare?: boolean; settings?: string[] } = {},
  ) {}

  async withoutFilters(): Promise<SiteGit> {
    const keys = await this.lines(['config', '--list', '--name-only']);
    const filters = keys.flatMap((key) => /^(filter\..+)\.(?:clean|process)$/.exec(toText(key))?.[1] ?? []);
    const settings = filters.flatMap((filter) => [
      `${filter}.clean=`,
      `${filter}.process=`,
      `${filter}.required=false`,
    ]);
    return new SiteGit(this.cwd, this.options, { ...this.mode, settings });
  }

  async run(args: string[], extras: Extras = {}): Promise<{ stdout: Bytes; stderr: string }> {
    const { bare, settings = [] } = this.mode;
    // A removed submodule still names its work tree, and git would fail to enter it.
    const own = [...(bare ? ['--work-tree=.'] : []), ...settings.flatMap((setting) => ['-c', setting])];
    const request = {
      cwd: this.cwd,
      args: [...NO_HOOKS, ...own, ...args],
      timeoutMs: STATUS_TIMEOUT_MS,
      ...extras,
    };
    const result = await runGit(request, this.options);
    if (result.failure !== null) throw new Error(result.failure);
    return result;
  }

  async lines(args: string[], input?: readonly Bytes[]): Promise<Bytes[]> {
    const { stdout } = await this.run(args, { input: input?.map((line) => `${line}\n`).join('') });
    return stdout.split('\n').filter(Boolean);
  }

  /** Hands over NUL-ended records as they arrive, so that a long list never blocks. Returns git's warnings. */
  async records(args: string[], onRecord: (record: Bytes) => void, input?: Bytes): Promise<string[]> {
    let rest = '';
    const onOutput = (chunk: Bytes) => {
      const records = (rest + chunk).split('\0');
      rest = records.pop() as string;
      records.forEach(onRecord);
      return undefined;
    };
    const { stderr } = await this.run(args, { onOutput, input });
    return stderr.split('\n').filter(Boolean);
  }
}
