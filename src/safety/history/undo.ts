// Brings back what a loss took, and leaves later work alone.
import pMap from 'p-map';
import type { UndoResult } from '../../results';
import type { CheckoutCopies } from '../checkout/copies';
import { Copier } from '../copying/copier';
import type { CopyInputs } from '../capture/gather';
import { pathInCopy, shownPath } from '../checkout/paths';
import { copyName, seriesFolder } from '../store/names';
import { pinId } from '../store/new-copy';
import type { Loss } from '../store/record';
import { editorsIn } from './compare';
import { Listing, type Copy, type OpenedCopy } from './listing';
import { deleteAgain, describeFiles, putBack } from './put-back';
import { isLoss, lostIn } from './rows';
import { restoreStaged, restoreTips } from './undo-commits';
import { placeSites, versionsIn, type PlacedSite } from './versions';

const SERIES_SEARCHED = 5;

export interface UndoRequest {
  /** The copy from before the loss. The last loss is taken where none is named. */
  name?: string;
  dryRun?: boolean;
  unsaved?: CopyInputs['unsaved'];
}

export interface OpenLoss {
  /** The name of the copy from before it. */
  name: string;
  time: number;
  loss: Loss;
  isUndone: boolean;
}

/** The losses of some series, the latest first. */
async function lossesIn(
  listing: Listing,
  series = listing.ownSeries.filter(({ id }) => id === listing.ownId),
): Promise<OpenLoss[]> {
  const found = await pMap(series, async (one) =>
    (await listing.pinsOf(one))
      .filter(isLoss)
      .map(({ part: { time }, loss, isUndone }) => ({ name: copyName(one.id, time), time, loss, isUndone })),
  );
  return found.flat().sort((a, b) => b.loss.at - a.loss.at);
}

/** The real losses of this workspace's latest checkouts that nobody has undone, and that `restored` does not bring back. */
export async function lossesLeft(listing: Listing, restored?: Copy): Promise<OpenLoss[]> {
  const withPins = listing.ownSeries.filter(({ parts }) => parts.some(({ kind }) => kind === 'pin'));
  const series = new Set([...(restored ? [restored.series] : []), ...withPins.slice(0, SERIES_SEARCHED)]);
  const back = [restored?.name, ...(restored?.record?.summary.restoredFrom ?? [])];
  return (await lossesIn(listing, [...series])).filter(
    ({ name, isUndone, loss }) =>
      !isUndone && !loss.isMinor && loss.cause !== 'restore' && !back.includes(name),
  );
}

export const describeLoss = ({ name, loss }: OpenLoss): UndoResult['otherLosses'][number] => ({
  copy: name,
  lostAt: new Date(loss.at).toISOString(),
  lost: lostIn({ loss }),
  minor: loss.isMinor,
});

/** Looks at the files as they are now, so that a loss which no copier saw is found too. */
async function currentLosses(
  copies: CheckoutCopies,
  { dryRun, unsaved }: UndoRequest,
): Promise<[Listing, OpenLoss[]]> {
  const copier = new Copier(copies);
  if (!dryRun) await copier.copyAll({ unsaved });
  const listing = await Listing.read(copies);
  const { pinned } = dryRun ? await copier.rehearse({ unsaved }, await copies.writer.peek()) : {};
  const unseen =
    pinned && isLoss(pinned)
      ? [{ ...pinned, name: copyName(listing.ownId, pinned.time), isUndone: false }]
      : [];
  const known = await lossesIn(listing);
  return [listing, [...unseen, ...known.filter((other) => !pinned || pinId(other) !== pinId(pinned))]];
}

/** A tracked file that commits have changed since the loss holds later work, though it looks untouched. */
async function committedSince({ head }: Loss, [first]: readonly PlacedSite[]): Promise<Set<string>> {
  return new Set(head ? await first?.commits?.changedSince(head) : []);
}

async function bringBack(listing: Listing, copy: Copy, opened: OpenedCopy, loss: Loss, dryRun?: boolean) {
  const { identity, options } = listing.copies;
  const sites = placeSites(copy, opened, identity.top, options);
  const editedSince = await committedSince(loss, sites);
  const refs: string[] = [];
  const warnings: string[] = [];
  for (const placed of sites) {
    const tips = loss.tips.filter(({ site }) => site === pathInCopy(identity.top, placed.folder));
    refs.push(...(await restoreTips(placed, tips, options.git, dryRun)));
    if (!placed.commits && tips.length > 0)
      warnings.push(
        `${placed.folder} is no repository any more. Get its commits with: run-context restore ${copy.name} --beside`,
      );
  }
  const wanted = new Set([...Object.keys(loss.files), ...loss.alsoDeleted]);
  const { versions } = await versionsIn(sites, opened, (path) => wanted.has(path));
  const editors = editorsIn(copy, opened).filter(({ name }) => loss.editors.includes(name));
  const done = await putBack({
    listing,
    sites,
    versions,
    editors,
    dryRun,
    isUndo: true,
    mayReplace: (path, now, isCommitted) =>
      now.sha256 === loss.files[path] || (isCommitted && !editedSince.has(path)),
  });
  const deleted = await deleteAgain(
    identity.top,
    sites,
    loss.undeleted.filter((path) => !editedSince.has(path)),
    dryRun,
  );
  const wentBeside = new Set(done.renamed.map(({ from }) => from));
  const inPlace = new Set(
    [...versions.keys(), ...deleted].filter((path) => !wentBeside.has(shownPath(path))),
  );
  const staged: string[] = [];
  for (const placed of loss.cause === 'restore' ? [] : sites)
    staged.push(...(await restoreStaged(placed, inPlace, options.git, dryRun)));
  const restored = [
    ...new Set([...done.restored, ...staged.filter((path) => versions.has(path)).map(shownPath)]),
  ];
  const pruned = opened.lacking.map(
    (path) => `${shownPath(path)} is large, and its version in this copy is no longer kept`,
  );
  return describeFiles(
    copy,
    {
      ...done,
      restored,
      refs,
      deleted: deleted.map(shownPath),
      warnings: [...warnings, ...done.warnings, ...pruned],
    },
    dryRun,
  );
}

/** A loss in another checkout's series is marked there, where this user may write. */
async function markUndone(
  { copies }: Listing,
  { series }: Copy,
  undone: OpenLoss,
  unsaved: UndoRequest['unsaved'],
): Promise<void> {
  const id = pinId(undone);
  const vault = copies.writer.vaultOf(series);
  const isOwn = vault.folder === seriesFolder((await copies.writer.local.read()).series);
  if (!isOwn) await vault.put([await vault.seal('undone', id, '')]).catch(() => undefined);
  await copies.writer.change(async (change) => {
    if (isOwn) await change.addMark('undone', id);
    if (change.ledger.lastLoss && pinId(change.ledger.lastLoss) === id) delete change.ledger.lastLoss;
  });
  await new Copier(copies).copyAll({ unsaved });
}

export async function undo(copies: CheckoutCopies, request: UndoRequest): Promise<UndoResult> {
  const { name, dryRun, unsaved } = request;
  const [listing, own] = await currentLosses(copies, request);
  const open = own.filter(({ isUndone }) => !isUndone);
  const named = name === undefined ? undefined : await listing.require(name);
  const ofNamed =
    named &&
    [...own, ...(await lossesIn(listing, [named.series]))].filter((other) => other.name === named.name);
  const taken = ofNamed
    ? (ofNamed.find(({ isUndone }) => !isUndone) ?? ofNamed[0])
    : (open.find(({ loss }) => !loss.isMinor) ?? open[0]);
  if (!taken)
    throw new Error(
      named
        ? `Nothing was lost after ${named.name}. Take files from it with restore --only`
        : 'There is no loss to undo. See run-context history',
    );

  const copy = named ?? (await listing.require(taken.name));
  const wants = (path: string) => path in taken.loss.files;
  const result = await listing.open(copy, (opened) => bringBack(listing, copy, opened, taken.loss, dryRun), {
    wants,
  });
  if (!dryRun) await markUndone(listing, copy, taken, unsaved);
  return { ...result, otherLosses: open.filter((other) => pinId(other) !== pinId(taken)).map(describeLoss) };
}
