// The functions that the commands in RESTORE.md share. They only add, so they need a clean checkout.
import { ENCRYPTING_FILTERS } from '../manifest';
import { FILE_SUFFIX, NAME_PREFIXES } from './names';

export const SHELL_SET_UP = `set -eu
rescue=$(cd "\${RESCUE:?Set RESCUE to the folder that holds RESTORE.md}" && pwd)
scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT
export GIT_OPTIONAL_LOCKS=0 GIT_LFS_SKIP_DOWNLOAD_ERRORS=1
git() { command git -c core.hooksPath=/dev/null -c protocol.version=2 -c submodule.recurse=false "$@"; }
stop() { echo "$*" >&2; exit 1; }
has() { git cat-file -e "$1^{commit}" 2>/dev/null; }`;

const CHECKS = `# Even with --dry-run a fetch brings the commit. It leaves no other trace.
fetch_commit() {
  id=$1; shift
  for source do has "$id" || git fetch -q --dry-run --no-tags -- "$source" "$id" 2>/dev/null || :; done
  has "$id"
}

# Stops unless this checkout is clean and has one of the given commits.
check() {
  own=$(git status --porcelain -uall --ignore-submodules=dirty)
  if has HEAD; then
    [ "$(git rev-parse HEAD)" = "$head" ] || own=$own$(git rev-list -n 1 HEAD --not --branches --tags --remotes)
    GIT_INDEX_FILE=$tmp/index git read-tree HEAD
    git ls-files -v | grep -q '^[a-zS]' && own=$own$(GIT_INDEX_FILE=$tmp/index git status --porcelain -uno | sed '/^ D/d')
  fi
  for state in MERGE_HEAD rebase-merge rebase-apply sequencer BISECT_START; do
    [ ! -e "$(git rev-parse --git-path $state)" ] || own=$state
  done
  [ -z "$own" ] || stop "$PWD has work of its own. Run this in a new worktree: git worktree add --detach ../restored"
  [ -n "$(git rev-list -n 1 --all)" ] || return 0
  for id do has "$id" && return 0; done
  fetch_commit "\${1-none}" $(git remote) || stop "$PWD has another history. This work builds on commit \${1-none}."
}`;

const REFS = `# Gives commit $1 the ref $2, or a name under rescued/ where that would lose something. The name is left in $name.
# With a third argument the branch is to be checked out, so it must be exactly there and free.
add_ref() {
  for prefix in ${NAME_PREFIXES.map((prefix) => prefix || "''").join(' ')}; do
    name=\${2%"\${2#refs/*/}"}$prefix\${2#refs/*/}
    old=$(git show-ref --verify --hash "$name" 2>/dev/null) || old=
    busy=; git worktree list --porcelain | grep -qxF "branch $name" && busy=1
    if [ -z "$old" ]; then git update-ref "$name" "$1" '' 2>/dev/null || continue
    elif [ "$old" = "$1" ]; then [ -z "\${3:+$busy}" ] || continue
    elif [ "\${2#refs/heads/}" = "$2" ]; then continue
    elif [ -z "\${3-}" ] && git merge-base --is-ancestor "$1" "$old"; then :
    elif [ -z "$busy" ] && git merge-base --is-ancestor "$old" "$1"; then git update-ref "$name" "$1" "$old"
    else continue; fi
    [ "$name" = "$2" ] || echo "$2 is taken, so it came back as $name." >&2
    return 0
  done
  stop "No name is free for $2, which is $1."
}

# Makes the refs whose names are free in one call, and then the others one by one.
add_refs() {
  ! has HEAD || git update-ref --no-deref HEAD HEAD
  git for-each-ref --format='have %(objectname) %(refname)' >"$tmp/refs"
  awk '{ print $1 "^{} want " $0 }' "$from/refs" | git cat-file --batch-check='%(rest)' >>"$tmp/refs"
  : >"$tmp/taken"
  awk -v taken="$tmp/taken" '
    $1 == "have" { id[$3] = $2; for (above = $3; sub("/[^/]*$", "", above); ) folder[above] = 1 }
    $2 == "missing" { print "Skipped a branch or tag at " $1 ": the remote no longer has it." | "cat >&2" }
    $1 == "want" && !($3 in id && id[$3] "" == $2) {
      free = !($3 in id || $3 in folder)
      for (above = $3; sub("/[^/]*$", "", above); ) if (above in id) free = 0
      if (free) print "create " $3 " " $2; else print $2 " " $3 >taken
    }' "$tmp/refs" | git update-ref --stdin
  while read -r id ref; do add_ref "$id" "$ref"; done <"$tmp/taken"
}`;

const CHECKOUT = `# Takes the index and the tracked files to $1, but for the paths in the lists that follow.
# Git only removes files here, and only clean ones. The new ones go through place.
move_to() {
  goal=$1; shift; start=$(git write-tree)
  aside() { (export GIT_INDEX_FILE="$tmp/index"; git "$@"); }
  changed() { git diff-tree -r -z --name-only --ignore-submodules=none --diff-filter="$1" "$start" "$wanted"; }
  aside read-tree "$goal"; cat /dev/null "$@" | aside update-index -z --force-remove --stdin; wanted=$(aside write-tree)
  aside read-tree "$start"; changed a | aside update-index -z --force-remove --stdin; kept=$(aside write-tree)
  git update-index -q --refresh || :
  git read-tree -m -u "$start" "$kept"; git read-tree --reset "$goal"
  mkdir "$tmp/tree"; changed d | git checkout-index -z --stdin --prefix="$tmp/tree/"; place "$tmp/tree"
}`;

const PLACE = `# Copies the files below $1 here. One whose name is taken gets ${FILE_SUFFIX} added, and no symlink is followed.
# A SQLite database and its log are renamed as one. With a second argument, a file that this clone can't encrypt stays where it is.
place() {
  (top=$PWD; cd "$1"; find . ! -name . \\( ! -type d -o -empty \\) -exec sh -ec '
    top=$1 guard=$2; shift 2
    differs() { for e in "" -wal -journal; do [ ! -e "$db$e" ] || cmp -s "$from$e" "$db$e" || return 0; done; return 1; }
    for file do
      to=$top rest=\${file#./} filter=
      [ -z "$guard" ] || filter=$(git -C "$top" check-attr filter -- "$file")
      case \${filter##*: } in ${ENCRYPTING_FILTERS.map((word) => `*${word}*`).join('|')})
        if ! git -C "$top" config "filter.\${filter##*: }.clean" >/dev/null; then
          echo "This clone is locked, so $PWD/$rest was not copied." >&2
          git -C "$top" checkout-index -q -- "$file" || :; continue
        fi
      esac
      while [ "\${rest#*/}" != "$rest" ]; do
        to=$to/\${rest%%/*} rest=\${rest#*/}
        while [ -L "$to" ] || { [ -e "$to" ] && [ ! -d "$to" ]; }; do to=$to${FILE_SUFFIX}; done
        mkdir -p "$to"
      done
      to=$to/$rest
      if [ -d "$file" ] && [ ! -L "$file" ]; then mkdir "$to" 2>/dev/null || :; continue; fi
      case $file in *-wal|*-journal) end=-\${file##*-};; *) end=;; esac
      from=\${file%"$end"} db=\${to%"$end"}
      if [ -n "$end" ] || [ -e "$from-wal" ] || [ -e "$from-journal" ] || [ -e "$db-wal" ] || [ -e "$db-journal" ]; then
        while [ -f "$from" ] && [ "$(head -c 15 "$from")" = "SQLite format 3" ] && differs; do db=$db${FILE_SUFFIX}; done
        to=$db$end
      fi
      while [ -e "$to" ] || [ -L "$to" ]; do
        if [ -L "$file" ]; then [ "$(readlink "$file")" != "$(readlink "$to")" ] || continue 2
        elif [ -f "$to" ] && [ ! -L "$to" ] && cmp -s "$file" "$to"; then continue 2; fi
        to=$to${FILE_SUFFIX}
      done
      cp -P "$file" "$to"
      [ "$to" = "$top/\${file#./}" ] || echo "$file is taken, so it came back as $to." >&2
    done' sh "$top" "\${2-}" {} +)
}

# Succeeds when no part of the relative path $1 is a symlink.
is_direct() {
  while [ ! -L "$1" ]; do [ "\${1%/*}" != "$1" ] || return 0; set -- "\${1%/*}"; done
  return 1
}`;

export function shellFunctions(hasHistory: boolean): string[] {
  return hasHistory ? [CHECKS, REFS, CHECKOUT, PLACE] : [PLACE];
}
