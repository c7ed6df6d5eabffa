// Text from a repository or the environment stays text wherever it is shown.

// eslint-disable-next-line no-control-regex -- these are the characters to take out
const INVISIBLE = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Control and direction characters become escapes, so that they can't drive a terminal or reorder a label. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** JSON for a terminal: `JSON.stringify` leaves some control characters as they are. */
export function visibleJson(value: unknown): string {
  return JSON.stringify(value, null, 2).split('\n').map(visible).join('\n');
}

export function escapeMarkdown(text: string): string {
  return visible(text).replace(/[\\`*_{}[\]()<>#!|~&$@]|:(?=\/\/)|(?<=www)\.|^[-+=]/gi, '\\$&');
}

export function escapeHtml(text: string): string {
  return visible(text).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** In a status item or a quick pick, `$(name)` would draw an icon. */
export function escapeIcons(text: string): string {
  return visible(text).replace(/\$\([A-Za-z0-9-]+(~[A-Za-z]+)?\)/g, '\\$&');
}

/** In a notification, `[label](command:…)` would become a link, and there is no escape for it. */
export function withoutLinks(text: string): string {
  return visible(text).replaceAll('](', ']\u200b(');
}

/** Cuts from the middle: names often differ only at their ends. */
export function shorten(text: string, max: number): string {
  const chars = Array.from(text);
  if (chars.length <= max) return text;
  const tail = Math.floor((max - 1) / 2);
  return `${chars.slice(0, max - 1 - tail).join('')}…${chars.slice(-tail).join('')}`;
}
