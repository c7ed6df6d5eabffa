// What is said unasked: before a deadline, after a save, and while a status is slow.
import assert from 'node:assert/strict';
import { DirtyTracker } from '../../src/context/dirty-tracker';
import { Countdown } from '../../src/place/countdown';
import { saveNoticeFor } from '../../src/place/save-notice';
import { codeFields } from '../../src/present/fields';
import { NOW, placeOf, snapshotOf } from '../support/facts';
import { posixOnly } from '../support/gates';
import { becomes } from '../support/wait';

describe('the countdown', () => {
  it('warns once for each deadline, also when the clock jumps', async () => {
    const warnings = [];
    let now = NOW;
    const after = (ms) => new Date(NOW + ms).toISOString();
    const countdown = new Countdown(
      { onMinute: () => undefined, onWarning: (minutes) => warnings.push(minutes) },
      () => now,
    );
    countdown.follow(after(60 * 60_000 + 1));
    now += 55 * 60_000;
    await becomes(() => warnings, [6]);
    for (const deadline of [after(60 * 60_000 + 1), after(58 * 60_000), after(0), null])
      countdown.follow(deadline);
    countdown.dispose();
    assert.deepEqual([warnings, countdown.minutes], [[6, 3], null]);
  });
});

describe('the save notice', () => {
  const SANDBOX = { env: { CLAUDE_CODE_REMOTE: 'true' } };
  const withPosixPaths = posixOnly('its made-up machine has POSIX paths');

  withPosixPaths('covers a whole folder, and is remembered for each place', () => {
    const notice = (row, file = '/home/dev/widget/src/a.js') => saveNoticeFor(placeOf(row), file);
    assert.deepEqual(
      [notice(SANDBOX).location, notice(SANDBOX, '/opt/a/b/c').location, notice({})],
      ['/home/dev/widget', '/opt', null],
    );
    const elsewhere = [{ ...SANDBOX, host: { host: 'other' } }, { env: { DEVIN_TASK_ID: '1' } }];
    assert.equal(new Set([SANDBOX, SANDBOX, ...elsewhere].map((row) => notice(row).key)).size, 3);
  });

  withPosixPaths("is not given for the editor's settings, git's own files or temp files", () => {
    for (const file of [
      '/home/dev/.vscode-server/data/Machine/settings.json',
      '/home/dev/widget/.git/COMMIT_EDITMSG',
      '/tmp/a',
    ])
      assert.equal(saveNoticeFor(placeOf(SANDBOX), file), null, file);
  });
});

describe('a pending status', () => {
  it('is not shown as clean', () =>
    assert.equal(codeFields(snapshotOf(), true).find(({ key }) => key === 'changes').value, 'checking'));

  it('takes the clean mark away after an edit that it has not seen', async () => {
    const answers = [];
    const tracker = new DirtyTracker(
      () => new Promise((resolve) => answers.push(resolve)),
      () => undefined,
    );
    tracker.request();
    await becomes(() => answers.length, 1);
    answers[0]({ value: false });
    await becomes(() => tracker.dirty.value, false);
    tracker.request();
    await becomes(() => answers.length, 2);
    tracker.filesChanged();
    await becomes(() => tracker.dirty.value, null);
    answers[1]({ value: false });
    const flushed = tracker.flush();
    await becomes(() => answers.length, 3);
    assert.deepEqual([tracker.dirty.value, tracker.isChecking], [null, true]);
    answers[2]({ value: true });
    await flushed;
    tracker.dispose();
    assert.equal(tracker.dirty.value, true);
  });
});

describe('the dirty mark under a stream of edits', () => {
  it('turns clean after the last of them, and at once for a caller who waits', async () => {
    let value = true;
    const tracker = new DirtyTracker(
      async () => ({ value }),
      () => undefined,
    );
    const editThenRevert = async () => {
      value = true;
      tracker.filesChanged();
      await tracker.flush();
      value = false;
      tracker.filesChanged();
      assert.equal(tracker.isChecking, true);
    };
    try {
      await editThenRevert();
      await becomes(() => tracker.dirty.value, false);
      await editThenRevert();
      await tracker.flush();
      assert.equal(tracker.dirty.value, false);
    } finally {
      tracker.dispose();
    }
  });
});
