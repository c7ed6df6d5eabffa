import { readHead, type Head } from '../git/head';
import { readOperation } from '../git/operation';
import { readRemoteName } from '../identity/remote';
import type { Bytes } from '../system/bytes';
import { readDefaultBranch, type DefaultBranch } from '../git/default-branch';
import type { GitLocation } from '../git/repository';
import type { Task } from '../git/task';
import type { GitState, Operation, Problem } from '../snapshot';
import { Fault } from '../system/fault';
import type { Env } from '../system/variables';
import { CiClaims } from '../place/ci-run';
import { claimsFor } from './ci-checkout';

/** The half of the snapshot that says which code this is, but for dirty and the id. */
export interface CodeFields {
  head: Head;
  git: Omit<GitState, 'dirty'>;
  defaultBranchRefs: Bytes[];
  problems: Problem[];
}

export function operationOf({ repository, branch }: Head): Operation | null {
  return repository === null || repository instanceof Fault ? null : readOperation(repository, branch);
}

/** A rebase or bisect detaches HEAD for reasons of its own, so CI's branch does not apply. */
export function takesCiBranch(head: Head, operation: Operation | null): boolean {
  return head.detached && operation?.kind !== 'rebase' && operation?.kind !== 'bisect';
}

export function* defaultBranchOf({ repository, fault }: Head): Task<DefaultBranch> {
  if (repository === null) return { name: null };
  if (repository instanceof Fault) return { name: null, problem: fault?.message };
  return yield* readDefaultBranch(repository, yield* readRemoteName(repository));
}

function standing({ repository, fault, detached, commitSha }: Head): GitState['head'] {
  if (repository === null) return 'no-repository';
  if (fault) return 'unknown';
  if (detached) return 'detached';
  return commitSha ? 'attached' : 'unborn';
}

export function* readCheckout(
  root: string,
  env: Env,
  fromCi: CiClaims,
  location?: GitLocation,
): Task<CodeFields> {
  const head = yield* readHead(root, env, location);
  const claims = claimsFor(head, fromCi);
  const operation = operationOf(head);
  const branch = takesCiBranch(head, operation) ? claims.branch : head.branch;
  const defaultBranch: DefaultBranch = claims.defaultBranch
    ? { name: claims.defaultBranch }
    : yield* defaultBranchOf(head);

  const problems: Problem[] = [];
  if (head.fault) problems.push({ field: 'git.commitSha', message: head.fault.message });
  if (head.fault && branch === null) problems.push({ field: 'git.branch', message: head.fault.message });
  if (defaultBranch.problem) problems.push({ field: 'git.defaultBranch', message: defaultBranch.problem });
  return {
    head,
    defaultBranchRefs: defaultBranch.refs ?? [],
    problems,
    git: {
      commitSha: head.commitSha,
      branch,
      defaultBranch: defaultBranch.name,
      branchSource: branch === null ? null : head.detached ? 'ci' : 'head',
      operation,
      head: standing(head),
    },
  };
}
