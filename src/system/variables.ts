export type Env = Readonly<Record<string, string | undefined>>;

/** Looks one variable up by name. Nothing lists the environment, so no stray token can reach a report. */
export type Variables = (name: string) => string | undefined;

/** Holds the key of safety copies, so no other program inherits it. */
export const KEY_VARIABLE = 'RUN_CONTEXT_KEY';

/** Tells a process that the command started in the background what its job is. */
export const BACKGROUND_JOB = 'RUN_CONTEXT_BACKGROUND_JOB';

export function variablesOf(env: Env, platform: string = process.platform): Variables {
  if (platform !== 'win32') return (name) => env[name];
  // Windows ignores letter case, but a copy of `process.env` does not.
  const folded = new Map(Object.entries(env).map(([name, value]) => [name.toUpperCase(), value]));
  return (name) => folded.get(name.toUpperCase());
}

export function word(value: string | undefined): string {
  return (value ?? '').trim().toLowerCase();
}

/** The rule for CI and venue markers. */
export function isMarkerOn(value: string | undefined): boolean {
  return !['', '0', 'false'].includes(word(value));
}

export function isOverrideOn(value: string | undefined): boolean {
  return ['1', 'true', 'yes', 'on'].includes(word(value));
}

export function isOverrideOff(value: string | undefined): boolean {
  return ['0', 'false', 'no', 'off'].includes(word(value));
}
