#!/bin/sh
# Runs as root while the image is built. Each option arrives as a variable with its name in capitals.
set -eu
cd "$(dirname "$0")"

share=/usr/local/share/run-context
config=/etc/run-context.json

fail() {
  echo "run-context: $*" >&2
  exit 1
}

# Adds a member to the JSON in $members, unless its text is empty.
add_text() {
  case $2 in *[[:cntrl:]]*) fail "The option $1 holds a control character." ;; esac
  [ -z "$2" ] || members="$members${members:+, }\"$1\": \"$(printf %s "$2" | sed 's/[\\"]/\\&/g')\""
}

is_on() {
  case $2 in
    true) return 0 ;;
    false | '') return 1 ;;
    *) fail "The option $1 must be true or false." ;;
  esac
}

members=
add_text to "${TO-}"
add_text owner "${OWNER-}"
add_text keyFile "${KEYFILE-}"
if is_on requireKey "${REQUIREKEY-}"; then members="$members${members:+, }\"requireKey\": true"; fi
restore_from=
if is_on restore "${RESTORE-}"; then
  [ -n "${TO-}" ] || fail 'The option restore needs the option to.'
  restore_from=$TO
fi

binary=run-context-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
# GitHub refuses a file of the binary's size, so a project commits it compressed.
[ -f "$binary" ] || [ ! -f "$binary.gz" ] || gzip -dk "$binary.gz" || fail "$binary.gz could not be unpacked."
[ -f "$binary" ] || fail "$binary is not beside install.sh. Build it with: npm run package:binary"
chmod +x "$binary" 2>/dev/null || :
"./$binary" --version >/dev/null || fail "$binary does not run in this image. It needs glibc and libstdc++."

umask 022
mkdir -p /usr/local/bin "$share"
install -m 755 "$binary" /usr/local/bin/run-context
install -m 755 start.sh "$share/start.sh"
printf %s "$restore_from" >"$share/restore-from"

if [ -n "$members" ]; then
  if [ -e "$config" ]; then
    mv --backup=numbered "$config" "$config.before"
    echo "run-context: The image's own $config is now $config.before." >&2
  fi
  printf '{ "safetyCopies": { %s } }\n' "$members" >"$config"
fi
