import { join } from 'node:path';
import { repositoryAt, type Repository } from '../git/repository';
import { isSaltIgnoreFile } from '../identity/salt';
import { bytes, toText, type Bytes } from '../system/bytes';
import type { Look } from './look';
import { untrackedFile, type SiteFiles } from './model';
import { isDependencyFolder, isDraft } from './names';

export interface PlainFolder extends SiteFiles {
  repositories: Repository[];
}

/** Every file below `top`, a folder that is in no repository, down to the repositories in it. */
export async function readPlainFolder(look: Look, top: string): Promise<PlainFolder> {
  const found: PlainFolder = { files: [], ignored: [], data: [], passedOver: [], repositories: [] };
  const walk = async (folder: Bytes): Promise<void> => {
    const entries = await look.list(top, folder);
    const path = join(top, toText(folder));
    const mayBeRepository = folder !== '' && entries.some(({ name }) => name === '.git' || name === 'HEAD');
    const repository = mayBeRepository && (await look.orReport(path, null, () => repositoryAt(path)));
    if (repository) return void found.repositories.push(repository);
    if (folder !== '' && isDependencyFolder(folder, entries)) return void found.passedOver.push(folder);
    for (const { name, isFolder } of entries) {
      const inner = folder ? bytes`${folder}/${name}` : name;
      if (name === '.git' || isDraft(name) || isSaltIgnoreFile(top, inner)) continue;
      if (!isFolder) found.files.push(untrackedFile(inner));
      else if (isDependencyFolder(name)) found.passedOver.push(inner);
      else await walk(inner);
    }
  };
  await walk(bytes``);
  return found;
}
