import type { Repository } from '../git/repository';
import { Fault } from '../system/fault';

const HOST = String.raw`[\w][\w.-]*`;
const PATH = String.raw`[^@?#\s]*`;

/** The forms in which it is plain where a credential would be. */
const FORMS: readonly (readonly [RegExp, string])[] = [
  [new RegExp(`^(https?://|git://)(?:[^/@]*@)?(${HOST}(?::\\d+)?/${PATH})$`), '$1$2'],
  [new RegExp(`^(ssh://)(?:(git@)|[^/@]*@)?(${HOST}(?::\\d+)?/${PATH})$`), '$1$2$3'],
  [new RegExp(`^(?:(git@)|[^/@:]*@)?(${HOST}:(?![:]|//)${PATH})$`), '$1$2'],
  [/^(?:file:\/\/)?\/.*$/, '$&'],
];

/** A URL that git can fetch from, with no credential. Undefined for any form where that is not sure. */
export function withoutCredential(url: string): string | undefined {
  const form = FORMS.find(([pattern]) => pattern.test(url));
  return form && url.replace(...form);
}

/** By the remote's name. */
export function cloneUrls({ config }: Repository): Map<string, string | undefined> {
  const entries = (config instanceof Fault ? [] : config).flatMap(({ key, value }) => {
    const name = /^remote\.(.+)\.url$/s.exec(key)?.[1];
    return name && value ? [[name, withoutCredential(value)] as const] : [];
  });
  // Git fetches from a remote's first URL.
  return new Map(entries.reverse());
}
