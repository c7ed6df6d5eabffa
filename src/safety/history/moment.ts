import { isoTime } from '../../place/config/values';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const SPAN =
  /(\d+(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z]) */g;

/** A time of day means its last occurrence, up to the end of that minute or second, as `history` shows it. */
function lastOccurrence(text: string, now: number): number {
  const [, hours, minutes, seconds = '59'] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
  const time = new Date(now);
  const hasBegun = time.setHours(Number(hours), Number(minutes), 0, 0) <= now;
  time.setSeconds(Number(seconds), 999);
  return hasBegun ? time.getTime() : time.setDate(time.getDate() - 1);
}

/** ISO 8601, `HH:MM`, or a span ago such as `20m` or `1h30m`, in milliseconds since 1970. Undefined for anything else. */
export function parseMoment(given: string, now: number): number | undefined {
  const text = given.trim().toLowerCase().replace(/ ago$/, '');
  const spans = [...text.matchAll(SPAN)];
  if (text === '' || spans.map(([whole]) => whole).join('') !== text)
    return isoTime(text.toUpperCase()) || lastOccurrence(text, now) || undefined;
  return spans.reduce(
    (time, [, amount, unit = '']) => time - Number(amount) * (UNIT_MS[unit.charAt(0)] as number),
    now,
  );
}
