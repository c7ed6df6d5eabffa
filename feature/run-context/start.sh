#!/bin/sh
# Runs at each start of the container, as the remote user, in the workspace folder.
set -eu

from=$(cat /usr/local/share/run-context/restore-from)
# A first container has nothing to restore, and a refusal changes nothing. Neither may keep copies from starting.
[ -z "$from" ] || /usr/local/bin/run-context restore --from "$from" || :
exec /usr/local/bin/run-context start
