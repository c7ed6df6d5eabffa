// The losses in a listing, and which of them an undo takes.
import type { UndoResult } from '../../results';
import { rehearse } from '../capture/add-to-history';
import type { CopyInputs } from '../capture/gather';
import { isAmong, shownPath } from '../checkout/paths';
import { findStep } from '../steps/record-step';
import { readRunningStep } from '../steps/running-step';
import type { Step } from '../steps/step';
import type { ListedSeries } from '../store/catalog';
import { copyName, shortId, timeText } from '../store/names';
import { pinId } from '../store/new-copy';
import { readWholeRecord } from '../store/rebuild-ledger';
import type { Loss } from '../store/record';
import { whenDamaged } from '../store/series-reader';
import type { Copy, Listing } from './listing';

const SERIES_SEARCHED = 5;
/** An undo passes over minor losses for one that is not minor and no more than this much older. */
const PASSED_OVER_MS = 60 * 60_000;

export interface ListedLoss {
  listing: Listing;
  series: ListedSeries;
  /** The name of the copy from before it, and the time in that. */
  name: string;
  time: number;
  loss: Loss;
  isUndone: boolean;
}

export const isLoss = ({ loss }: { loss: Loss }): boolean => loss.cause !== 'withheld';

/** What a loss took, by name. */
export function lostIn({ loss }: { loss: Loss }): string[] {
  const tips = loss.tips.map(({ ref, subject }) => `${ref === 'stash' ? 'stash' : 'commit'} "${subject}"`);
  return [
    ...(loss.repositories ?? []).map((site) => shownPath(site ? `${site}/.git` : '.git')),
    ...(loss.worktrees ?? []).map(({ folder }) => `worktree ${folder}`),
    ...Object.keys(loss.files).map(shownPath),
    ...tips,
    ...loss.editors.map((name) => `unsaved ${name}`),
  ];
}

export const describeLoss = ({
  name,
  loss,
}: Pick<ListedLoss, 'name' | 'loss'>): UndoResult['otherLosses'][number] => ({
  copy: name,
  id: shortId(name),
  lostAt: new Date(loss.at).toISOString(),
  lost: lostIn({ loss }),
  minor: loss.isMinor,
});

function touches({ files, tips, repositories = [] }: Loss, scope: string): boolean {
  return (
    scope === '' ||
    [...Object.keys(files), ...tips.map(({ site }) => site), ...repositories].some(isAmong([scope]))
  );
}

/** The losses of some series, the latest first. A pin whose copy has gone brings nothing back. */
export async function lossesIn(listing: Listing, series = listing.folderSeries): Promise<ListedLoss[]> {
  const ofSeries = async (one: ListedSeries) =>
    (await listing.pinsOf(one))
      .filter(
        (pin) =>
          isLoss(pin) &&
          touches(pin.loss, listing.scope) &&
          listing.readerOf(one).recordsAt(pin.part.time).length > 0,
      )
      .map(({ part: { time }, loss, isUndone }) => ({
        listing,
        series: one,
        name: copyName(one.id, time),
        time,
        loss,
        isUndone,
      }));
  return (await Promise.all(series.map(ofSeries))).flat().sort((a, b) => b.time - a.time);
}

/** The losses of this workspace's latest checkouts that matter, that nobody has undone, and that `restored` does not bring back. */
export async function lossesLeft(listing: Listing, restored?: Copy): Promise<ListedLoss[]> {
  const withPins = listing.ownSeries.filter(({ parts }) => parts.some(({ kind }) => kind === 'pin'));
  const series = new Set([...(restored ? [restored.series] : []), ...withPins.slice(0, SERIES_SEARCHED)]);
  const back = [restored?.name, ...(restored?.record?.summary.restoredFrom ?? [])];
  return (await lossesIn(listing, [...series])).filter(
    ({ name, isUndone, loss }) =>
      !isUndone &&
      (!loss.isMinor || loss.cause === 'wipe') &&
      loss.cause !== 'restore' &&
      !back.includes(name),
  );
}

/** `open` comes newest first. */
export function lossToUndo(open: readonly ListedLoss[]): ListedLoss | undefined {
  const [newest] = open;
  return (
    open.find(({ loss }) => !loss.isMinor && Number(newest?.loss.at) - loss.at <= PASSED_OVER_MS) ?? newest
  );
}

export interface Unseen {
  /** By the time of the copy that each follows. */
  steps: Map<number, Step>;
  loss?: ListedLoss;
  series?: ListedSeries;
}

/** What has happened since the folder's newest copy in a listing, with nothing written. */
export async function unseenStep(listing: Listing, unsaved?: CopyInputs['unsaved']): Promise<Unseen> {
  const { copies } = listing;
  const [series] = listing.folderSeries.filter(({ oldCopies }) => oldCopies.length === 0);
  const [newest] = series ? await listing.copiesOf(series, (records) => records.slice(0, 1)) : [];
  const isClosed = series?.parts.some(
    ({ kind, id }) => ['step', 'pin'].includes(kind) && id === timeText(series.time),
  );
  if (!series || !newest?.record || isClosed) return { steps: new Map() };
  const reader = listing.readerOf(series);
  const { next, gathered, ledger } = await rehearse(copies, { unsaved }, undefined, {
    skipsOuterWorktrees: true,
  });
  const isKnown = ledger.last?.time === newest.time;
  const last = isKnown
    ? ledger.last
    : await readWholeRecord(reader, newest.record).catch(whenDamaged(undefined));
  if (!last) return { steps: new Map() };
  const parts = Object.fromEntries(series.parts.map((part) => [part.file, part]));
  const { steps, pinned } = await findStep({
    copies,
    vault: reader.vault,
    ledger: isKnown ? ledger : { parts },
    last,
    next,
    sites: gathered.work.selection.scan.sites,
    running: readRunningStep(copies.cacheFolder),
  });
  const isInScope = pinned && touches(pinned.loss, listing.scope);
  const loss = isInScope
    ? { ...pinned, listing, series, name: copyName(series.id, pinned.time), isUndone: false }
    : undefined;
  return { steps, loss, series };
}

/** The same loss as `other`, or a later form of it. */
export const isSameLoss = (one: ListedLoss, other: ListedLoss | undefined): boolean =>
  other !== undefined && one.series.id === other.series.id && pinId(one) === pinId(other);
