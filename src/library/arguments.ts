// A wrong argument is a TypeError that names it.
import * as v from 'valibot';
import { isRecord } from '../system/json';
import { parseSize } from '../system/size';

const text = (message: string) => v.pipe(v.string(message), v.nonEmpty(message));
const TEXTS = 'must be an array of strings';

const KINDS = {
  flag: () => v.boolean('must be a boolean'),
  text: () => text('must be a string that is not empty'),
  texts: () => v.array(text(TEXTS), TEXTS),
  size: () =>
    v.custom(
      (value) => parseSize(String(value)) !== undefined,
      'must be a number of bytes, or a size such as "100MB"',
    ),
  signal: () => v.instance(AbortSignal, 'must be an AbortSignal'),
  object: () => v.custom(isRecord, 'must be an object'),
};

function check(name: string, schema: v.GenericSchema, value: unknown): void {
  const [issue] = v.safeParse(schema, value, { abortEarly: true }).issues ?? [];
  if (issue)
    throw new TypeError(`${name}${issue.path ? `.${String(issue.path[0].key)}` : ''} ${issue.message}`);
}

export function requireText(name: string, value: unknown): void {
  check(name, v.string('must be a string'), value);
}

/** With `isClosed`, an option that is not listed is refused too, since a mistyped `dryRun` must not run. */
export function checkOptions(
  options: unknown,
  kinds: Record<string, keyof typeof KINDS>,
  isClosed = false,
): void {
  const entries = Object.fromEntries(
    Object.entries(kinds).map(([name, kind]) => [name, v.optional(KINDS[kind]())]),
  );
  check('options', KINDS.object(), options);
  check('options', isClosed ? v.strictObject(entries, 'is no known option') : v.object(entries), options);
}
