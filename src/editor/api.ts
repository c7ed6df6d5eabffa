import { isAbsolute } from 'node:path';
import type { Snapshot } from '../snapshot';
import type { Contexts } from './window/contexts';
import type { WindowState } from './window/window-state';
import { assessExposure } from '../at-risk/exposure';
import { scanAtRisk } from '../at-risk/scan';
import { jsonReport, type ReportExtras } from '../present/report';
import { versionsOf } from './actions/copy-actions';
import { vscode } from './vscode';
import { unsavedEditors } from './window/unsaved-editors';

/** What `activate` returns. Members are added, never changed or removed, while `version` is 1. */
export interface RunContextApi {
  readonly version: 1;
  /** For the workspace folder that holds `folder`, or the active one. Undefined outside the workspace. */
  getContext(folder?: vscode.Uri | string): Promise<Snapshot | undefined>;
  /** Fires with the new snapshot of any workspace folder. */
  readonly onDidChange: vscode.Event<Snapshot>;
}

/** A task passes its own definition as the argument of a `${command:…}`, which names no folder. */
function targetOf(argument: unknown): vscode.Uri | undefined {
  if (argument instanceof vscode.Uri) return argument;
  if (typeof argument !== 'string') return undefined;
  return isAbsolute(argument) || !/^[\w+.-]+:/.test(argument)
    ? vscode.Uri.file(argument)
    : vscode.Uri.parse(argument);
}

async function getContext(contexts: Contexts, folder: unknown): Promise<Snapshot | undefined> {
  return (await contexts.find(targetOf(folder)))?.current();
}

export function createApi(contexts: Contexts): RunContextApi {
  return Object.freeze<RunContextApi>({
    version: 1,
    getContext: (folder) => getContext(contexts, folder),
    onDidChange: (...args) => {
      contexts.trackAll();
      return contexts.onDidChangeAny(...args);
    },
  });
}

const VARIABLES: Record<string, (snapshot: Snapshot) => string | null> = {
  'runContext.workspaceId': ({ workspace }) => workspace.id,
  'runContext.commit': ({ git }) => git.commitSha,
  'runContext.branch': ({ git }) => git.branch,
};

function registerVariables(contexts: Contexts): vscode.Disposable[] {
  return Object.entries(VARIABLES).map(([command, pick]) =>
    vscode.commands.registerCommand(command, async (folder: unknown) => {
      const snapshot = await (await contexts.find(targetOf(folder)))?.reread();
      // Anything but a string would cancel the task, with no word of why.
      return (snapshot && pick(snapshot)) ?? '';
    }),
  );
}

function contextKey(name: string): (value: boolean) => void {
  let current = false;
  return (value) => {
    if (value !== current) void vscode.commands.executeCommand('setContext', name, (current = value));
  };
}

async function countAtRisk(state: WindowState): Promise<ReportExtras['atRisk']> {
  const options = await state.options();
  const { count, scan } = assessExposure(await scanAtRisk(options.place.roots, options), options.place);
  return { count: count + unsavedEditors(options.place).length, complete: scan.problems.length === 0 };
}

function registerTool(state: WindowState): vscode.Disposable[] {
  // Some editors built on VS Code leave this API out.
  const { lm } = vscode as { lm?: Partial<typeof vscode.lm> };
  const invoke = async () => {
    const report = jsonReport(await state.currentScene(true), {
      versions: versionsOf(state),
      atRisk: await countAtRisk(state),
    });
    return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(report)]);
  };
  return lm?.registerTool ? [lm.registerTool('runContext_getReport', { invoke })] : [];
}

/** What other extensions, tasks and agents use. None of it shows any UI or writes anything. */
export function registerIntegrations(state: WindowState): vscode.Disposable {
  const { contexts } = state;
  const setCopying = contextKey('runContext.hasSafetyCopies');
  const setHistory = contextKey('runContext.hasHistory');
  const setEphemeral = contextKey('runContext.isEphemeral');
  const setAtRisk = contextKey('runContext.hasWorkAtRisk');
  return vscode.Disposable.from(
    vscode.commands.registerCommand('runContext.getContext', (folder: unknown) =>
      getContext(contexts, folder),
    ),
    ...registerVariables(contexts),
    ...registerTool(state),
    contexts.onDidChangeActive(({ reason }) => setEphemeral(reason !== '')),
    state.onDidChange(({ alarm, copies, history }) => {
      setHistory(copies !== undefined || Boolean(history?.hasCopies || history?.waiting));
      setAtRisk(Boolean(alarm?.doomed));
      setCopying(copies !== undefined);
    }),
  );
}
