import { isNearEnd } from '../place/countdown';
import type { Place } from '../place/place';
import { escapeIcons, escapeMarkdown, shorten, visible } from '../system/text';
import { copiesText, endText, headline, placeName } from './headline';
import type { ItemText } from './repository-item';
import type { Scene } from './scene';
import { capitalised, clockTime, timeLeft } from './words';

/** With these the item stays under 220 pixels. */
const MAX_WORD = 10;
const MAX_COUNT = 99;

function wordFor({ name }: Place): string {
  if (name === null) return 'Temporary';
  if (name.length <= MAX_WORD) return name;
  return shorten(
    capitalised(/sandbox|container/i.exec(name)?.[0] ?? (name.split(' ')[0] as string)),
    MAX_WORD,
  );
}

function briefTime(minutes: number): string {
  if (minutes === 0) return 'ended';
  if (minutes < 100) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

interface Risk {
  text?: string;
  isAlarming: boolean;
  isCopied?: boolean;
  icon?: string;
  /** What a click does about it. */
  action?: { command: string; sentence: string };
}

/** What the user has to deal with comes before the count. */
function newsOf({ history, copies }: Scene): Risk | undefined {
  if (history?.lossAt !== undefined) {
    const sentence = `Work was lost at ${clockTime(history.lossAt)}. Click to bring it back.`;
    return {
      text: 'undo loss',
      icon: 'discard',
      isAlarming: true,
      action: { command: 'runContext.undo', sentence },
    };
  }
  if (copies?.state === 'failed') return { text: 'copies failing', icon: 'error', isAlarming: true };
  if (!history?.waiting) return undefined;
  const action = {
    command: 'runContext.history.focus',
    sentence: 'Work from another checkout waits in History.',
  };
  return { text: 'work waiting', icon: 'cloud-download', isAlarming: false, action };
}

function riskOf({ alarm, copies }: Scene): Risk {
  const count = Math.min(alarm?.count ?? 0, copies?.uncopied ?? Infinity);
  // A copy follows an edit within seconds, and the item would flash at each keystroke.
  if (count > 0 && copies?.state === 'pending') return { text: 'copying', isAlarming: false };
  if (count > 0)
    return {
      text: `${Math.min(count, MAX_COUNT)}${count > MAX_COUNT || !alarm?.isComplete ? '+' : ''} at risk`,
      isAlarming: true,
    };
  if (copies?.state === 'temporary') return { text: 'no copy', isAlarming: true };
  if (alarm && !alarm.isComplete) return { text: '? at risk', isAlarming: false };
  if (copies?.uncopied === 0 && copies.copiedAt !== undefined)
    return { text: `copied ${clockTime(copies.copiedAt)}`, isAlarming: false, isCopied: true };
  return { isAlarming: false };
}

function riskSentences({ alarm }: Scene): string[] {
  if (!alarm) return [];
  return [
    alarm.count > 0 ? `Only this machine has ${alarm.count} of your changes.` : '',
    alarm.isComplete ? '' : 'Not everything could be checked.',
    alarm.losesIgnored ? 'Ignored files would be lost too.' : '',
  ].filter(Boolean);
}

/** Null on a machine where there is nothing to say. */
export function environmentItem(scene: Scene): ItemText | null {
  const { place, minutesLeft } = scene;
  const { mood, sentence, cause } = headline(scene);
  const [news, own] = [newsOf(scene), riskOf(scene)];
  const risk = news ? { ...news, isAlarming: news.isAlarming || own.isAlarming } : own;
  if ((mood === 'calm' || mood === 'unknown') && !scene.copies && !news) return null;

  const usualIcon = risk.isAlarming
    ? 'warning'
    : risk.isCopied
      ? 'check'
      : mood === 'loss'
        ? 'history'
        : 'watch';
  const time = minutesLeft === null ? undefined : briefTime(minutesLeft);
  const needsWord = (mood === 'loss' || mood === 'limited') && !((risk.isCopied || news) && time);
  const parts = [needsWord && escapeIcons(wordFor(place)), risk.text, time].filter(Boolean);
  const left = minutesLeft ? `${timeLeft(minutesLeft)}, ${String(endText(scene))}` : endText(scene);
  const heading = [placeName(place), left].filter(Boolean).join(' · ');
  const lines = [
    risk.action?.sentence,
    `${sentence} ${cause}`,
    riskSentences(scene).join(' '),
    copiesText(scene),
  ].filter(Boolean) as string[];
  return {
    text: `$(${risk.icon ?? usualIcon}) ${parts.join(' · ') || 'Copies on'}`,
    spoken: visible(`Environment: ${[heading, sentence, risk.text].filter(Boolean).join(', ')}`),
    tooltip: [`**${escapeMarkdown(heading)}**`, ...lines.map(escapeMarkdown)].join('\n\n'),
    ...(risk.action && { command: risk.action.command }),
    colour: isNearEnd(minutesLeft) ? 'error' : risk.isAlarming ? 'warning' : undefined,
  };
}
