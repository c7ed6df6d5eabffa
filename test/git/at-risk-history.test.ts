// Which commits count: those made here that no lasting remote has.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { atRisk, fetchedClone, withHistory } from '../support/at-risk';
import { cliInProcess } from '../support/cli';
import { sandbox, scratch, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { posixOnly, unlessOldGit } from '../support/gates';
import { git } from '../support/git';
import { withJujutsu } from '../support/programs';
import { rescueOf, restore, steps } from '../support/rescue';
import { prepared } from '../support/tools';
import { fingerprint } from '../support/trees';

const verified = (repo) => atRisk(repo, { verify: true });

describe('commits that were fetched', () => {
  it('are not counted under a tag on no branch, but one that is made here is', async () => {
    const { repo, remote } = withHistory();
    steps(repo, 'switch -q --detach', 'commit -q --allow-empty -m release', 'tag -am r v1', 'push -q --tags');
    const clone = fetchedClone(remote);
    assert.deepEqual(await atRisk(clone), ['probably pushed: release']);
    steps(clone, 'switch -q --detach', 'commit -q --allow-empty -m mine', 'tag mine', 'switch -q main');
    assert.deepEqual(await atRisk(clone), ['mine: mine', 'probably pushed: release']);
    const { stdout } = await cliInProcess(['at-risk', clone]);
    assert.match(stdout, /^1 at risk.*Probably pushed \(1\).*--verify/s);
    assert.deepEqual(await verified(clone), ['mine: mine']);
  });

  it('are not counted in a bare clone', async () =>
    assert.deepEqual(await atRisk(fetchedClone(git.cloned().remote, ['--bare'])), [
      'probably pushed: first',
    ]));

  it('are not counted in a shallow clone that was fetched again', async () => {
    const { repo, remote } = withHistory();
    const clone = fetchedClone(remote, ['--depth=1']);
    steps(repo, 'commit -q --allow-empty -m 4', 'commit -q --allow-empty -m 5', 'push -q');
    steps(clone, 'fetch -q --depth=1');
    assert.deepEqual(await atRisk(clone), ['probably pushed: 3']);
  });

  it('are not counted for a pull request, also after another fetch', async () => {
    const { repo, remote } = withHistory();
    const clone = fetchedClone(remote);
    steps(repo, 'commit -q --allow-empty -m theirs', 'push -q origin HEAD:refs/pull/7/head');
    steps(clone, 'fetch -q origin pull/7/head:pr-7', 'fetch -q');
    assert.deepEqual(await atRisk(clone), ['probably pushed: theirs']);
  });

  it('still count when they were fetched from a folder that is no remote', async () => {
    const { remote } = withHistory();
    const [repo, clone] = [fetchedClone(remote), fetchedClone(remote)];
    git.commit(repo, 'from next door');
    git.run(clone, 'fetch', '-q', repo, 'main:borrowed');
    assert.deepEqual(await atRisk(clone), ['borrowed: from next door']);
  });
});

describe('commits that were made here', () => {
  it("can't be told to be pushed where no refspec covers their branch, until the remote is asked", async () => {
    const clone = fetchedClone(withHistory().remote, ['--depth=1']);
    steps(clone, 'switch -qc topic', 'commit -q --allow-empty -m one', 'push -qu origin topic');
    assert.match(
      (await cliInProcess(['at-risk', clone])).stdout,
      /Can't tell if pushed.*git remote set-branches/s,
    );
    assert.deepEqual([await atRisk(clone), await verified(clone)], [['topic: one?'], []]);
    steps(clone, 'fetch -q origin topic', 'commit -q --allow-empty -m two');
    assert.deepEqual(await verified(clone), ['topic: two']);
    assert.deepEqual(await atRisk(clone), ['topic: two?']);
  });

  it('count when their only remote is lost along with the workspace', async () => {
    const { repo, remote } = git.cloned();
    assert.deepEqual(await atRisk(repo, { env: sandbox() }), ['main: first']);
    assert.deepEqual(await atRisk(repo, { env: sandbox([remote]) }), []);
    const { output } = await rescueOf(repo, { env: sandbox() });
    fs.rmSync(remote, { recursive: true });
    assert.equal(git.run(await restore(output), 'log', '--format=%s'), 'first');
  });

  it('count again once the remote is found to have dropped them', async () => {
    const { repo, remote } = git.cloned();
    steps(repo, 'switch -qc topic', 'commit -q --allow-empty -m dropped', 'push -q origin topic');
    steps(remote, 'branch -qD topic');
    assert.deepEqual([await atRisk(repo), await verified(repo)], [[], ['topic: dropped']]);
  });

  unlessOldGit('fetch --negotiate-only')(
    'are found on the remote under what others have pushed since',
    async () => {
      const { repo, remote } = withHistory();
      const clone = fetchedClone(remote, ['--single-branch']);
      steps(clone, 'switch -qc topic', 'commit -q --allow-empty -m mine', 'push -q origin topic');
      steps(repo, 'fetch -q', 'switch -q topic', 'commit -q --allow-empty -m theirs', 'push -q');
      assert.deepEqual(await verified(clone), []);
    },
  );

  it('stay counted, with the cause, when the remote does not answer', async () => {
    const { repo, remote } = git.cloned();
    git.commit(repo, 'mine');
    fs.rmSync(remote, { recursive: true });
    assert.match(
      (await verified(repo)).join('\n'),
      /could not be checked with origin: git failed.*\nmain: mine/s,
    );
  });

  it("count under GitButler's refs", async () => {
    const { repo, remote } = git.cloned();
    const tip = git.commit(repo, 'virtual');
    steps(repo, 'update-ref refs/gitbutler/lane HEAD', 'reset -q --hard HEAD~');
    assert.deepEqual(await atRisk(repo), ['GitButler: virtual']);
    assert.ok(
      git.run(await restore((await rescueOf(repo)).output, remote), 'rev-list', '--all').includes(tip),
    );
  });

  withJujutsu('count as far as jj still shows them', async () => {
    const { remote, base } = git.cloned();
    const repo = path.join(base, 'colocated');
    const env = {
      ...git.env,
      PATH: process.env.PATH,
      JJ_USER: 'Fixture',
      JJ_EMAIL: 'fixture@example.invalid',
    };
    const jj = (...args) => execFileSync('jj', args, { cwd: repo, env, stdio: 'pipe' });
    git.run(base, 'clone', '-q', remote, repo);
    jj('git', 'init', '--colocate');
    assert.deepEqual(await atRisk(repo), []);
    write(repo, { feature: 'work' });
    jj('commit', '-m', 'feature');
    jj('new', 'main');
    assert.deepEqual(await atRisk(repo), ['jj: feature']);
    assert.match(git.run(await restore((await rescueOf(repo)).output, remote), 'log', '--all'), /feature/);
    jj('abandon', 'description(substring:feature)');
    assert.deepEqual(await atRisk(repo), []);
    const views = path.join(repo, '.jj/repo/op_store/views');
    for (const name of fs.readdirSync(views)) fs.writeFileSync(path.join(views, name), '\x0f\x7f');
    assert.match((await atRisk(repo)).join(), /jj's store has an unfamiliar format/);
  });
});

describe('the git that scans', () => {
  it('fetches nothing into a partial clone', async () => {
    const clone = fetchedClone(withHistory().remote, ['--filter=blob:none']);
    steps(clone, 'reset -q --soft HEAD~2');
    const before = fingerprint(clone);
    // Git 2.25 wants the missing blob for this status, and so can only say that it can't tell.
    assert.match(
      (await atRisk(clone)).join(),
      prepared.productGit ? /could not be checked/ : /^staged file\.txt$/,
    );
    await cliInProcess(['rescue', clone, '-o', path.join(scratch(), 'r')]);
    assert.deepEqual(fingerprint(clone), before);
  });

  posixOnly('needs a shell script in place of git')(
    'speaks English, and is named when it is too old',
    async () => {
      const { repo } = git.cloned();
      const { folder } = scriptedGit(
        `[ "$LC_ALL$LANGUAGE" = C ] || exit 9\ncase $1 in --version) echo git version 2.20.1;; *) exit 129;; esac`,
        scratch(),
      );
      const env = { PATH: folder, LC_ALL: 'de_DE.UTF-8', LANGUAGE: 'de' };
      assert.match(
        (await atRisk(repo, { git: { env } })).join(),
        /git 2\.20\.1 is too old\. Install git 2\.25 or later/,
      );
    },
  );
});
