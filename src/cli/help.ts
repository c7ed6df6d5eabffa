import type { CommandName } from './arguments';

export const HELP: Record<CommandName, string> = {
  show: `Which code is this, where is it running, and what would be lost if it went away?

Usage
  run-context [folder]                        Show the place, what it loses, and the code
  run-context id [folder]                     Print the workspace id
  run-context at-risk [folder…]               List work that only this machine has
  run-context rescue [folder] --output FILE   Write that work to one .tar.gz
  run-context restore FILE                    Bring that work back

Safety copies
  run-context start [folder] [--to DEST]      Keep copying in the background, until stop
  run-context status [folder]                 Say whether all work is pushed or copied
  run-context history [PATH]                  List the copies
  run-context diff [COPY]                     Show what has changed since a copy
  run-context undo [COPY]                     Take back a loss, or any other step
  run-context restore [COPY] --from DEST      Bring work back from another machine
  run-context forget COPY…                    Remove copies
  run-context key                             Print a new key to encrypt them with

  run-context help COMMAND                    Explain one command

Options
  --json            Print JSON in place of text
  --verbose         Also show what survives, and the capabilities
  --format FORMAT   env, github, otel, or a template with any of \${name} \${branch}
                    \${dirty} \${commit} \${sha} \${id} \${tag} \${place} \${ci}
  -h, --help        Print this help
  -v, --version     Print the version

Examples
  run-context --format '\${branch}\${dirty}@\${commit}'
  eval "$(run-context --format env)"
  run-context at-risk ~/code

Exit codes: 0 with a result, 1 when the job could not be done, 2 for a wrong call.
Like git, it trusts the repository that it is run in.
`,
  id: `Print the id that every clone of this project shares.

Usage
  run-context id [folder] [--json]

With no remote, it creates .vx/workspace-id to hold the id.

Examples
  run-context id ~/code/widget
`,
  'at-risk': `List the work that only this machine has.

Usage
  run-context at-risk [folder…] [options]

Options
  --verify       Ask each remote what it has. This uses the network
  --exit-code    Exit with 3 when work is at risk, 1 when it can't tell, else 0
  --hook AGENT   Act as the stop hook of claude, codex, copilot, cursor or gemini
  --json         Print JSON in place of text

Examples
  run-context at-risk ~/code
  run-context at-risk --verify --exit-code && echo 'All pushed'
`,
  rescue: `Write the work that only this machine has to one .tar.gz. The repository is not changed.

Usage
  run-context rescue [folder] --output FILE [options]
  run-context rescue [folder] --to DEST [--watch] [options]

Options
  -o, --output FILE        Where the file goes; - for standard output
  --force                  Replace FILE if it exists, or start afresh in a DEST that is gone
  --to DEST                Make a safety copy, if anything changed. See help start for DEST
  --watch                  Keep copying until stopped
  --hook AGENT             Copy before each tool of claude, codex, copilot, cursor or gemini
  --include-ignored PATH   Also take this ignored file, folder or glob; can be repeated
  --exclude GLOB           Leave these files out; can be repeated
  --max-size SIZE          Leave out the largest files to stay under SIZE, such as 100MB
  --dry-run                Say what would be taken, and write nothing
  --strict                 Exit with 1 when anything is missing
  --json                   Print JSON in place of text

The hook needs no set-up: in a git work tree, it copies to this machine's history.

Examples
  run-context rescue --output ../widget.tar.gz --include-ignored .env
  run-context rescue --to /persist/run-context --watch
`,
  restore: `Bring work back. A file is replaced only if a commit or a safety copy has it, and undo reverses that.

Usage
  run-context restore FILE [options]     FILE is a rescue file, or - for standard input
  run-context restore [COPY] [options]   With no COPY, the newest work of this workspace

Options
  --from DEST         Where the copies are, if not where this checkout's go
  --into FOLDER       A clone, or a folder that is empty or missing. The current one by default
  --beside            Restore into FOLDER-restored, where FOLDER has work in the way
  --at TIME           The newest copy at or before TIME: ISO 8601, HH:MM, or a span such as 20m
  --only PATH         Restore this file or folder alone, in place; can be repeated
  -o, --output FILE   Write the copy as a rescue file; - for standard output. --force replaces it
  --list              List all copies in DEST
  --dry-run           Say what would come back, and change nothing
  --json              Print JSON in place of text

Examples
  run-context restore ../widget.tar.gz
  run-context restore --from /persist/run-context --into widget
  run-context restore --at 20m --only src/main.py
`,
  history: `List the safety copies of this workspace, newest first.

Usage
  run-context history [PATH] [--from DEST] [--all] [--json]

Each row starts with the copy's short id, which every command takes as COPY, and says what happened next.
With PATH, only the copies in which that file changed. --all adds other workspaces and owners.
It lists this machine's history and the destination. With --from, it lists DEST alone.

Examples
  run-context history src/main.py
`,
  diff: `Print a patch from a safety copy to the files as they are now.

Usage
  run-context diff [COPY] [--at TIME] [--only PATH]… [--from DEST]

TIME is ISO 8601, HH:MM, or a span ago such as 20m. With neither COPY nor TIME, the last copy.

Examples
  run-context diff --at 20m --only src/main.py
`,
  undo: `Take back the newest loss, such as a reset, a clean or a restore. Later work stays.

Usage
  run-context undo [COPY] [--from DEST] [--dry-run] [--json]

With COPY, it takes back the step that followed that copy, whether or not that lost anything.
A file that was edited since stays, and the old one goes beside it. An undo can be taken back too.

Examples
  run-context undo --dry-run
  run-context undo 3f9a2c1
`,
  forget: `Remove safety copies for good, here and at the destination. The others still restore.

Usage
  run-context forget COPY… [--from DEST] [--series | --keep] [--force] [--json]

Options
  --series   Remove all copies of that checkout. For a plain COPY, only its plain ones
  --keep     Remove nothing, and only stop offering that checkout's work
  --force    Also remove copies of another owner, or of another key

Examples
  run-context forget 3f9a2c1 --series
`,
  start: `Keep making safety copies in the background, of linked worktrees too.

Usage
  run-context start [folder] [--to DEST] [--include-ignored PATH]… [--force]

DEST
  FOLDER               A folder that outlasts this one. On a machine that lasts, one is chosen for you
  s3://BUCKET/PREFIX   A bucket, through rclone, with the usual AWS_* variables
  rclone:REMOTE:PATH   Whatever your rclone config reaches
  git+URL              A git repository
  git+origin           The project's own remote

Buckets, rclone and git hosts get only encrypted copies, so they need a key: see help key.

Options
  --include-ignored PATH   Also send this ignored file, folder or glob; remembered with DEST
  --force                  Start afresh in a folder that was there before, and is gone

Examples
  run-context start --to s3://team-bucket/copies
`,
  stop: `Make a last safety copy, and end the background copier.
The hooks stop copying there too, unless a config file names a destination.

Usage
  run-context stop [folder]

Examples
  run-context stop ~/code/widget
`,
  status: `Say whether all work is pushed or copied, and whether other work is waiting. It writes nothing.

Usage
  run-context status [folder] [--from DEST] [--json]

Exit codes: 0 when all work is pushed or copied, 3 when some is not, 1 when it can't tell.

Examples
  run-context status && echo 'Safe to go'
`,
  key: `Print a new age key. With it in RUN_CONTEXT_KEY, all safety copies are encrypted.

Usage
  run-context key

Buckets, rclone and git hosts need one. With it, secret files that git does not ignore are sent too.
Keep it somewhere that outlasts the machine, and use it for nothing else. Without it, no copy can be read.

Examples
  run-context key | gh secret set RUN_CONTEXT_KEY --user
`,
};
