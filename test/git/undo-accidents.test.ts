// Accidents that agents and people really have, and ordinary work that must not pass for one.
import assert from 'node:assert/strict';
import path from 'node:path';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { aDaysWork, shell, whileCopying } from '../support/laptop';
import { fingerprint } from '../support/trees';

const withShell = posixOnly('needs a shell');
const OTHER_TEXT = 'seq -f "generated %g" 60';
const INNER =
  'git init -q lib && seq 50 >lib/a && git -C lib add a && git -C lib commit -qm inner && seq 40 >lib/b';
const WORKTREE = 'git worktree add -qb side ../side && seq 50 >../side/theirs.txt';

/** Each is a command, or what comes before it and the command. */
const ACCIDENTS = [
  'git reset -q --hard',
  'git reset -q --hard HEAD~',
  'git reset -q --hard origin/main',
  'git reset -q --hard && git clean -qfd',
  'git clean -qfd',
  'git clean -qfdx',
  'git clean -qfX',
  'git checkout -q -- .',
  'git checkout -q HEAD -- src',
  'git checkout -qf main',
  'git restore src/b.py',
  'git restore --staged --worktree .',
  'git switch -q --discard-changes main && git branch -qD topic',
  'git checkout -qfB topic origin/main',
  'git rm -qrf src',
  'git stash -q && git stash drop -q',
  'git stash -qu && git stash clear',
  'git stash -qa && git stash drop -q',
  'git stash drop -q',
  ['seq 40 >>mine.txt', 'git checkout -q mine.txt && git commit -qm other'],
  'git reset -q --hard HEAD~ && git stash clear && git reflog expire --expire=now --all && git gc -q --prune=now',
  'git checkout -q --orphan pages && git rm -qrf . && git branch -qD topic',
  'rm -rf src',
  'rm -rf ./*',
  'rm -rf .git',
  'rm -rf .git && git init -q && git add file.txt && git commit -qm start',
  'find . -mindepth 1 -delete',
  'find . -name "*.py" -delete',
  'rm notes.md src/new.py',
  'rm app.db',
  'rm .env',
  'cp .env.example .env',
  'echo KEY=other >.env',
  `${OTHER_TEXT} >notes.md`,
  `${OTHER_TEXT} >src/b.py`,
  'cp src/c.py src/new.py',
  'mv src/new.py notes.md',
  'sort notes.md >notes.md',
  'sed -i -n 1,3p notes.md src/new.py',
  'git archive HEAD | tar -x',
  'cd .. && rm -rf widget && git clone -q widget.git widget',
  [INNER, 'rm -rf lib'],
  [INNER, 'git clean -qffd'],
  [WORKTREE, 'git worktree remove --force ../side'],
  [
    'git worktree add -qb inner .agents/inner && seq 50 >.agents/inner/theirs.txt',
    'git worktree remove --force .agents/inner',
  ],
  [
    'git stash -qu && git switch -qc old && git commit -q --allow-empty -m x && seq 30 >old && git add old && git commit -qm old && git switch -q topic && git stash pop -q --index',
    'git branch -qD old',
  ],
];

/** Gives a check that every file is back in its place, and that every commit and stash has a name again. */
function remember(repo) {
  const filesNow = () => fingerprint(path.dirname(repo), { skipGit: true });
  const files = Object.entries(filesNow()).filter(([name]) => /^(widget|side)\//.test(name));
  const idsNow = () => [
    ...git.run(repo, 'rev-list', '--branches', '--glob=refs/rescued').split('\n'),
    ...git.run(repo, 'stash', 'list', '--format=stash %H').split('\n'),
  ];
  const ids = idsNow();
  return () => {
    const [now, named] = [filesNow(), idsNow()];
    const missing = files.filter(([name, content]) => now[name] !== content).map(([name]) => name);
    assert.deepEqual([missing, ids.filter((id) => !named.includes(id))], [[], []]);
  };
}

describe('one undo mends', () => {
  for (const accident of ACCIDENTS) {
    const [command, before = ':'] = [accident].flat().reverse();
    const mend = async (laptop, run) => {
      const check = remember(laptop.repo);
      await run();
      const { status, stdout, stderr } = await laptop.run('undo');
      assert.equal(status, 0, stdout + stderr);
      check();
    };
    withShell(`${command}, with the hook alone`, async () => {
      const laptop = aDaysWork();
      await shell(laptop.repo, before);
      await mend(laptop, () => laptop.agent(command));
    });
    withShell(`${command}, with a background copier alone`, async () => {
      const laptop = aDaysWork();
      await shell(laptop.repo, before);
      const inWorktree = (action) =>
        before === WORKTREE ? whileCopying(laptop.at('../side'), action) : action();
      await whileCopying(laptop, (nextCopy) =>
        inWorktree(() => mend(laptop, () => shell(laptop.repo, command).then(nextCopy))),
      );
    });
  }
});

const ALL = 'git add -A && git commit -qm all';
const UPSTREAM =
  'git clone -q ../widget.git ../other && seq 9 >../other/theirs && git -C ../other add theirs && git -C ../other commit -qm theirs && git -C ../other push -q';

/** Each command runs after a hook of its own. */
const ORDINARY_WORK = {
  'typing and deleting': ['echo x >>src/c.py', "sed -i '$d' src/c.py", 'sed -i 10,14d notes.md'],
  'a scratch file': ['seq 100 >try.py', 'rm try.py'],
  'a formatter': ["sed -i 's/^/    /; s/$/;/; s/ \\([0-9]\\)/(\\1/' src/*.py notes.md"],
  'a formatter that joins lines': ['paste -d " " - - <src/new.py >joined && mv joined src/new.py'],
  'a renamed word': ['sed -i s/note/remark/ notes.md'],
  'a rename': ['mv notes.md NOTES.md', 'git mv src lib'],
  'a rename, an edit and a commit in one command': [
    'mv notes.md src && echo more >>src/notes.md && git add -A && git commit -qm moved',
  ],
  'a file that is split in two': ['tail -n 40 notes.md >more.md && sed -i 11,50d notes.md'],
  'an ignored build, log and checkpoint that are cleaned away': [
    'mkdir build checkpoints && seq 900 >build/out.js && seq 900 >run.log && head -c 300000 /dev/urandom >checkpoints/1.pt',
    'rm -r build checkpoints run.log',
  ],
  'a commit and an amend': [ALL, 'seq 5 >>notes.md && git commit -qa --amend -m better'],
  'a rebase': [ALL, UPSTREAM, 'git fetch -q && git rebase -q origin/main'],
  'a squash': [ALL, 'git reset -q --soft main && git commit -qm squashed'],
  'a squash merge': [
    ALL,
    'git switch -q main && git merge -q --squash topic >/dev/null && git commit -qm merged && git branch -qD topic',
  ],
  'a stash and a pop': ['git stash -qu', 'git stash pop -q'],
  'a switch and back': [ALL, 'git switch -q main', 'git switch -q topic'],
  'a pull that stashes by itself': [UPSTREAM, 'git pull -q --rebase --autostash origin main'],
  'a push, and the branch deleted': [
    ALL,
    'git push -q origin topic',
    'git switch -q main && git branch -qD topic',
  ],
  'a worktree that is removed once its work is committed': [
    WORKTREE,
    'git worktree list && git -C ../side add -A && git -C ../side commit -qm side',
    'git worktree remove ../side',
  ],
};

describe('no loss above minor comes from', () => {
  for (const [title, commands] of Object.entries(ORDINARY_WORK)) {
    withShell(title, async () => {
      const laptop = aDaysWork();
      for (const command of [...commands, 'true']) await laptop.agent(command);
      const rows = await laptop.history();
      assert.ok(rows.length > 0);
      assert.deepEqual(
        rows.flatMap(({ lost, minor }) => (minor ? [] : lost)),
        [],
      );
    });
  }
});
