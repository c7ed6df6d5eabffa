// Takes over what an earlier release kept in the state folder: a folder's destination, and copies that waited to be sent.
import { copyFileSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { draftPath } from '../../system/drafts';
import { attemptOr, unlessAbsent } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { readJsonFile } from '../../system/json-file';
import { localHistoryFolder, stateFolder } from '../../system/state-folder';
import type { Env } from '../../system/variables';
import { MirrorMark } from '../mirror/mark';
import { parsePart, parseSeriesFolder, seriesFolder, type SeriesName } from '../store/names';
import type { Chosen } from './known-folders';

export function choiceOfEarlierRelease(top: string, env: Env): Chosen | undefined {
  const file = join(stateFolder(env), 'copiers', shortHash(top, 16), 'destination.json');
  const chosen = attemptOr(undefined, () => readJsonFile<Chosen>(file));
  return chosen && { ...chosen, isStopped: !chosen.isOn };
}

const namesIn = (folder: string) => unlessAbsent([], () => readdirSync(folder));

function moveOutbox(outbox: string, series: SeriesName, labelHash: string, env: Env): void {
  const parts = namesIn(outbox).flatMap((name) => parsePart(name) ?? []);
  const into = join(localHistoryFolder(env), seriesFolder(series));
  // Pieces go first, so that a copy is never listed before its content.
  for (const { file } of parts.sort((a, b) => a.time - b.time)) {
    const draft = draftPath(into);
    mkdirSync(into, { recursive: true, mode: 0o700 });
    copyFileSync(join(outbox, file), draft);
    renameSync(draft, join(into, file));
  }
  const oldest = parts.find(({ time, kind }) => time > 0 && kind !== 'settled');
  if (oldest) new MirrorMark(series, labelHash, env).begin(oldest.time);
}

/** An outbox was `series/SERIES-DESTINATION/OWNER-WORKSPACE/outbox`, beside a ledger that is of no use any more. */
export function moveOutboxes(env: Env): void {
  const top = join(stateFolder(env), 'series');
  for (const name of namesIn(top)) {
    const [id, labelHash = ''] = name.split('-');
    for (const owner of namesIn(join(top, name))) {
      const folder = join(top, name, owner);
      const named = readJsonFile<{ series?: SeriesName }>(join(folder, 'ledger.json'))?.series;
      const series = named ?? parseSeriesFolder(`v2-${owner}-${id}`);
      if (series) moveOutbox(join(folder, 'outbox'), series, labelHash, env);
      for (const old of ['outbox', 'ledger.json'])
        rmSync(join(folder, old), { recursive: true, force: true });
    }
    // What stays is the text of unsaved editors that an undo has named to the user.
    const hasTexts = namesIn(join(top, name)).some(
      (owner) => namesIn(join(top, name, owner, 'unsaved')).length > 0,
    );
    if (!hasTexts) rmSync(join(top, name), { recursive: true, force: true });
  }
}
