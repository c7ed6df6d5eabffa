// Real servers on loopback: an S3 store, and git over HTTP with a password.
import { spawn } from 'node:child_process';
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { minio } from '../../scripts/lib/tools';
import { scratch } from './environment';
import { git } from './git';
import { eventually } from './wait';

export const PASSWORD = 'made-up-password-0123';
const USER = 'fixture';

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A request with AWS's version 4 signature, for the set-up that rclone can't do. */
function signedPut(origin, pathname, query, body) {
  const hash = (text) => createHash('sha256').update(text).digest('hex');
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const scope = [time.slice(0, 8), 'us-east-1', 's3', 'aws4_request'];
  const headers = { host: new URL(origin).host, 'x-amz-content-sha256': hash(body), 'x-amz-date': time };
  const names = Object.keys(headers).join(';');
  const lines = Object.entries(headers).map((pair) => `${pair.join(':')}\n`);
  const request = ['PUT', pathname, query, lines.join(''), names, hash(body)].join('\n');
  const key = scope.reduce(
    (secret, part) => createHmac('sha256', secret).update(part).digest(),
    `AWS4${PASSWORD}`,
  );
  const signature = createHmac('sha256', key)
    .update(['AWS4-HMAC-SHA256', time, scope.join('/'), hash(request)].join('\n'))
    .digest('hex');
  const authorization = `AWS4-HMAC-SHA256 Credential=${USER}/${scope.join('/')}, SignedHeaders=${names}, Signature=${signature}`;
  return fetch(`${origin}${pathname}?${query}`, {
    method: 'PUT',
    body,
    headers: { ...headers, authorization },
  }).then(async (response) => {
    if (!response.ok) throw new Error(await response.text());
  });
}

export class BucketServer {
  folder = scratch('buckets');
  buckets = 0;

  async start() {
    this.port ??= await freePort();
    this.origin = `http://127.0.0.1:${this.port}`;
    const env = {
      ...process.env,
      MINIO_ROOT_USER: USER,
      MINIO_ROOT_PASSWORD: PASSWORD,
      MINIO_UPDATE: 'off',
      MINIO_BROWSER: 'off',
      MINIO_CI_CD: 'on',
    };
    this.child = spawn(minio(), ['server', '--quiet', '--address', `127.0.0.1:${this.port}`, this.folder], {
      env,
      stdio: 'ignore',
    });
    await eventually(() => this.newBucket(), 60_000);
    return this;
  }

  async stop() {
    if (this.child.kill('SIGKILL')) await once(this.child, 'exit');
  }

  /** What a machine needs to reach this server with the rclone at `program`. */
  variables(program) {
    return {
      PATH: path.dirname(program) + path.delimiter + process.env.PATH,
      AWS_ENDPOINT_URL: this.origin,
      AWS_ACCESS_KEY_ID: USER,
      AWS_SECRET_ACCESS_KEY: PASSWORD,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }

  /** A public bucket lets anyone read a file, and nobody list them. */
  async newBucket({ isPublic = false } = {}) {
    const name = `bucket-${++this.buckets}`;
    await signedPut(this.origin, `/${name}`, '', '');
    const statement = {
      Effect: 'Allow',
      Principal: '*',
      Action: ['s3:GetObject'],
      Resource: [`arn:aws:s3:::${name}/*`],
    };
    if (isPublic)
      await signedPut(
        this.origin,
        `/${name}`,
        'policy=',
        JSON.stringify({ Version: '2012-10-17', Statement: [statement] }),
      );
    return name;
  }
}

/** Serves the repositories in `folder`. Pushing needs the password, and so does reading unless `isPublic`. */
export async function gitServer(folder, { isPublic = false } = {}) {
  const server = http.createServer((request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1');
    const isKnown = request.headers.authorization === `Basic ${btoa(`${USER}:${PASSWORD}`)}`;
    if (!isKnown && (!isPublic || request.url.includes('receive-pack')))
      return response.writeHead(401, { 'WWW-Authenticate': 'Basic' }).end();
    const variables = {
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: USER,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    };
    const backend = spawn(git.program, ['http-backend'], { env: { ...git.env, ...variables } });
    request.pipe(backend.stdin.on('error', () => undefined));
    void backend.stdout.toArray().then((chunks) => {
      const output = Buffer.concat(chunks);
      const end = output.indexOf('\r\n\r\n');
      const { Status = '200', ...headers } = Object.fromEntries(
        output
          .toString('latin1', 0, end)
          .split('\r\n')
          .map((line) => line.split(': ')),
      );
      response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  return {
    url: `http://${host}`,
    withPassword: `http://${USER}:${PASSWORD}@${host}`,
    stop: () => server.close().closeAllConnections(),
  };
}

/** A folder whose `name` notes each start with its arguments and variables, and then runs the real program. */
export function spyOn(name, program, folder = scratch('spy')) {
  const log = path.join(folder, `${name}.log`);
  fs.writeFileSync(log, '');
  fs.writeFileSync(
    path.join(folder, name),
    `#!/bin/sh\necho "$* key=$RUN_CONTEXT_KEY" >>'${log}'\nexec '${program}' "$@"\n`,
    { mode: 0o755 },
  );
  return { folder, calls: () => fs.readFileSync(log, 'utf8').split('\n').filter(Boolean) };
}
