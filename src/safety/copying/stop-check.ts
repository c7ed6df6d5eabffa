// What an agent's stop would lose: the work that is known not to last, and that is neither pushed nor copied.
import { join, relative } from 'node:path';
import { assessExposure, type Exposure, type Item } from '../../at-risk/exposure';
import type { ScanOptions } from '../../at-risk/look';
import { looksSecret } from '../../at-risk/names';
import { scanAtRisk } from '../../at-risk/scan';
import { losingEvent } from '../../snapshot';
import { toText } from '../../system/bytes';
import { errorMessage } from '../../system/fault';
import { sentencesOf } from '../../system/warning';
import { CheckoutCopies } from '../checkout/copies';
import { Copier, INLINE_BYTES } from './copier';
import { coverageOf, gapFor } from './coverage';
import { hookedCheckout, knownAddress, locate } from '../checkout/whereabouts';

export interface StopCheck {
  /** Only the items that would be lost. Undefined when there are none. */
  doomed?: Exposure;
  /** What could not be looked at, where work does not last. */
  unread: string[];
  /** For the user: why a copy failed, or what it lacks. */
  warnings: string[];
}

function pathOfItem(item: Item): string {
  const { path, git } = item.site;
  return 'file' in item ? join(path, toText(item.file.path)) : (git?.repository.commonDir ?? path);
}

/** Copies the work, and resolves to a test of whether an item is safe at a destination. */
async function copyWork(
  root: string,
  options: ScanOptions,
  warnings: string[],
): Promise<(item: Item) => boolean> {
  const where = await locate(root, options);
  const address = knownAddress(where, options, true);
  const top = hookedCheckout(where, options);
  if (top === undefined) return () => false;
  try {
    const copies = await CheckoutCopies.open(top, address, () => options);
    const copier = new Copier(copies, true);
    if (!address)
      return (await copier.capture({}, { inlineBytes: INLINE_BYTES.once, then: 'end' }), () => false);
    const outcome = await copier.copyAll({}, 'end');
    const { folder, label } = copies.destination;
    const coverage = coverageOf([{ state: 'current', ...outcome }], label);
    const gaps = outcome.uncovered.filter(({ kind }) => kind !== 'new-secret' && kind !== 'outside');
    warnings.push(...outcome.notices, ...sentencesOf(gaps));
    return (item) =>
      !gapFor(coverage, item) && !(folder && options.place.isLostWith(folder, pathOfItem(item)));
  } catch (error) {
    if (address) warnings.push(`No safety copy was made: ${errorMessage(error)}`);
    return () => false;
  }
}

async function checkRoot(root: string, options: ScanOptions, check: StopCheck): Promise<void> {
  const { place } = options;
  const isCopied = await copyWork(root, options, check.warnings);
  if (!place.losesWork) return;
  const isNewSecret = (item: Item) =>
    'file' in item &&
    !item.file.replacesHead &&
    looksSecret(relative(root, pathOfItem(item)).replaceAll('\\', '/'));
  const isDoomed = (item: Item) =>
    losingEvent(place.fateOf(pathOfItem(item))) !== null && !isNewSecret(item) && !isCopied(item);
  const look = async (verify: boolean) => {
    const exposure = assessExposure(
      await scanAtRisk([root], { ...options, verify, ownWorktreeOnly: true }),
      place,
    );
    const counted = exposure.groups.filter(({ isCounted }) => isCounted);
    const groups = counted.map((group) => ({ ...group, items: group.items.filter(isDoomed) }));
    return { ...exposure, groups: groups.filter(({ items }) => items.length > 0) };
  };
  const offline = await look(false);
  const exposure = offline.groups.some(({ kind }) => kind === 'unsure') ? await look(true) : offline;
  check.unread.push(...sentencesOf(offline.scan.problems));
  if (exposure.groups.length > 0)
    check.doomed = { ...exposure, groups: [...(check.doomed?.groups ?? []), ...exposure.groups] };
}

export async function checkBeforeStop(options: ScanOptions): Promise<StopCheck> {
  const check: StopCheck = { unread: [], warnings: [] };
  for (const root of options.place.roots) await checkRoot(root, options, check);
  return check;
}
