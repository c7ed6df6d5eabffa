import type { CiRun } from '../snapshot';
import { isMarkerOn, type Variables } from '../system/variables';
import { ciContext } from './ci';
import { githubEvent } from './ci-files';
import { CI_SERVICES, type CiService, type CiValue } from './ci-services';

/** What CI says of the repository that it checked out. */
export interface CiClaims {
  branch: string | null;
  /** `branch` may start with the name of a remote. */
  namesRemote: boolean;
  defaultBranch: string | null;
  root: string | null;
  commit: string | null;
}

/** `trim()` would also eat a no-break space, which is legal in a branch's name. */
const trimmed = (text = '') => text.replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, '');

function read(source: CiValue, variable: Variables): string {
  const valueOf = (name: string) => trimmed(variable(name));
  if (typeof source === 'function') return trimmed(source(variable));
  if (typeof source !== 'string') return source[1].exec(valueOf(source[0]))?.[1] ?? '';
  const names = Array.from(source.matchAll(/\{(\w+)\}/g), ([, name = '']) => name);
  if (names.length === 0) return valueOf(source);
  return names.every(valueOf) ? source.replace(/\{(\w+)\}/g, (_, name: string) => valueOf(name)) : '';
}

function first(sources: readonly CiValue[] | undefined, variable: Variables): string | null {
  for (const source of sources ?? []) {
    const value = read(source, variable);
    if (value) return value;
  }
  return null;
}

/** `isUnnamed` means that no provider was detected, so no service's variables are ruled out. */
function detectService(variable: Variables): { service?: CiService; isUnnamed: boolean } {
  const { provider } = ciContext(variable);
  const isUnnamed = provider === null || provider === 'generic';
  const service = CI_SERVICES.find(({ providers, marker }) =>
    isUnnamed ? marker !== undefined && isMarkerOn(variable(marker)) : providers.includes(provider),
  );
  return { service, isUnnamed };
}

/** Several services write `false` outside a pull request. */
function pullRequestOf(service: CiService | undefined, variable: Variables): string | null {
  const value = first(service?.pullRequest, variable);
  return isMarkerOn(value ?? '') ? value : null;
}

function branchOf(service: CiService, variable: Variables): string | null {
  const { branch, pushBranch, tag, prefix = /^/, noBranch } = service;
  if (first(tag, variable)) return null;
  const named =
    first(branch, variable) ?? (pullRequestOf(service, variable) ? null : first(pushBranch, variable));
  const ownPrefix = service.namesRemote ? /^refs\/remotes\/[^/]+\/|^origin\// : prefix;
  const name = named?.replace(ownPrefix, '').replace(/^refs\/heads\//, '');
  return name && !name.startsWith('refs/') && !noBranch?.test(name) ? name : null;
}

export function readCiRun(variable: Variables): CiRun | null {
  const { service } = detectService(variable);
  if (!service && !ciContext(variable).ci) return null;
  const url = first(service?.url, variable);
  return {
    id: first(service?.id, variable),
    url: url && /^https?:\/\//.test(url) ? url.replace(/\/\/[^/]*@/, '//') : null,
    pullRequest: pullRequestOf(service, variable),
    tag: first(service?.tag, variable),
  };
}

export function readCiClaims(variable: Variables): CiClaims {
  const detected = detectService(variable);
  const namesBranch = ({ countsUnmarked, branch = [], pushBranch = [] }: CiService) =>
    countsUnmarked && first([...branch, ...pushBranch], variable);
  const service = detected.service ?? (detected.isUnnamed ? CI_SERVICES.find(namesBranch) : undefined);
  const branch = service ? branchOf(service, variable) : null;
  return {
    branch,
    namesRemote: Boolean(service?.namesRemote) && branch === trimmed(variable('GIT_BRANCH')),
    defaultBranch: trimmed(variable('CI_DEFAULT_BRANCH')) || (githubEvent(variable).defaultBranch ?? null),
    root: first(service?.root, variable),
    commit: first(service?.commit, variable),
  };
}
