export type FaultKind =
  /** Not something we read ourselves: git may know. */
  | 'unfamiliar'
  /** Git would reject it too. */
  | 'damaged'
  | 'oversized'
  /** A pipe, device or socket. Git would wait on it for ever, so it is never asked. */
  | 'special'
  /** Locked or denied. On Windows that passes once git's rename is done. */
  | 'busy'
  | 'unreadable';

/** Why one fact could not be read. Absence is never a fault: readers return null for it. */
export class Fault extends Error {
  constructor(
    readonly kind: FaultKind,
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

export function errorCode(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  const code = errorCode(error);
  const busy = code === 'EBUSY' || code === 'EPERM' || code === 'EACCES';
  return new Fault(busy ? 'busy' : 'unreadable', errorMessage(error), code);
}

export function attempt<T>(read: () => T): T | Fault {
  try {
    return read();
  } catch (error) {
    return toFault(error);
  }
}

export function attemptOr<T, F>(fallback: F, read: () => T): T | F {
  const result = attempt(read);
  return result instanceof Fault ? fallback : result;
}

export function orThrow<T>(value: T | Fault): T {
  if (value instanceof Fault) throw value;
  return value;
}
