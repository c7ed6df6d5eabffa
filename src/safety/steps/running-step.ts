// The command, restore or undo that is changing a folder now, and which of the changes are its doing.
import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { attempt } from '../../system/fault';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { lifeOf } from '../../system/process-life';
import { stampOf } from '../../system/stamp';
import { cacheFolderOf } from '../checkout/known-folders';
import { holdersOf } from '../checkout/whereabouts';
import type { PinnedLoss } from '../store/ledger';
import type { Changes } from './changes';
import type { Note, Step } from './step';

/** A command's step ends at a gap this long in the files' times. */
const GAP_MS = 10_000;
const SAVES_REMEMBERED = 200;

export interface StepStart {
  cause: NonNullable<Step['cause']>;
  note?: Note;
  /** The files that were asked for by name, so that replacing even a committed version can be undone. */
  replaces?: string[];
}

export interface RunningStep extends StepStart {
  /** When the hook announced a command. */
  announcedAt?: number;
  /** The process that runs a restore or an undo. */
  runner?: { pid: number; life: string | null };
  /** Set once it has changed something: the copy from before it, and what it has done so far. */
  begun?: { series: string; pin: PinnedLoss; step: Step; lastChangeAt?: number };
}

const fileIn = (cacheFolder: string) => join(cacheFolder, 'step.json');

/** An undo that was killed counts as a restore, whose loss is shown, since anything may have happened after it. */
export function readRunningStep(cacheFolder: string): RunningStep | undefined {
  const running = readJsonFile<RunningStep>(fileIn(cacheFolder));
  const isKilled = running?.runner && lifeOf(running.runner.pid) !== running.runner.life;
  return isKilled ? { ...running, cause: 'restore', runner: undefined } : running;
}

export function writeRunningStep(cacheFolder: string, running: RunningStep | undefined): void {
  if (running) writeJsonFile(fileIn(cacheFolder), running);
  else rmSync(fileIn(cacheFolder), { force: true });
}

export const startStep = (start: StepStart): RunningStep =>
  start.cause === 'command'
    ? { ...start, announcedAt: Date.now() }
    : { ...start, runner: { pid: process.pid, life: lifeOf(process.pid) } };

export interface OwnChanges extends Changes {
  lastChangeAt?: number;
  /** Changes have been made after the step's end, so it takes in no more. */
  isOver: boolean;
  isLate: boolean;
}

/** `isElsewhere` tells the paths in another agent's worktree. */
export function ownChanges(
  running: RunningStep,
  all: Changes,
  isElsewhere: (path: string) => boolean,
): OwnChanges {
  if (running.cause !== 'command') return { ...all, isOver: !running.runner, isLate: false };
  const files = all.files.filter(({ path, isTyped }) => !isTyped && !isElsewhere(path));
  const heads = all.heads.filter(({ head }) => !isElsewhere(head.site));
  const times = [...files, ...heads].flatMap(({ at }) => at ?? []).sort((a, b) => a - b);
  const earlier = running.begun?.lastChangeAt;
  const end = times.reduce(
    (last, time) => (time - last < GAP_MS ? Math.max(last, time) : last),
    earlier ?? times[0] ?? 0,
  );
  const takesUntimed = earlier === undefined || Date.now() - end < GAP_MS;
  const isOwn = ({ at }: { at?: number }) => (at === undefined ? takesUntimed : at <= end);
  return {
    files: files.filter(isOwn),
    heads: heads.filter(isOwn),
    tips: takesUntimed ? all.tips : [],
    lastChangeAt: end || Date.now(),
    isOver: times.some((time) => time > end),
    isLate: running.begun?.step.isLate ?? Number(times[0]) - Number(running.announcedAt) >= GAP_MS,
  };
}

const savesIn = (cacheFolder: string) => join(cacheFolder, 'saved.json');

export const readSaves = (cacheFolder: string): Record<string, string> =>
  readJsonFile(savesIn(cacheFolder)) ?? {};

/** Tells every writer that a file is as the editor saved it. Nothing is written for a folder that has no copies. */
export function noteSave(file: string, options: ScanOptions): void {
  for (const folder of holdersOf(file, options)) {
    attempt(() => {
      const cacheFolder = cacheFolderOf(folder, options.git.env);
      const others = Object.entries(readSaves(cacheFolder)).filter(([path]) => path !== file);
      const saves = [...others.slice(-SAVES_REMEMBERED), [file, stampOf(lstatSync(file))]];
      writeJsonFile(savesIn(cacheFolder), Object.fromEntries(saves));
    });
  }
}
