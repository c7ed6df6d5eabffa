// What an undo or `restore --only` did, from what the restore engine reports.
import { shortName } from '../../rescue/restore/plan-refs';
import type { SiteOutcome } from '../../rescue/restore/run';
import type { FilesResult } from '../../results';
import type { Bytes } from '../../system/bytes';
import { shownPath } from '../checkout/paths';
import type { Step } from '../steps/step';
import { type Copy, madeAt } from './listing';
import type { PlacedSite } from './versions';

export type Done = Omit<FilesResult, 'outcome' | 'copy' | 'createdAt'>;

export const nothingDone = (): Done => ({
  restored: [],
  replaced: [],
  deleted: [],
  refs: [],
  renamed: [],
  left: [],
  unsaved: [],
  warnings: [],
});

function describeRefs({ refs, target }: SiteOutcome, tips: Step['tips']): string[] {
  if (!refs) return target.site.part?.movesHead ? [`the repository in ${target.folder}`] : [];
  const subjectOf = (id: string) => tips.find((tip) => tip.id === id)?.subject;
  const named = (id: string) => (subjectOf(id) ? `commit "${subjectOf(id)}"` : `commit ${id.slice(0, 7)}`);
  const { from, to, updates, stashes } = refs;
  const moved = [...updates].filter(([name]) => !name.startsWith('refs/rescued/'));
  const isSwitch =
    from.commit !== null && (from.branch !== to.branch || (!to.branch && from.commit !== to.commit));
  return [
    ...(from.commit === null && to.commit !== null ? [`the repository in ${target.folder}`] : []),
    ...moved.map(([name, { id }]) => `${named(id)} on ${shortName(name)}`),
    ...stashes.map(({ message }) => `stash "${message}"`),
    ...(isSwitch && !moved.some(([name]) => name === to.branch)
      ? [`the checkout of ${to.branch ? shortName(to.branch) : named(to.commit ?? '')}`]
      : []),
  ];
}

export function addOutcome(
  done: Done,
  outcome: SiteOutcome,
  { pathOf }: PlacedSite,
  tips: Step['tips'],
): void {
  const { files, refs, warnings = [], target } = outcome;
  const shown = (name: Bytes) => shownPath(pathOf(name));
  const removed = new Set(files.removals);
  for (const step of files.steps.filter(({ path }) => target.site.part?.wants(path))) {
    const { path, content, onDisk, index } = step;
    const placedAt = onDisk === 'same' ? undefined : files.names.get(path);
    const isRestaged = onDisk === 'same' && (index === 'differs' || files.modeChanges.includes(step));
    if (placedAt !== undefined && placedAt !== path)
      done.renamed.push({ from: shown(path), to: shown(placedAt) });
    else if (placedAt !== undefined || isRestaged) done.restored.push(shown(path));
    else if (!content && removed.has(path)) done.deleted.push(shown(path));
    else if (!content && onDisk === 'own') done.left.push(shown(path));
    if (placedAt === path && removed.has(path)) done.replaced.push(shown(path));
  }
  done.refs.push(...describeRefs(outcome, tips));
  done.warnings.push(...(refs?.warnings ?? []), ...warnings);
  for (const { to } of refs?.renamed ?? []) if (to.startsWith('refs/rescued/')) (done.keptAs ??= []).push(to);
}

export function describeFiles(copy: Copy, done: Done, dryRun?: boolean): FilesResult {
  const hasChanged = [done.restored, done.renamed, done.unsaved, done.refs, done.deleted].some(
    ({ length }) => length > 0,
  );
  const outcome = !hasChanged ? 'already-there' : dryRun ? 'planned' : 'restored';
  return { outcome, copy: copy.name, createdAt: new Date(madeAt(copy)).toISOString(), ...done };
}
