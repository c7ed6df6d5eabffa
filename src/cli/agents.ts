// How each coding agent talks to its hooks.
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { text } from 'node:stream/consumers';
import { findRepository } from '../git/repository';
import { requireFolder } from '../library/session';
import type { Note } from '../safety/steps/step';
import { shortHash } from '../system/file-hash';
import { isRecord, parseJson } from '../system/json';
import { nearestExisting, nearestRealPath } from '../system/paths';
import { stateFolder } from '../system/state-folder';
import type { Env } from '../system/variables';
import { UsageError, type Call } from './arguments';
import type { Console } from './console';

type Input = Record<string, unknown>;

export interface Agent {
  hold: (reason: string, input: Input) => object;
  /** For an agent that hides a hook's standard error, what shows the user a message. */
  tell?: (message: string) => object;
}

const INPUT_TIMEOUT_MS = 5000;
const block = (reason: string) => ({ decision: 'block', reason });
const tell = (systemMessage: string) => ({ systemMessage });
const sessionOf = (input: Input) => input.session_id ?? input.sessionId ?? input.conversation_id;

/** Resolves to true once for each session. Where its file can't be written, it never does. */
async function claimSession(input: Input, env: Env): Promise<boolean> {
  const file = join(stateFolder(env), 'held', shortHash(JSON.stringify([sessionOf(input), input.cwd]), 16));
  return mkdir(dirname(file), { recursive: true, mode: 0o700 })
    .then(() => writeFile(file, '', { flag: 'wx' }))
    .then(
      () => true,
      () => false,
    );
}

/** False for a stop that follows a held one. Agents run each other's hook files, so the signs of all count for each. */
export async function mayHold(input: Input, env: Env): Promise<boolean> {
  const { stop_hook_active, loop_count, status } = input;
  // A run that the user aborted is not started again.
  if (stop_hook_active || loop_count || status === 'aborted') return false;
  const saysSo = stop_hook_active !== undefined || loop_count !== undefined;
  // Some versions of Copilot do not say that they were held.
  return saysSo || sessionOf(input) === undefined || claimSession(input, env);
}

/** What lets a tool run. Cursor runs the hooks of others too, and blocks the tool on an answer that is no JSON. */
const noObjection = (input: Input): string => (input.workspace_roots === undefined ? '' : '{}\n');

/** In VS Code, Copilot names the event in its input, and reads the answer from a field of its own. */
function holdCopilot(reason: string, input: Input): object {
  const hookEventName = input.hook_event_name ?? input.hookEventName;
  return {
    ...block(reason),
    ...(typeof hookEventName === 'string' && { hookSpecificOutput: { hookEventName, ...block(reason) } }),
  };
}

const AGENTS = new Map<string | undefined, Agent>([
  ['claude', { hold: block, tell }],
  ['codex', { hold: block }],
  ['copilot', { hold: holdCopilot }],
  ['cursor', { hold: (reason) => ({ followup_message: reason }) }],
  ['gemini', { hold: block, tell }],
]);

async function readInput({ stdin }: Console): Promise<Input> {
  const input = stdin.isTTY
    ? undefined
    : parseJson(await text(addAbortSignal(AbortSignal.timeout(INPUT_TIMEOUT_MS), stdin)));
  if (!isRecord(input)) throw new Error("--hook needs the agent's JSON on standard input");
  return input;
}

/** An agent's folder follows its `cd`, also into a submodule, out of the project, or into a folder that it then removes. */
function worktreeAround(folder: string, project: string | undefined): string {
  const repository = findRepository(nearestRealPath(nearestExisting(resolve(folder))));
  if (!repository?.workTree) return project && existsSync(project) ? project : folder;
  const isSubmodule = /[\\/]modules[\\/]/.test(repository.gitDir.slice(repository.gitDir.indexOf('.git')));
  return isSubmodule
    ? worktreeAround(dirname(repository.workTree), repository.workTree)
    : nearestExisting(resolve(folder));
}

export async function readHookCall(
  { command, operands, values }: Call,
  io: Console,
): Promise<{ name: string; agent: Agent; input: Input; folders: string[] }> {
  const agent = AGENTS.get(values.hook);
  if (!agent) throw new UsageError(`--hook takes ${[...AGENTS.keys()].join(', ')}`);
  const input = await readInput(io);
  // The tool hook answers before anything can fail.
  if (command === 'rescue') io.stdout.write(noObjection(input));
  const named = [input.workspace_roots ?? input.cwd]
    .flat()
    .filter((folder) => typeof folder === 'string')
    // On Windows, Cursor writes /c:/Users/….
    .map((folder) => folder.replace(/^\/(?=[a-z]:[\\/])/i, ''));
  const around = (named.length > 0 ? named : ['.']).map((folder) =>
    worktreeAround(folder, io.env.CLAUDE_PROJECT_DIR),
  );
  const folders = operands.length > 0 ? operands : around;
  folders.forEach(requireFolder);
  return { name: String(values.hook), agent, input, folders };
}

const MAX_NOTED = 200;

/** What is about to run, in any agent's words. Copilot's CLI gives a tool's arguments as JSON in a string. */
export function noteOf(agent: string, input: Input): { note: Note; command: string } {
  const given = input.tool_input ?? input.toolArgs ?? input;
  const args = typeof given === 'string' ? parseJson(given) : given;
  const words = [isRecord(args) ? (args.command ?? args.cmd) : undefined].flat();
  const command = words
    .filter((word) => typeof word === 'string')
    .join(' ')
    .trim();
  const firstLine = (value: unknown) =>
    typeof value === 'string' && value !== '' ? String(value.split(/\r?\n/, 1)[0]).slice(0, MAX_NOTED) : null;
  const note = {
    agent,
    session: firstLine(sessionOf(input)),
    tool: firstLine(input.tool_name ?? input.toolName),
    command: firstLine(command),
  };
  return { note, command };
}
