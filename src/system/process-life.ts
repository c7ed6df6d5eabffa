// Tells whether a process is still the one that left a file behind.
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { attempt, attemptOr, Fault } from './fault';
import { shortHash } from './file-hash';

/** Process ids can be compared only within one boot and one namespace. Empty where the system names neither. */
function bootAndNamespace(): string {
  return (
    attemptOr('', () => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8')) +
    attemptOr('', () => readlinkSync('/proc/self/ns/pid'))
  );
}

let table: string | undefined;

/** The same for all processes that share their process ids. */
export const processTable = (): string =>
  (table ??= shortHash(bootAndNamespace() || attemptOr('', hostname), 8));

/** Tells a process from a later one with the same id. Null for one that has ended. */
export function lifeOf(pid: number): string | null {
  const signalled = attempt(() => process.kill(pid, 0));
  if (signalled instanceof Fault && signalled.code === 'ESRCH') return null;
  // After the name come the state, and as the twentieth field the time at which the process started.
  const fields = attemptOr('', () => readFileSync(`/proc/${pid}/stat`, 'utf8'))
    .replace(/^.*\) /s, '')
    .split(' ');
  return fields[0] === 'Z' ? null : shortHash(`${bootAndNamespace()} ${fields[19]}`, 12);
}
