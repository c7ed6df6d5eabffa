import type { GitOptions } from '../../git/runner';
import type { PlaceInputs } from '../../place/facts';
import { vscode } from '../vscode';

/** The settings that have the names of the config file's keys. */
const DECLARATIONS = [
  ...['name', 'link', 'ephemeral', 'persistentPaths', 'temporaryPaths', 'rules', 'deadline'],
  ...['safetyCopies.to', 'safetyCopies.maxSize', 'safetyCopies.maxTotal', 'safetyCopies.include'],
  ...['safetyCopies.owner', 'safetyCopies.keyFile', 'safetyCopies.requireKey'],
];

export function settings(scope?: vscode.Uri): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('runContext', scope);
}

/** In a remote window, a setting of machine scope goes into the remote's settings. */
export async function updateSetting(name: string, value: unknown): Promise<void> {
  await settings().update(name, value, vscode.ConfigurationTarget.Global);
}

export function isRemoteWindow(): boolean {
  return vscode.env.remoteName !== undefined;
}

export function tracksDirty(folder?: vscode.Uri): boolean {
  return settings(folder).get('trackDirty') !== false;
}

/** Read anew at each use, so that settings and trust apply without a reload. */
export function gitOptions(): GitOptions {
  const paths = [vscode.workspace.getConfiguration('git').get<unknown>('path')].flat();
  return {
    trusted: vscode.workspace.isTrusted,
    env: process.env,
    paths: paths.filter((path) => typeof path === 'string'),
  };
}

export function placeInputs(extension: vscode.Extension<unknown>): PlaceInputs {
  // A remote window also has a local host, where the remote's name would describe another machine.
  const isRemote = extension.extensionKind === vscode.ExtensionKind.Workspace;
  return {
    env: process.env,
    editor: { remoteName: isRemote ? vscode.env.remoteName : undefined, appHost: vscode.env.appHost },
    settings: Object.fromEntries(DECLARATIONS.map((name) => [name, settings().get(name)])),
  };
}
