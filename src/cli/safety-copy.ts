// `rescue --to`: one safety copy, or with `--watch` one for each change.
import { once } from 'node:events';
import type { ScanOptions } from '../at-risk/look';
import { requireFolder } from '../library/session';
import type { DestinationAddress } from '../place/config/values';
import { rescueSummary } from '../present/rescue';
import type { RescueResult } from '../results';
import { LAST_COPY_MS } from '../safety/copying/background';
import type { CopyInputs } from '../safety/capture/gather';
import { CheckoutCopies } from '../safety/checkout/copies';
import { Copier, type CopyOutcome } from '../safety/copying/copier';
import { knownAddress, locate } from '../safety/checkout/whereabouts';
import { planFirstCopy } from '../safety/copying/dry-run';
import { WatchedCheckout, type WatchRequest } from '../safety/copying/watched-checkout';
import { sentencesOf } from '../system/warning';
import { UsageError, type Call, type Values } from './arguments';
import { print, printJson, scanOptions, warn, type Console } from './console';
import { shellWord, warnOfLeftOut } from './rescue-words';
import { destinationOption, sizeOption } from './values';

const NOTHING = { bytes: 0, counts: { files: 0, unsaved: 0, commits: 0, stashes: 0 } };

interface CopyCall {
  address: DestinationAddress;
  values: Values;
  options: ScanOptions;
  maxSize?: number;
}

type CopyResult = Omit<RescueResult, 'output'> & { output: string | null; written: boolean };

export function resultOf(
  { copy, written, uncovered, leftOut, notices, isTemporary }: Omit<CopyOutcome, 'ignored'>,
  label: string,
): CopyResult {
  const gaps = [
    ...sentencesOf(uncovered),
    ...(isTemporary ? [`${label} is itself lost along with the work, so a copy there protects nothing`] : []),
  ];
  const told = { complete: gaps.length === 0, warnings: [...gaps, ...notices] };
  return {
    ...(written ?? NOTHING),
    ...leftOut,
    ...told,
    output: copy?.name ?? null,
    written: written !== undefined,
  };
}

export function describe(result: CopyResult, label: string): string {
  if (result.written) return `${rescueSummary(result, 'Copied')} to ${label}`;
  return result.output ? `Nothing has changed since the last copy in ${label}` : 'There is no work to copy';
}

/** Tells of each copy, and of each trouble once, when it begins. */
export function reporter(
  onCopy: (result: CopyResult, line: string) => void,
  onWarning: (sentence: string) => void,
): Pick<WatchRequest, 'onStatus' | 'onOutcome'> {
  let told: string[] = [];
  const tell = (warnings: string[]) => {
    for (const warning of warnings) if (!told.includes(warning)) onWarning(warning);
    told = warnings;
  };
  return {
    onStatus(status) {
      if (status.state === 'failed') tell([`No copy was made: ${status.problem}. Trying again.`]);
      if (status.state === 'slow') tell(['The copy is taking long']);
    },
    onOutcome(outcome, { copies: { destination } }) {
      // A file that is changing or waits for its turn is copied in a moment, with no word needed.
      const lasting = outcome.uncovered.filter(({ kind }) => kind !== 'changed' && kind !== 'waiting');
      tell(resultOf({ ...outcome, uncovered: lasting }, destination.label).warnings);
      const result = resultOf(outcome, destination.label);
      if (result.written)
        onCopy(result, `${new Date().toISOString()} ${describe(result, destination.label)}`);
    },
  };
}

function choicesOf({ values, maxSize }: CopyCall): CopyInputs {
  return {
    include: values['include-ignored'],
    exclude: values.exclude,
    maxSize,
    isChosenAgain: values.force,
  };
}

async function watch(call: CopyCall, { root, destination }: CheckoutCopies, io: Console): Promise<number> {
  const { address, values } = call;
  const { isChosenAgain, ...flags } = choicesOf(call);
  const probe = (signal = new AbortController().signal) => scanOptions([root], { env: io.env, signal });
  const report = reporter(
    (result, line) => print(io, values.json ? JSON.stringify(result) : line),
    (sentence) => warn(io, sentence),
  );
  const watched = await WatchedCheckout.start({
    root,
    address,
    role: 'watch',
    flags,
    isChosenAgain,
    probe,
    ...report,
  });
  io.graceMs = LAST_COPY_MS + 1000;
  if (!values.json) print(io, `Copying to ${destination.label} until stopped`);
  if (!io.signal.aborted) await once(io.signal, 'abort');
  const status = await watched.copyLast(LAST_COPY_MS).finally(() => watched.dispose());
  return Number(status.state !== 'current');
}

/** What a first copy would hold. `bytes` is the size of its content, before compression. */
async function plan(copier: Copier, inputs: CopyInputs): Promise<CopyResult> {
  const { counts, uncovered, bytes, leftOut } = await planFirstCopy(copier.copies, inputs);
  const { label } = copier.copies.destination;
  return {
    ...resultOf({ copy: null, uncovered, leftOut, notices: [], isTemporary: false }, label),
    counts,
    bytes,
    output: label,
  };
}

async function readCopyCall({ operands: [root = '.'], values }: Call, io: Console): Promise<CopyCall> {
  const maxSize = sizeOption(values['max-size']);
  requireFolder(root);
  const options = await scanOptions([root], io);
  const address =
    destinationOption('--to', values.to, options.place) ??
    knownAddress(await locate(options.place.roots[0] as string, options), options);
  if (!address) throw new UsageError('rescue needs --output FILE, or --to DEST');
  return { address, values, options, maxSize };
}

export async function copyCommand(given: Call, io: Console): Promise<number> {
  const call = await readCopyCall(given, io);
  const { address, values, options } = call;
  const copier = new Copier(
    await CheckoutCopies.open(options.place.roots[0] as string, address, () => options),
  );
  const { label, address: from } = copier.copies.destination;
  if (values.watch) return watch(call, copier.copies, io);
  const inputs = { ...choicesOf(call), followsAnother: copier.mirror?.followsAnother };
  const result = values['dry-run']
    ? await plan(copier, inputs)
    : resultOf(await copier.copyAll(inputs), label);
  warnOfLeftOut(result, io);
  if (values.json) printJson(io, result);
  else print(io, values['dry-run'] ? rescueSummary(result, 'Would copy') : describe(result, label));
  if (!values.json && result.written)
    print(io, `To bring it back: run-context restore --from ${shellWord(from)}`);
  return Number(values.strict === true && !result.complete);
}
