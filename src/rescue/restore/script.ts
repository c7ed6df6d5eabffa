// Prints the steps of a restore as shell commands, for people with only tar and git.
import { posix } from 'node:path';
import { isLoopback } from '../../identity/clone-url';
import { escapeOctal, toBytes, type Bytes } from '../../system/bytes';
import { decodeName, ENCRYPTING_FILTERS, MERGE_FILES, type ManifestHistory } from '../manifest';
import { hasUncommittedWork, type SiteLayout } from './layout';
import { CLONE_DRAFT, NAME_PREFIXES } from './names';
import { SHELL_SET_UP, shellFunctions } from './shell-functions';

type Lines = (string | false)[];
type ScriptStep = (layout: SiteLayout, history: ManifestHistory) => Lines;

const STAND_INS: Record<string, string> = { '120000': 'ln -s x "$f"', '100755': ': >"$f"; chmod +x "$f"' };

/** A shell word that is only ever data, and can't end a Markdown code block. */
export function quote(raw: Bytes): string {
  if (/^[\w ./@:+,=()~-]*$/.test(raw)) return `'${raw}'`;
  // Command substitution drops final newlines, so they are written out.
  return `"$(printf '${escapeOctal(raw)}')${'\n'.repeat(/\n*$/.exec(raw)?.[0].length ?? 0)}"`;
}

const quoteText = (text: string) => quote(toBytes(text));
const checkCall = ({ entry }: SiteLayout) => `check ${entry.history?.landmarks.join(' ')}`.trimEnd();

/** Unless the folder is a checkout already, makes it one: a clone with nothing checked out, or a new repository. */
const repository: ScriptStep = (layout, { idLength, cloneFrom, ...history }) => {
  const { kind, inside, remote } = layout.entry;
  const [isClone, submodulePath] = [
    remote !== null,
    kind === 'submodule' && inside ? decodeName(inside) : null,
  ];
  const remotes = history.remotes.filter(({ url }) => !isLoopback(url));
  const own = remotes.filter(({ name }) => name === cloneFrom).map(({ url }) => quoteText(url));
  const { submodule, parent } = layout.entry;
  const registered =
    submodulePath && submodule
      ? [`"$(git -C "$parent" config ${quoteText(`submodule.${submodule}.url`)})"`]
      : [];
  const clones = [...own, ...registered].map(
    (url) => `git clone -q --no-checkout -o ${quoteText(cloneFrom ?? 'origin')} -- ${url} ${CLONE_DRAFT} || `,
  );
  return [
    submodulePath !== null &&
      `git -C "$parent" --literal-pathspecs submodule -q init -- ${quote(submodulePath)} || :`,
    `if [ -e .git ]; then ${checkCall(layout)}; else`,
    parent === null && '  [ -z "$(ls -A)" ] || stop "Run this at the top of a clone, or in an empty folder."',
    isClone && `  ${clones.join('')}stop "Clone the project, and run this at the top of the clone."`,
    isClone && `  mv ${CLONE_DRAFT}/.git .; rmdir ${CLONE_DRAFT}`,
    isClone && '  if name=$(git symbolic-ref -q HEAD); then git update-ref -d "$name"; fi',
    !isClone && `  git init -q${idLength === 64 ? ' --object-format=sha256' : ''}`,
    ...remotes
      .filter(({ name }) => name !== cloneFrom)
      .map(({ name, url }) => `  git remote add ${quoteText(name)} ${quoteText(url)}`),
    'fi',
  ];
};

/** Moves HEAD, the index and the tracked files, but for those that the rescue has changed. */
const checkout: ScriptStep = (layout, history) => {
  const [{ head }, branch] = [layout.entry, history.branch === null ? null : decodeName(history.branch)];
  const skipped = ['deleted', 'replaced', 'only-in-index'].filter((name) => layout.parts.has(name));
  const lists = skipped.map((name) => ` "$from/${name}"`).join('');
  if (head === null) {
    const names = NAME_PREFIXES.map((prefix) =>
      quote((branch ?? toBytes('refs/heads/main')).replace(/^refs\/heads\//, `$&${prefix}`)),
    );
    return [
      `move_to "$(git mktree </dev/null)"${lists}`,
      `for name in ${names.join(' ')}; do git show-ref -q --verify "$name" || break; done`,
      'git symbolic-ref HEAD "$name"',
    ];
  }
  const name = branch && quote(branch);
  return [
    // With nothing uncommitted, a branch that has since gone further is taken as it is.
    name !== null &&
      !hasUncommittedWork(layout) &&
      `if git merge-base --is-ancestor "$head" ${name} 2>/dev/null; then head=$(git rev-parse ${name}); fi`,
    `move_to "$head"${lists}`,
    'git update-ref --no-deref HEAD "$head"',
    name !== null && `add_ref "$head" ${name} exactly; git symbolic-ref HEAD "$name"`,
  ];
};

const worktree: ScriptStep = (layout) => [
  `if [ -e .git ]; then ${checkCall(layout)}`,
  'else git -C "$parent" worktree add -q --no-checkout --detach "$PWD" "$(git -C "$parent" rev-list -n 1 --all)"; fi',
];

/** Asks the remotes for the pushed commits that the work builds on, where the checkout lacks them. */
const fetchNeeded: ScriptStep = (_, { needed, remotes }) => {
  const urls = remotes.filter(({ url }) => !isLoopback(url)).map(({ url }) => ` ${quoteText(url)}`);
  if (needed.length === 0) return [];
  return [
    `for id in ${needed.join(' ')}; do`,
    `  fetch_commit "$id" $(git remote)${urls.join('')} ||`,
    '    stop "This work builds on commit $id, which was pushed. Fetch it from a clone that has it, and run this again."',
    'done',
  ];
};

const LFS_OBJECTS = [
  'for file in "$from"/lfs/*; do',
  `  to=$(git rev-parse --git-common-dir)/lfs/objects/$(echo "\${file##*/}" | sed 's,\\(..\\)\\(..\\).*,\\1/\\2,')`,
  '  mkdir -p "$to"; [ -e "$to/${file##*/}" ] || cp "$file" "$to/"\ndone',
];

const objects: ScriptStep = ({ parts }, { shallow }) => [
  parts.has('commits.bundle') && 'git bundle unbundle "$from/commits.bundle" >/dev/null',
  parts.has('objects.pack') && 'git index-pack --stdin <"$from/objects.pack" >/dev/null',
  ...shallow.map(
    (id) => `git rev-list --quiet ${id} 2>/dev/null || echo ${id} >>"$(git rev-parse --git-path shallow)"`,
  ),
  ...(parts.has('lfs') ? LFS_OBJECTS : []),
];

const refs: ScriptStep = ({ parts }, { unreferenced, stashes }) => [
  parts.has('refs') && 'add_refs',
  ...unreferenced.map(
    (id) =>
      `git update-ref refs/rescued/${id} ${id}; echo "Commits on no branch are kept as refs/rescued/${id}." >&2`,
  ),
  ...stashes
    .toReversed()
    .map(
      ({ id, message }) =>
        `git stash list --format=%H | grep -qx ${id} || git update-ref --create-reflog -m ${quoteText(message)} refs/stash ${id}`,
    ),
];

const stage: ScriptStep = ({ parts }) => [
  parts.has('staged') && 'git update-index -z --index-info <"$from/staged"',
  parts.has('only-in-index') &&
    'git checkout-index -z --stdin --prefix="$tmp/staged/" <"$from/only-in-index"; place "$tmp/staged"',
];

function files({ parts, entry: { history, rawNames = [], privateFolders = [] } }: SiteLayout): Lines {
  const encrypted = ` "$(git grep --cached -lE 'filter=.*(${ENCRYPTING_FILTERS.join('|')})' -- '*.gitattributes' || :)"`;
  return [
    parts.has('files') && `place "$from/files"${history ? encrypted : ''}`,
    ...rawNames
      .map(decodeName)
      .map(
        (name, index) =>
          `mkdir -p "$tmp/raw"/${quote(posix.dirname(name) as Bytes)}; cp -P "$from/raw-names/${index}" "$tmp/raw"/${quote(name)}`,
      ),
    rawNames.length > 0 && 'place "$tmp/raw"',
    ...privateFolders
      .map((name) => quote(decodeName(name)))
      .map((folder) => `if is_direct ${folder} && [ -d ./${folder} ]; then chmod go= ./${folder}; fi`),
  ];
}

const intents: ScriptStep = ({ parts }, { outdatedIntents }) => [
  parts.has('intent-to-add') &&
    'git --literal-pathspecs add -N -f --pathspec-from-file="$from/intent-to-add" --pathspec-file-nul',
  // `git add -N` takes its mode from a file, so one is made for it in a work tree of its own.
  ...outdatedIntents.map(
    ({ path, mode }) =>
      `t=$(mktemp -d); f="$t"/${quote(decodeName(path))}; mkdir -p "\${f%/*}"; ${STAND_INS[mode] ?? ': >"$f"'}; ` +
      'git --work-tree="$t" --literal-pathspecs add -N -f -- "${f#"$t"/}"; rm -r "$t"',
  ),
];

const merge: ScriptStep = ({ parts }) =>
  MERGE_FILES.map((name) => parts.has(name) && `cp "$from/${name}" "$(git rev-parse --git-path ${name})"`);

/** Run in the parent's folder, these make the site's own folder and enter it. */
function enter({ inside, alongside, name }: SiteLayout): string[] {
  const route = inside ?? alongside;
  if (route === null)
    return [`parent=$PWD; mkdir -p "$PWD-"${quoteText(name)}; cd "$PWD-"${quoteText(name)}`];
  return [
    inside ? 'parent=$PWD' : 'cd "$parent"; parent=$OLDPWD',
    `to=${quote(route)}; is_direct "$to" || stop "$PWD/$to is behind a symlink."`,
    'mkdir -p "./$to"; cd "./$to"',
  ];
}

function commandsFor(layout: SiteLayout): string[] {
  const { entry, children } = layout;
  const isOutermost = entry.parent === null;
  const { history } = entry;
  const steps = [
    layout.isLinked ? worktree : repository,
    fetchNeeded,
    objects,
    refs,
    checkout,
    stage,
    files,
    intents,
    merge,
  ];
  const own = history ? steps.flatMap((step) => step(layout, history)) : files(layout);
  return [
    `from=$rescue/${entry.folder} head=${entry.head ?? ''} tmp=$scratch/${entry.folder}; mkdir -p "$tmp"`,
    ...(isOutermost ? [] : enter(layout)),
    ...(isOutermost && entry.kind === 'folder'
      ? ['[ -z "$(ls -A)" ] || stop "Run this in an empty folder."']
      : []),
    ...own.filter((line) => line !== false),
    // One that fails does not keep the others back. Inside `( … ) || …` the shell would ignore `set -e`.
    ...children.flatMap((child) => [
      'set +e; (',
      '  set -e',
      ...commandsFor(child).map((line) => `  ${line}`),
      '); [ $? = 0 ] || failed=1; set -e',
    ]),
    ...(children.length > 0 ? ['[ -z "${failed-}" ] || stop "Not everything was restored: see above."'] : []),
  ];
}

/** The commands that restore one outermost folder and those inside it, from the folder that is to hold it. */
export function restoreScript(layout: SiteLayout): string {
  const hasHistory = ({ entry, children }: SiteLayout): boolean =>
    Boolean(entry.history) || children.some(hasHistory);
  const parts = [
    SHELL_SET_UP,
    ...shellFunctions(hasHistory(layout)),
    [...commandsFor(layout), 'echo "Restored into $PWD."'].join('\n'),
  ];
  return `(\n${parts.join('\n\n')}\n) </dev/null`;
}
