import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { write } from '../support/environment';
import { AS_NOBODY } from '../support/gates';
import { git } from '../support/git';
import { PLACES, cloneAgain } from '../support/places';
import { stateOf, unpack } from '../support/rescue';
import { copiesIn } from '../support/safety';
import { declareKept, download, isCopied, readIn, uiTest, unsavedTabs } from '../support/ui';
import { becomes, eventually } from '../support/wait';

/** Carries `~/persist` over to a new machine. */
async function moveWithVolume(bench, { remote }, move) {
  const kept = path.join(remote, '../persist');
  fs.cpSync(bench.machine.outside('/home/dev/persist'), kept, { recursive: true });
  await move(PLACES.sandbox());
  fs.cpSync(kept, bench.machine.outside('/home/dev/persist'), { recursive: true });
}

describe('safety copies in the editor', () => {
  uiTest(
    "bring work back through the computer, with only the browser's profile kept",
    PLACES.sandbox,
    async (bench, made) => {
      git.run(made.repo, 'switch', '-qc', 'fix/retry');
      git.commit(made.repo, 'retry');
      write(made.repo, { 'new.txt': 'new\n' });
      const expected = stateOf(made.repo);
      await bench.open(made.query);
      await bench.openFile('README.md');
      const where = /Keep safety copies .* on your computer\?/;
      const offer = await bench.findNotification(where);
      const isCutOff = (buttons) => buttons.some((button) => button.scrollWidth > button.clientWidth);
      assert.equal(await offer.getByRole('button').evaluateAll(isCutOff), false);
      await bench.press(where, 'Turn On');
      await isCopied(bench);
      await bench.type('unsaved ');
      await bench.openSidebar();
      // `becomes` looks more often than a locator waits, so the machine dies just as the work is called copied.
      await becomes(() => bench.pane('At Risk').innerText(), /3 not pushed\. Copied to/);
      await eventually(async () =>
        assert.doesNotMatch(await bench.item('environment').getAttribute('class'), /warning-kind/),
      );

      await bench.replaceMachine(PLACES.sandbox());
      const fresh = cloneAgain(bench.machine, '/home/dev/again', made);
      await bench.open(fresh.query);
      await bench.press(
        /Restore your work from .*\? 1 commit, 1 file and 1 unsaved editor on fix\/retry/,
        'Restore',
      );
      await becomes(() => unsavedTabs(bench), ['README.md']);
      await bench.page.locator('.view-line', { hasText: 'unsaved # Widget' }).waitFor();
      assert.deepEqual(stateOf(fresh.repo), expected);
      await isCopied(bench);
    },
  );

  uiTest(
    'wait for consent, mark what they lack, and can be saved, deleted and turned off',
    PLACES.sandbox,
    async (bench, { repo, query }) => {
      const persist = declareKept(bench);
      write(repo, { 'new.txt': 'new\n', id_rsa: 'made-up' });
      await bench.open(query);
      await bench.findNotification(/Keep safety copies .* in .*persist\/run-context\?/);
      await bench.command('Notifications: Clear All Notifications');
      await bench.openSidebar();
      assert.deepEqual(fs.readdirSync(persist), ['.keep']);
      await bench.clickInPanel('Turn On Safety Copies', bench.quickPickRows());
      await bench.pick(bench.machine.inside('/home/dev/persist/run-context'));
      await becomes(
        async () => (await bench.rows('At Risk')).slice(-2),
        ['id_rsa, not copied: private', 'new.txt, untracked'],
      );
      await becomes(() => bench.itemText('environment'), 'Sandbox · 1 at risk');

      await bench.clickInPanel('Turn off', bench.panel().getByText('Turn On Safety Copies'));
      await becomes(() => bench.itemText('environment'), 'Sandbox · 2 at risk');
      const useButton = async (label) => {
        await bench.command('Run Context: Restore Work…');
        const row = bench.quickPickRows().filter({ hasText: 'new.txt' }).first();
        await eventually(async () => {
          await row.hover();
          await row.getByLabel(label).click({ timeout: 2000 });
        });
      };
      await useButton('Save as a File');
      await bench.pick('Download to My Computer');
      assert.deepEqual(
        fs.readdirSync(path.join(unpack(await download(bench)).folder, 'repositories/1/files')),
        ['new.txt'],
      );
      await useButton('Delete This Copy');
      await bench.answer('Delete the copy', 'Delete');
      await eventually(() => assert.deepEqual(copiesIn(persist), []));
    },
  );

  uiTest(
    'stay in reach when both offers are ignored, and are found where the user put them',
    PLACES.sandbox,
    async (bench, made) => {
      write(bench.machine.outside('/home/dev/persist'), { '.keep': '' });
      write(made.repo, { 'new.txt': 'new\n' });
      const ignore = async (text) => {
        await bench.findNotification(text);
        await bench.command('Notifications: Clear All Notifications');
      };
      await bench.open(made.query);
      await ignore('Keep safety copies');
      await bench.reload();
      await ignore('Keep safety copies');
      await bench.openSidebar();
      assert.equal(await bench.pane('History').count(), 0);
      await bench.clickInPanel('Turn On Safety Copies', bench.quickPickRows());
      await bench.pick('Another Folder…');
      await bench.enterPath('/home/dev/persist/');
      await becomes(() => copiesIn(bench.machine.outside('/home/dev/persist')).length, 1);
      await bench.panel().getByText('Turn off').waitFor();
      await bench.leave();

      await moveWithVolume(bench, made, (place) => bench.replaceMachine(place));
      const fresh = cloneAgain(bench.machine, '/home/dev/again', made);
      await bench.open(fresh.query);
      await ignore('Restore your work');
      await becomes(() => bench.itemText('environment'), 'Sandbox · work to restore');
      await bench.item('environment').click();
      await bench.clickRow('Waiting: 1 file', bench.page.locator('.monaco-dialog-box'), {
        title: 'History',
        button: 'Restore This Copy',
      });
      await bench.answer('Safety copies can keep going to', 'Restore and Keep Copying');
      await becomes(() => readIn(fresh.repo, 'new.txt'), 'new\n');
      await bench.openSidebar();
      await bench.panel().getByText('Turn off').waitFor();
    },
  );

  uiTest(
    'say why a folder fails and go on by themselves, for a user who is not root',
    () => PLACES.sandbox(),
    async (bench, { repo, query }) => {
      declareKept(bench, { to: '~/persist/copies' });
      const isRoot = process.getuid() === 0;
      bench.setUp = [
        'cd /home/dev; mkdir disk; mount -t tmpfs -o size=2m,mode=777 tmpfs disk; mount --bind disk persist',
        // The machine's administrator runs what the test writes into a pipe.
        'mkfifo /tmp/admin; while :; do sh /tmp/admin || :; done &',
        ...(isRoot
          ? [`chown -R 65534:65534 /home/dev /tmp '${bench.profile}'; chmod 755 '${bench.machine.base}'`]
          : []),
        `exec ${AS_NOBODY} "$@"`,
      ];
      const administer = (lines) => fs.promises.writeFile(bench.machine.outside('/tmp/admin'), lines);
      write(repo, { 'file.txt': 'edit' });
      await bench.open(query);
      await isCopied(bench);
      await bench.changeUntil(
        () => write(repo, { 'file.txt': String(Date.now()) }),
        'environment',
        /copying/,
      );

      for (const [cause, fault, cure] of [
        ['is full', 'cat /dev/zero >persist/filler', 'rm persist/filler'],
        ['is read-only', 'mount -o remount,bind,ro persist', 'mount -o remount,bind,rw persist'],
        ['is gone', 'umount persist', 'mount --bind disk persist'],
      ]) {
        await administer(`${fault}; echo '${cause}' >>widget/file.txt`);
        await becomes(() => bench.itemText('environment'), 'Sandbox · copies failing');
        const notice = await bench.findNotification(new RegExp(`Safety copies are failing.*${cause}`));
        if (cause === 'is gone') {
          await bench.clickUntil(
            notice.getByRole('link', { name: 'Copy Elsewhere…' }),
            bench.quickPickRows(),
          );
          await bench.reload();
          await becomes(() => bench.itemText('environment'), 'Sandbox · copies failing');
          assert.deepEqual(fs.readdirSync(bench.machine.outside('/home/dev/persist')), ['.keep']);
        }
        await administer(cure);
        await eventually(() => isCopied(bench), 90_000);
        await bench.notification('Safety copies are failing').waitFor({ state: 'hidden' });
      }
    },
  );
});
