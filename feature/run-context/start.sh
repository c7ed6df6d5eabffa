#!/bin/sh
# Runs at each start of the container, as the remote user, in the workspace folder.
# It always succeeds, since a failure here would skip the user's own start-up commands.

from=$(cat /usr/local/share/run-context/restore-from)
# A first container has nothing to restore, and a refusal changes nothing. Neither may keep copies from starting.
[ -z "$from" ] || /usr/local/bin/run-context restore --from "$from"
/usr/local/bin/run-context start ||
  echo 'run-context: Safety copies did not start as they should. Mend the cause above, and run: run-context start' >&2
exit 0
