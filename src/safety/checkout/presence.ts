// How the processes of one user find each other's copiers: which are at work on a checkout, and where its copies go.
import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import type { DestinationAddress } from '../../place/config/values';
import { attempt, attemptOr, Fault } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { parseJson } from '../../system/json';
import { stateFolder } from '../../system/state-folder';
import type { Env } from '../../system/variables';

export type Role = 'window' | 'watch' | 'background';

export interface Present {
  role: Role;
  file: string;
}

interface Chosen {
  address: DestinationAddress;
  /** False once the user has stopped copying. The copies can still be read, but no hook adds to them. */
  isOn: boolean;
}

/** Tells a process from a later one with the same id. Null for one that has ended. */
function lifeOf(pid: number): string | null {
  const signalled = attempt(() => process.kill(pid, 0));
  if (signalled instanceof Fault && signalled.code === 'ESRCH') return null;
  // After the name come the state, and as the twentieth field the time at which the process started.
  const fields = attemptOr('', () => readFileSync(`/proc/${pid}/stat`, 'utf8'))
    .replace(/^.*\) /s, '')
    .split(' ');
  const namespace = attemptOr('', () => readlinkSync('/proc/self/ns/pid'));
  return fields[0] === 'Z' ? null : shortHash(`${attemptOr('', hostname)} ${namespace} ${fields[19]}`, 12);
}

export class Presence {
  readonly folder: string;

  /** `top` is the checkout's top. */
  constructor(top: string, env: Env) {
    this.folder = join(stateFolder(env), 'copiers', shortHash(top, 16));
  }

  get chosen(): Chosen | undefined {
    return parseJson(attemptOr('', () => readFileSync(join(this.folder, 'destination.json'), 'utf8'))) as
      Chosen | undefined;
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

  choose(address: DestinationAddress | undefined, isOn: boolean): void {
    // No command can reach the user's computer, so the last destination that one can reach stays on record.
    const chosen =
      address && address.kind !== 'computer'
        ? { address, isOn }
        : this.chosen && { ...this.chosen, isOn: false };
    if (!chosen) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.folder, 'destination.json'), JSON.stringify(chosen), { mode: 0o600 });
  }

  /** Says that this process copies the checkout, until the returned file is removed or the process ends. */
  announce(role: Role): string {
    const file = join(this.folder, `${role}-${process.pid}-${lifeOf(process.pid)}-${crypto.randomUUID()}`);
    const living = this.living().map((present) => present.file);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.folder).filter((other) => other.startsWith(`${role}-`)))
      if (!living.includes(join(this.folder, name))) rmSync(join(this.folder, name), { force: true });
    writeFileSync(file, '');
    return file;
  }
}

/** Where a checkout's copies go when a command names no place. A hook takes only one that is still on. */
export function knownAddress(
  top: string,
  { place, git }: ScanOptions,
  mustBeOn = false,
): DestinationAddress | undefined {
  const presence = new Presence(top, git.env);
  const { chosen } = presence;
  const remembered = chosen && (chosen.isOn || !mustBeOn) ? chosen.address : undefined;
  const isInUse = chosen?.isOn && presence.living().length > 0;
  return isInUse ? remembered : (place.facts.declared.safetyCopies.to ?? remembered);
}
