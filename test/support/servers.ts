// Real servers on loopback: an S3 store, and git over HTTP with a password.
import { execFileSync, spawn } from 'node:child_process';
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { minio } from '../../scripts/lib/tools';
import { scratch } from './environment';
import { git } from './git';
import { eventually } from './wait';

export const PASSWORD = 'made-up-password-0123';
const USER = 'fixture';
export const AUTHORIZATION = `Basic ${btoa(`${USER}:${PASSWORD}`)}`;

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A request with AWS's version 4 signature, for the set-up that rclone can't do. */
async function signed(method, service, url, body = '') {
  const { host, pathname, search } = new URL(url);
  const hash = (text) => createHash('sha256').update(text).digest('hex');
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const scope = [time.slice(0, 8), 'us-east-1', service, 'aws4_request'];
  const headers = { host, 'x-amz-content-sha256': hash(body), 'x-amz-date': time };
  const names = Object.keys(headers).join(';');
  const lines = Object.entries(headers).map((pair) => `${pair.join(':')}\n`);
  const request = [method, pathname, search.slice(1), lines.join(''), names, hash(body)].join('\n');
  const key = scope.reduce(
    (secret, part) => createHmac('sha256', secret).update(part).digest(),
    `AWS4${PASSWORD}`,
  );
  const signature = createHmac('sha256', key)
    .update(['AWS4-HMAC-SHA256', time, scope.join('/'), hash(request)].join('\n'))
    .digest('hex');
  const authorization = `AWS4-HMAC-SHA256 Credential=${USER}/${scope.join('/')}, SignedHeaders=${names}, Signature=${signature}`;
  const form = service === 'sts' && { 'content-type': 'application/x-www-form-urlencoded' };
  const response = await fetch(url, { method, body, headers: { ...headers, ...form, authorization } });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

async function listening(server, scheme = 'http') {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${scheme}://127.0.0.1:${server.address().port}`,
    stop: () => server.close().closeAllConnections(),
  };
}

/** A certificate for loopback that is its own authority. */
export function ownCertificate() {
  const [key, file] = ['key.pem', 'certificate.pem'].map((name) => path.join(scratch('tls'), name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=fixture -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', file], { stdio: 'ignore' });
  return { file, key: fs.readFileSync(key), cert: fs.readFileSync(file) };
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

  async newBucket() {
    const name = `bucket-${++this.buckets}`;
    await signed('PUT', 's3', `${this.origin}/${name}`);
    return name;
  }

  /** The variables of credentials that may do only what `policy` allows. */
  async credentialsFor(policy) {
    const form = new URLSearchParams({
      Action: 'AssumeRole',
      Version: '2011-06-15',
      Policy: JSON.stringify(policy),
    });
    const answer = await signed('POST', 'sts', `${this.origin}/`, String(form));
    const field = (name) => new RegExp(`<${name}>(.*?)<`).exec(answer)[1];
    return {
      AWS_ACCESS_KEY_ID: field('AccessKeyId'),
      AWS_SECRET_ACCESS_KEY: field('SecretAccessKey'),
      AWS_SESSION_TOKEN: field('SessionToken'),
    };
  }

  /** Stands for a store with a quirk. `refuse` may give a status, a code and a message, and `alter` may change an answer's headers. */
  async behind({ refuse = undefined, alter = undefined, tls = undefined } = {}) {
    const requests = [];
    const serve = (request, response) => {
      const { method, url, headers } = request;
      requests.push({ method, url: decodeURIComponent(url), headers });
      const [status, code, message = code] = refuse?.(request) || [];
      const error = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
      if (status) return request.resume().on('end', () => response.writeHead(status).end(error));
      const passed = http.request(this.origin + url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, ...alter?.(request) })),
      );
      request.pipe(passed.on('error', () => response.destroy()));
    };
    const server = tls ? https.createServer(tls, serve) : http.createServer(serve);
    return { requests, ...(await listening(server, tls ? 'https' : 'http')) };
  }
}

/** Serves the repositories in `folder` to those who have the password. `refuse` may give a status to answer with. */
export async function gitServer(folder, { refuse = undefined } = {}) {
  const exchanges = [];
  const server = http.createServer((request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1');
    // As real hosts do, it refuses a header that comes twice.
    const isKnown = String(request.headersDistinct.authorization) === AUTHORIZATION;
    const refusal = isKnown ? refuse?.(request) : 401;
    if (refusal) return response.writeHead(refusal, { 'WWW-Authenticate': 'Basic' }).end();
    const variables = {
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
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
      exchanges.push({ url: request.url, answer: output.toString('latin1') });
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
  const { url, stop } = await listening(server);
  return { url, withPassword: url.replace('//', `//${USER}:${PASSWORD}@`), exchanges, stop };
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
