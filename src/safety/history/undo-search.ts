// Finds the step or the loss that an undo is about, in the local history first.
import type { CopyInputs } from '../capture/gather';
import type { CheckoutCopies } from '../checkout/copies';
import { type Step, changesAnything } from '../steps/step';
import { copyName } from '../store/names';
import { type Before, copyFirst } from './as-step';
import type { Histories } from './histories';
import { Listing, type Copy } from './listing';
import { isSameLoss, type ListedLoss, lossesIn, lostIn, type Unseen, unseenStep } from './open-losses';

export interface UndoRequest {
  /** The copy from before the step. The last loss is taken where none is named. */
  name?: string;
  /** Takes back only what a loss took, as with no name, and not the ordinary edits of the same step. */
  isLossAlone?: boolean;
  dryRun?: boolean;
  unsaved?: CopyInputs['unsaved'];
}

/** Two copiers that both cover a file see its loss within this time of one another. */
const TWINS_WITHIN_MS = 60_000;

/** A step, with the name of the copy from before it. */
export interface LastStep {
  name: string;
  step: Step;
}

/** What one history knows. */
export interface Findings {
  listing: Listing;
  before: Before;
  unseen: Unseen;
  losses: ListedLoss[];
}

/** Finds the losses in one listing. If it lacks a copy of the files as they are now, those are compared with its newest. */
async function lookInto(listing: Listing, before: Before, request: UndoRequest): Promise<Findings> {
  const isFresh = before.name !== undefined && (await listing.find(before.name)) !== undefined;
  const isKnownHere = listing.folderSeries.some(({ parts }) => parts.some(({ listed }) => listed.isLocal));
  const unseen =
    isFresh && isKnownHere ? { steps: new Map<number, Step>() } : await unseenStep(listing, request.unsaved);
  const known = (await lossesIn(listing)).filter((one) => !isSameLoss(one, unseen.loss));
  return { listing, before, unseen, losses: [...(unseen.loss ? [unseen.loss] : []), ...known] };
}

export async function stepAfter(
  { listing, unseen }: Findings,
  { series, time }: Pick<Copy, 'series' | 'time'>,
): Promise<Step | undefined> {
  const fresh = unseen.series === series ? unseen.steps.get(time) : undefined;
  if (fresh || listing.isLocked(series)) return fresh;
  return (await listing.readerOf(series).readSteps(new Set([time]))).get(time);
}

export async function lastStepIn(looks: readonly Findings[]): Promise<LastStep | undefined> {
  const found: { time: number; name: string; step: Step }[] = [];
  for (const { listing, unseen } of looks)
    for (const series of listing.folderSeries.slice(0, 2))
      for (const [time, step] of new Map([
        ...(await listing.readerOf(series).readSteps()),
        ...(unseen.series === series ? unseen.steps : []),
      ]))
        if (changesAnything(step)) found.push({ time, step, name: copyName(series.id, time) });
  return found.sort((a, b) => b.time - a.time)[0];
}

/** One loss that both a project's own history and that of a folder around it have seen. */
export function isTwin(one: ListedLoss, other: ListedLoss): boolean {
  const isOtherFolder = one.listing.copies.identity.top !== other.listing.copies.identity.top;
  const namesOf = (found: ListedLoss) =>
    lostIn(found).map((name) =>
      found.listing.scope && name.startsWith(`${found.listing.scope}/`)
        ? name.slice(found.listing.scope.length + 1)
        : name,
    );
  return (
    isOtherFolder &&
    Math.abs(one.loss.at - other.loss.at) < TWINS_WITHIN_MS &&
    namesOf(one).join() === namesOf(other).join()
  );
}

export const openIn = (looks: readonly Findings[]) =>
  looks
    .flatMap(({ losses }) => losses.filter(({ isUndone }) => !isUndone))
    .sort((a, b) => (a.listing === b.listing ? 0 : b.loss.at - a.loss.at));

export async function findNamed(
  looks: readonly Findings[],
  name: string,
): Promise<{ look: Findings; copy: Copy } | undefined> {
  for (const look of looks) {
    const copy = await look.listing.find(name.trim());
    if (copy && (look.listing.isOfThisFolder(copy.series) || look === looks.at(-1))) return { look, copy };
  }
  return undefined;
}

/** The local history mostly has all that is needed, and only otherwise is the destination waited for. */
export async function lookAround(histories: Histories, request: UndoRequest): Promise<Findings[]> {
  const { name, dryRun, unsaved } = request;
  const befores = new Map<CheckoutCopies, Before>();
  for (const { copies } of histories.all)
    befores.set(copies, dryRun || copies.localSeries.length === 0 ? {} : await copyFirst(copies, unsaved));
  const look = (listings: readonly Listing[]) =>
    Promise.all(listings.map((listing) => lookInto(listing, befores.get(listing.copies) ?? {}, request)));
  const here = await look(await histories.listHere());
  const isEnough = name === undefined ? openIn(here).length > 0 : (await findNamed(here, name)) !== undefined;
  return isEnough || !histories.hasMore ? here : look(await histories.list());
}
