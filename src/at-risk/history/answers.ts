// Remembers what remotes have answered, outside the repository, so that it holds after a reload.
import { createHash } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { isObjectId } from '../../git/refs/loose';
import type { RepositoryGit } from '../../git/repository-git';
import { draftPath } from '../../system/drafts';
import { attempt, attemptOr } from '../../system/fault';
import { toText } from '../../system/bytes';
import { parseJson } from '../../system/json';
import { readSmallFile } from '../../system/read-file';
import { stateFolder } from '../../system/state-folder';
import type { Look } from '../look';
import type { RemoteAnswer, SiteRepository } from '../model';
import { askRemotes } from './verify';

const SIZE_LIMIT = 64 * 1024 * 1024;

/** An answer is about one clone and its remotes, so a change of either gives another file. */
function answerFile({ options }: Look, { repository, remotes }: SiteRepository): string {
  const urls = remotes.filter(({ isLost }) => !isLost).map(({ url }) => url);
  const name = createHash('sha256').update([repository.commonDir, ...urls].join('\0'));
  return join(stateFolder(options.git.env), 'remotes', `${name.digest('hex').slice(0, 32)}.json`);
}

/** A file that is damaged confirms nothing, which errs towards counting. */
function readAnswer(file: string): RemoteAnswer | undefined {
  const text = attemptOr(null, () => readSmallFile(file, SIZE_LIMIT));
  if (!text) return undefined;
  const schema = v.object({
    has: v.array(v.pipe(v.string(), v.check(isObjectId))),
    outdated: v.array(v.string()),
  });
  const { success, output } = v.safeParse(schema, parseJson(toText(text)));
  if (!success) return undefined;
  return {
    has: output.has,
    outdated: new Set(output.outdated),
    about: new Set(),
    isWhole: false,
    isExact: false,
  };
}

/** What the remotes say now where the scan may ask them, and otherwise what they last said. */
export async function remoteAnswer(
  look: Look,
  git: RepositoryGit,
  site: SiteRepository,
): Promise<RemoteAnswer | undefined> {
  const file = answerFile(look, site);
  const [recent, stored] = [look.options.answers?.get(file), readAnswer(file)];
  const earlier = recent && stored ? { ...recent, has: recent.has.concat(stored.has) } : (recent ?? stored);
  if (!look.options.verify || !site.ownsRefs) return earlier;
  const answer = await askRemotes(look, git, site);
  if (answer.isWhole || !earlier) return answer;
  // A remote that can't be reached takes back nothing that it said.
  const [has, outdated] = [
    new Set([...answer.has, ...earlier.has]),
    [...answer.outdated, ...earlier.outdated],
  ];
  return { ...answer, has: [...has], outdated: new Set(outdated) };
}

/** That a remote lacks a commit is not written down, since a push can change that and leave no trace here. */
export function rememberAnswer(look: Look, site: SiteRepository, answer: RemoteAnswer): void {
  if (site.remotes.every(({ isLost }) => isLost)) return;
  const file = answerFile(look, site);
  look.options.answers?.set(file, answer);
  // Without a state folder, the commits are only counted again after a reload.
  attempt(() => {
    const draft = draftPath(dirname(file));
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify({ has: answer.has, outdated: [...answer.outdated] }));
    renameSync(draft, file);
  });
}
