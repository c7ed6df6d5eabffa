// What makes `s3://` work with no rclone config: the settings of AWS's own tools, in rclone's words.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { whenAbsent } from '../../system/fault';
import { variablesOf, type Env, type Variables } from '../../system/variables';

const PROVIDERS: readonly [RegExp, string][] = [
  [/(^|\.)storage\.googleapis\.com$/, 'GCS'],
  [/\.r2\.cloudflarestorage\.com$/, 'Cloudflare'],
];

/** The values of AWS's config file, by `SECTION/KEY`. One that is indented under `s3 =` is `SECTION/s3.KEY`. */
function parseAwsConfig(text: string): Map<string, string> {
  const values = new Map<string, string>();
  let [section, parent] = ['', ''];
  for (const line of text.split(/\r?\n/)) {
    const title = /^\s*\[(.*?)\]/.exec(line)?.[1];
    const [, indent, key, value = ''] = /^(\s*)(\w+)\s*=\s*(\S*)/.exec(line) ?? [];
    if (title !== undefined) [section, parent] = [title.trim().replace(/\s+/, ' '), ''];
    if (key === undefined) continue;
    if (!indent) parent = '';
    if (value) values.set(`${section}/${parent}${key}`, value);
    else parent = `${key}.`;
  }
  return values;
}

/** A file that can't be read is thrown, since the copies would otherwise go to Amazon in place of the store that it names. */
async function readProfile(read: Variables): Promise<{ endpoint?: string; region?: string }> {
  const home = read('HOME') ?? read('USERPROFILE') ?? homedir();
  const hasKeys = read('AWS_ACCESS_KEY_ID') !== undefined && read('AWS_CONFIG_FILE') === undefined;
  const text = await readFile(read('AWS_CONFIG_FILE') ?? join(home, '.aws', 'config'), 'utf8').catch(
    // A job with keys of its own may have another user's home, which it can't enter.
    hasKeys ? () => '' : whenAbsent(''),
  );
  const [values, name] = [parseAwsConfig(text), read('AWS_PROFILE') ?? 'default'];
  const valueOf = (key: string) => values.get(`profile ${name}/${key}`) ?? values.get(`${name}/${key}`);
  return {
    endpoint: values.get(`services ${valueOf('services')}/s3.endpoint_url`) ?? valueOf('endpoint_url'),
    region: valueOf('region'),
  };
}

/** Rclone's variables for a bucket, but for those that the user has set. They keep the endpoint out of the argument list. */
export async function bucketVariables(env: Env): Promise<Record<string, string>> {
  const variables = variablesOf(env);
  const read: Variables = (name) => variables(name) || undefined;
  const profile = await readProfile(read);
  const endpoint =
    read('RCLONE_S3_ENDPOINT') ?? read('AWS_ENDPOINT_URL_S3') ?? read('AWS_ENDPOINT_URL') ?? profile.endpoint;
  const region = read('AWS_REGION') ?? read('AWS_DEFAULT_REGION') ?? profile.region;
  const host = endpoint?.replace(/^\w+:\/\//, '').replace(/[:/].*/, '');
  const wanted = {
    RCLONE_S3_ENV_AUTH: 'true',
    RCLONE_S3_PROVIDER: host ? (PROVIDERS.find(([pattern]) => pattern.test(host))?.[1] ?? 'Other') : 'AWS',
    ...(endpoint && { RCLONE_S3_ENDPOINT: endpoint }),
    ...(region && { RCLONE_S3_REGION: region }),
  };
  return Object.fromEntries(Object.entries(wanted).filter(([name]) => read(name) === undefined));
}
