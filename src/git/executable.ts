import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { attemptOr } from '../system/fault';
import { KEY_VARIABLE, variablesOf, type Env } from '../system/variables';

const SUFFIX = process.platform === 'win32' ? '.exe' : '';

/** These would point git at another repository, or change what it says of this one. */
const NOT_INHERITED =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|CONFIG|PREFIX|REFERENCE_BACKEND|\w+_PATHSPECS|OPTIONAL_LOCKS|NO_LAZY_FETCH|TERMINAL_PROMPT)$|^(LC_ALL|LANGUAGE)$/i;

const OFFLINE = { GIT_ALLOW_PROTOCOL: 'none' };
/** Git has no terminal, and these keep its helpers from opening a window in its place. */
const WITHOUT_PROMPTS = { GCM_INTERACTIVE: 'never', SSH_ASKPASS_REQUIRE: 'never' };

function isProgram(path: string): boolean {
  return attemptOr(false, () => {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  });
}

/** Only absolute paths count: a relative one, or a bare name on Windows, could run a repository's own file. */
export function findProgram(name: string, env: Env, preferred: readonly string[] = []): string | undefined {
  const folders = (variablesOf(env)('PATH') ?? '')
    .split(delimiter)
    .map((path) => path.replace(/^"(.*)"$/, '$1'));
  return [...preferred, ...folders.map((folder) => join(folder, name + SUFFIX))].find(
    (path) => isAbsolute(path) && isProgram(path),
  );
}

export function withoutKey(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => name.toUpperCase() !== KEY_VARIABLE));
}

export function gitEnvironment(env: Env, network = false): Env {
  return {
    ...Object.fromEntries(Object.entries(withoutKey(env)).filter(([name]) => !NOT_INHERITED.test(name))),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_LAZY_FETCH: network ? '0' : '1',
    GIT_TERMINAL_PROMPT: '0',
    // Git's messages are matched in English.
    LC_ALL: 'C',
    // Older gits don't know GIT_NO_LAZY_FETCH, and would fetch into a partial clone.
    ...(network ? WITHOUT_PROMPTS : OFFLINE),
  };
}
