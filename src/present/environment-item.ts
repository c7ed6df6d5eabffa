import { isNearEnd } from '../place/countdown';
import type { Place } from '../place/place';
import { escapeIcons, escapeMarkdown, shorten, visible } from '../system/text';
import { countAtRisk } from './at-risk';
import { copiesText, endText, explanation, headline, placeName } from './headline';
import { lossCounts } from './history-rows';
import type { ItemText } from './repository-item';
import type { Scene } from './scene';
import { briefTime, capitalised, clockTime, timeLeft } from './words';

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
  if (copies?.state === 'failed') return { text: 'copies failing', icon: 'error', isAlarming: true };
  if (history?.loss) {
    const what = lossCounts(history.loss);
    const sentence = `You lost ${what} at ${clockTime(history.loss.at)}. Click to undo or dismiss that.`;
    return {
      text: `${what.replace(' and ', ', ')} lost`,
      icon: 'discard',
      isAlarming: true,
      action: { command: 'runContext.undo', sentence },
    };
  }
  if (!history?.waiting) return undefined;
  const action = {
    command: 'runContext.history.focus',
    sentence: 'Work from another machine or clone can be restored. Click to see it.',
  };
  return { text: 'work to restore', icon: 'cloud-download', isAlarming: false, action };
}

function riskOf(scene: Scene): Risk {
  const { alarm, copies } = scene;
  const count = countAtRisk(scene);
  // A copy follows an edit within seconds, and the item would flash at each keystroke.
  if (count > 0 && copies?.state === 'pending')
    return {
      text: copies.dueInSeconds ? `next copy in ${copies.dueInSeconds}s` : 'copying',
      isAlarming: false,
    };
  if (count > 0)
    return {
      text: `${Math.min(count, MAX_COUNT)}${count > MAX_COUNT || !alarm?.isComplete ? '+' : ''} at risk`,
      isAlarming: Boolean(alarm?.doomed || alarm?.mayEndWithPlace),
    };
  if (copies?.state === 'temporary') return { text: 'no copy', isAlarming: true };
  if (alarm && !alarm.isComplete) return { text: '? at risk', isAlarming: false };
  if (copies?.uncopied === 0 && copies.copiedAt !== undefined)
    return { text: `copied ${clockTime(copies.copiedAt)}`, isAlarming: false, isCopied: true };
  return { isAlarming: false };
}

function riskSentences(scene: Scene): string[] {
  const { alarm } = scene;
  if (!alarm) return [];
  const count = countAtRisk(scene);
  return [
    count > 0
      ? `${count} at risk: ${count === 1 ? 'a change that is' : 'changes that are'} saved nowhere else.`
      : '',
    alarm.isComplete ? '' : 'Not everything could be checked.',
    alarm.losesIgnored ? `Files that git ignores would be lost${count > 0 ? ' too' : ''}.` : '',
  ].filter(Boolean);
}

/** Null on a machine where there is nothing to say. */
export function environmentItem(scene: Scene): ItemText | null {
  const { place, minutesLeft } = scene;
  const { mood, sentence } = headline(scene);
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
    riskSentences(scene).join(' '),
    `${sentence} ${explanation(scene)}`,
    place.deadlineSource && `The time limit comes from ${place.deadlineSource}.`,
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
