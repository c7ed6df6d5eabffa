// Work goes to a bucket and to the project's remote, and comes back elsewhere with only the editor and a saved key.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { rclone } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { write } from '../support/environment';
import { git } from '../support/git';
import { PLACES, cloneAgain, project } from '../support/places';
import { BucketServer, gitServer } from '../support/servers';
import { clearNotices, isCopied, readIn, TURN_ON, uiTest } from '../support/ui';
import { becomes } from '../support/wait';

const KEY_BOX = 'Paste Your Key';
const keyFileOf = ({ machine }) => machine.outside('/home/dev/.config/run-context/key.txt');

async function makeKey(bench) {
  await bench.answer('need a key', 'Make a New Key');
  await bench.page.getByText(KEY_BOX).waitFor();
  const key = await bench.clipboard();
  await bench.enter(KEY_BOX, key);
  return key;
}

describe('keys in the editor', () => {
  uiTest('take work through a bucket, and refuse a wrong key', PLACES.sandbox, async (bench, made) => {
    const server = await new BucketServer().start();
    const bucket = `s3://${await server.newBucket()}/me`;
    const lookIn = async (address) => {
      await bench.openSidebar();
      await bench.clickInPanel('Restore it…', bench.quickPickRows());
      await bench.pick('Look for Copies Somewhere Else…');
      await bench.pick('A Bucket…');
      await bench.enter('This needs rclone', address);
    };
    try {
      Object.assign(bench.machine.env, server.variables(rclone()));
      await bench.open(made.query);
      await bench.command(TURN_ON);
      await bench.pick('A Bucket…');
      await bench.enter('This needs rclone', bucket);
      const key = await makeKey(bench);
      await bench.openSidebar();
      await bench.panel().getByText('Turn off').waitFor();
      write(made.repo, { 'new.txt': 'new\n' });
      await isCopied(bench);
      assert.equal(await bench.page.locator('.notification-list-item').count(), 0);

      await bench.moveElsewhere(PLACES.sandbox());
      Object.assign(bench.machine.env, server.variables(rclone()));
      const fresh = cloneAgain(bench.machine, '/home/dev/again', made);
      await bench.open(fresh.query);
      await lookIn('s3://mistyped/me');
      await bench
        .quickPickRows()
        .getByText(/can’t be read.*does not exist/)
        .waitFor();
      await bench.page.keyboard.press('Escape');
      await lookIn(bucket);
      await bench.pick('Enter the Key…');
      await bench.enter(KEY_BOX, await Key.generate());
      await bench.page.getByText('That key opens none of these copies').first().waitFor();
      assert.equal(fs.existsSync(keyFileOf(bench)), false);
      await bench.enter(KEY_BOX, key);
      await bench.quickPickRows().filter({ hasText: 'new.txt' }).first().click();
      await bench.answer('Restore 1 file on main?', 'Restore and Keep Copying');
      await isCopied(bench);
      assert.equal(readIn(fresh.repo, 'new.txt'), 'new\n');
      assert.equal(bench.settingsOf('Machine')['runContext.safetyCopies.to'], bucket);
      await bench.findNotification('Restored 1 file');
      assert.equal(await bench.notification('Keep safety copies').count(), 0);

      // The editor remembers the key. It finds work with it, and leaves it off the machine until asked.
      fs.rmSync(path.dirname(keyFileOf(bench)), { recursive: true });
      bench.configure({ 'runContext.safetyCopies.to': '' });
      await bench.panel().getByText('Turn On Safety Copies').waitFor();
      await bench.leave();
      fs.rmSync(fresh.repo, { recursive: true });
      const third = cloneAgain(bench.machine, '/home/dev/third', made);
      await bench.open(third.query);
      await bench.findNotification('Restore your work');
      assert.equal(fs.existsSync(keyFileOf(bench)), false);
      await bench.press('Restore your work', 'Restore Only');
      await becomes(() => readIn(third.repo, 'new.txt'), 'new\n');
      assert.equal(fs.readFileSync(keyFileOf(bench), 'utf8').trim(), key);

      fs.rmSync(keyFileOf(bench));
      bench.configure({ 'runContext.safetyCopies.to': bucket });
      const failing = await bench.findNotification('until this machine has your key');
      await failing.getByRole('link', { name: 'Enter Key…' }).click();
      await isCopied(bench);
      await failing.waitFor({ state: 'hidden' });
    } finally {
      await server.stop();
    }
  });

  uiTest(
    "take work through the project's own remote, and no other's",
    PLACES.sandbox,
    async (bench, made) => {
      const server = await gitServer(path.dirname(made.remote));
      const reachRemote = ({ repo }) => {
        git.run(repo, 'remote', 'remove', 'origin');
        git.run(repo, 'remote', 'add', '-f', 'origin', made.remote);
        git.run(repo, 'remote', 'set-url', 'origin', `${server.withPassword}/widget.git`);
      };
      const chooseRemote = async () => {
        await bench.command(TURN_ON);
        await bench.pick('This Project’s Remote');
      };
      try {
        reachRemote(made);
        write(made.repo, { 'new.txt': 'new\n', '.npmrc': 'made-up' });
        await bench.open(made.query);
        await bench.findNotification('Keep safety copies');
        await chooseRemote();
        assert.equal(git.run(made.remote, 'for-each-ref', 'refs/run-context'), '');
        const key = await makeKey(bench);
        await isCopied(bench);
        await bench.press('Keep safety copies', 'Turn On');
        write(made.repo, { 'later.txt': 'later\n' });
        await becomes(() => bench.itemText('environment'), /^Sandbox · next copy in \d+s$/);
        assert.match(await bench.tooltipText('environment'), /next\scopy\sgoes\sto\sthis\sproject’s\sremote/);
        fs.rmSync(path.join(made.repo, 'later.txt'));

        const another = project(bench.machine, '/home/dev/another');
        write(another.repo, { 'private.txt': 'private\n' });
        await bench.open(another.query);
        await bench.findNotification('Keep safety copies');
        assert.equal(git.run(another.remote, 'for-each-ref', 'refs/run-context'), '');

        await bench.moveElsewhere(PLACES.sandbox());
        const fresh = cloneAgain(bench.machine, '/home/dev/again', made);
        reachRemote(fresh);
        await bench.open(fresh.query);
        await chooseRemote();
        await bench.page
          .locator('.monaco-dialog-box .monaco-button:focus', { hasText: 'Paste My Saved Key' })
          .click();
        await bench.enter(KEY_BOX, await Key.generate());
        await bench.answer('That key opens none of the copies', 'It Is a New Key');
        await bench.findNotification('need another key');
        await clearNotices(bench);
        await bench.command(TURN_ON);
        await bench.pick('Replace the Key…');
        await bench.answer('Replace the key', 'Paste a Key');
        await bench.enter(KEY_BOX, key);
        await bench.press('Restore your work', 'Restore');
        await becomes(
          () => ['new.txt', '.npmrc'].map((name) => readIn(fresh.repo, name)),
          ['new\n', 'made-up'],
        );
        assert.equal(fs.readFileSync(keyFileOf(bench), 'utf8').split('\n')[0], key);
      } finally {
        server.stop();
      }
    },
  );
});
