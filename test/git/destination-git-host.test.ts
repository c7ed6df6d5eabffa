// Copies to a real git server on loopback, with the habits of real hosts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Listing } from '../../src/safety/history/listing';
import { unrestoredWork } from '../../src/safety/history/unrestored';
import { Key } from '../../src/safety/store/key';
import { scratch, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { posixOnly, unlessOldGit } from '../support/gates';
import { git } from '../support/git';
import { addPlainRefs, assertPlainCopiesRestore } from '../support/old-copies';
import { stateOf } from '../support/rescue';
import { bareRepositoryIn, inSandbox, later, MINUTE } from '../support/safety';
import { AUTHORIZATION, gitServer, PASSWORD, spyOn } from '../support/servers';

const withHost = posixOnly('needs git-http-backend and a shell');
const refsOf = (repository) =>
  git.run(repository, 'for-each-ref', '--format=%(refname)').split('\n').filter(Boolean);
const program = (file, lines) => (fs.writeFileSync(file, `#!/bin/sh\n${lines}\n`, { mode: 0o755 }), file);
const onPath = ({ folder }) => ({ PATH: folder + path.delimiter + process.env.PATH });

async function assertComesBack({ repo, next }, variables = {}) {
  const other = next(variables);
  await other.json('restore');
  assert.deepEqual(stateOf(other.repo), stateOf(repo));
}

describe('a git host', () => {
  const servers = [];
  afterEach(() => servers.splice(0).forEach(({ stop }) => stop()));

  /** `bare` is the destination with no password in it. */
  async function hosted(options = {}) {
    const folder = scratch('served');
    const [safe, server] = [bareRepositoryIn(folder), await gitServer(folder, options)];
    servers.push(server);
    const to = `git+${server.withPassword}/safe.git`;
    const made = inSandbox({}, { to: () => to, variables: { RUN_CONTEXT_KEY: await Key.generate() } });
    return { ...made, safe, server, to, bare: `git+${server.url}/safe.git` };
  }

  withHost('takes only encrypted copies, and is shown no secret in an argument or a message', async () => {
    const [{ repo, safe, to, env, machine }, spy] = [await hosted(), spyOn('git', git.program)];
    const plain = await machine(repo, { ...onPath(spy), RUN_CONTEXT_KEY: '' }).run('rescue');
    assert.deepEqual([plain.status, refsOf(safe), /without a key/.test(plain.stderr)], [1, [], true]);
    const encrypted = await machine(repo, onPath(spy)).run('rescue');
    const refused = await machine(repo, onPath(spy)).run(
      'rescue',
      '--to',
      to.replace('fixture:', 'stranger:'),
    );
    assert.deepEqual([encrypted.status, refused.status], [0, 1]);
    const shown = JSON.stringify([plain, encrypted, refused, spy.calls()]);
    assert.deepEqual([shown.includes(PASSWORD), shown.includes(env.RUN_CONTEXT_KEY)], [false, false]);
  });

  withHost('needs a key also where a rule leads a local path to it', async () => {
    const { repo, safe, server, machine } = await hosted();
    const local = bareRepositoryIn(scratch());
    for (const [folder, rule] of [
      [repo, 'pushInsteadOf'],
      [write(scratch('plain'), { file: '' }), 'insteadOf'],
    ]) {
      const HOME = write(scratch(), {
        '.gitconfig': `[url "${server.withPassword}/safe.git"]\n${rule} = ${local}\n`,
      });
      const { fails } = machine(folder, { HOME, RUN_CONTEXT_KEY: '' });
      assert.match(await fails('rescue', '--to', `git+${local}`), /without a key/);
    }
    assert.deepEqual(refsOf(safe), []);
  });

  withHost('gives back the plain copies that an earlier release wrote', async () => {
    const { safe, to } = await hosted();
    addPlainRefs(safe);
    await assertPlainCopiesRestore(to, {}, () => refsOf(safe));
  });

  withHost('is asked for our refs alone, but by a git that leaves no trace', async () => {
    const made = await hosted();
    await made.copy();
    git.run(made.safe, 'update-ref', 'refs/pull/1/head', refsOf(made.safe)[0]);
    const sentPulls = () =>
      made.server.exchanges.splice(0).some(({ answer }) => answer.includes('refs/pull/'));
    await assertComesBack(made);
    assert.equal(sentPulls(), false);
    await assertComesBack(made, onPath(scriptedGit(`unset GIT_TRACE_PACKET; exec ${git.program} "$@"`)));
    assert.equal(sentPulls(), true);
  });

  unlessOldGit('SHA-256')('that names its objects by SHA-256 takes copies and gives them back', async () => {
    const to = (kept) => (git.run(kept, 'init', '-q', '--bare', '--object-format=sha256'), `git+${kept}`);
    const made = inSandbox({}, { to });
    await made.copy();
    await assertComesBack(made);
  });

  withHost('gets the work again after a mirror push has deleted it', async () => {
    const made = await hosted();
    await made.copy();
    git.run(made.remote, 'push', '-q', '--mirror', made.safe);
    assert.equal((await made.run('status')).status, 3);
    assert.equal((await later(MINUTE, made.copy)).written, true);
    await assertComesBack(made);
  });

  withHost("is reached with a token in the project's or the user's config, which is sent once", async () => {
    const { repo, server, bare, machine } = await hosted();
    const token = `[http "${server.url}/"]\nextraheader = Authorization: ${AUTHORIZATION}\n`;
    const HOME = write(scratch(), { '.gitconfig': token });
    assert.equal((await machine(repo, { HOME }).copy('--to', bare)).written, true);
    git.run(repo, 'config', `includeIf.gitdir:${repo}/.git.path`, path.join(HOME, '.gitconfig'));
    assert.equal((await machine(write(repo, { new: '' })).copy('--to', bare)).written, true);
  });

  withHost('signs in through GIT_ASKPASS, and opens no window through SSH_ASKPASS', async () => {
    const [{ repo, bare, machine }, folder] = [await hosted(), scratch()];
    const ask = program(
      path.join(folder, 'ask'),
      `touch "$0.ran"; case $1 in User*) echo fixture;; *) echo ${PASSWORD};; esac`,
    );
    assert.match(
      await machine(repo, { SSH_ASKPASS: ask }).fails('rescue', '--to', bare),
      /has no credentials/,
    );
    assert.deepEqual(fs.readdirSync(folder), ['ask']);
    assert.equal((await machine(repo, { GIT_ASKPASS: ask }).copy('--to', bare)).written, true);
  });

  withHost('that refuses the token, the pace or the committer is quoted, with the cure', async () => {
    let status;
    const { safe, fails } = await hosted({ refuse: ({ url }) => url.includes('receive-pack') && status });
    status = 403;
    assert.match(await fails('rescue'), /lack the right\. A codespace's token/);
    status = 429;
    assert.match(await fails('rescue'), /limits the rate/);
    status = undefined;
    fs.mkdirSync(path.join(safe, 'hooks'), { recursive: true });
    program(path.join(safe, 'hooks/pre-receive'), 'echo "Committer is not a member of team" >&2; exit 1');
    assert.match(await fails('rescue'), /refuses the committer.*not a member of team\. Allow run-context@/);
  });

  withHost('with 12 checkouts takes as few calls as with 4, and its status fits a screen', async () => {
    const [{ next }, spy] = [await hosted(), spyOn('git', git.program)];
    const callsWith = async (more) => {
      for (let count = 0; count < more; count++) {
        const other = next();
        await other.copy(write(other.repo, { new: other.repo }));
      }
      const [before, { run, json, open }] = [spy.calls().length, next(onPath(spy))];
      const { stdout } = await run('status');
      await json('restore', '--dry-run');
      await unrestoredWork(await Listing.ofDestination(await open()));
      assert.ok(stdout.split('\n').length < 12, stdout);
      return spy
        .calls()
        .slice(before)
        .filter((call) => / (fetch|ls-remote) .*destination/.test(call)).length;
    };
    assert.equal(await callsWith(4), await callsWith(8));
  });
});
