// How the processes of one user find the copiers that are at work on a folder.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attemptOr } from '../../system/fault';
import { lifeOf } from '../../system/process-life';
import type { Env } from '../../system/variables';
import { runFolderOf, type KnownFolder } from './known-folders';

export type Role = 'window' | 'watch' | 'background';

export interface Present {
  role: Role;
  file: string;
}

export class Presence {
  readonly folder: string;

  constructor(known: Pick<KnownFolder, 'id'>, env: Env) {
    this.folder = runFolderOf(known, env);
  }

  /** The copiers that are alive. No process is ever signalled by an id from here. */
  living(): Present[] {
    return attemptOr([], () => readdirSync(this.folder)).flatMap((name) => {
      const [, role, pid, life] = /^(window|watch|background)-(\d+)-(\w+)-/.exec(name) ?? [];
      return role && lifeOf(Number(pid)) === life
        ? [{ role: role as Role, file: join(this.folder, name) }]
        : [];
    });
  }

  /** Whether every background copier writes under that owner's name, which stands for its key too. */
  writesAs(owner: string): boolean {
    return this.living().every(
      ({ role, file }) => role !== 'background' || attemptOr('', () => readFileSync(file, 'utf8')) === owner,
    );
  }

  /** Says that this process copies the folder, until the returned file is removed or the process ends. */
  announce(role: Role, owner = ''): string {
    const file = join(this.folder, `${role}-${process.pid}-${lifeOf(process.pid)}-${crypto.randomUUID()}`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const names = readdirSync(this.folder).filter((other) => other.startsWith(`${role}-`));
    const living = this.living().map((present) => present.file);
    for (const name of names)
      if (!living.includes(join(this.folder, name))) rmSync(join(this.folder, name), { force: true });
    writeFileSync(file, owner);
    return file;
  }
}
