import path from 'node:path';
import { scratch } from '../test/support/environment';
import { git } from '../test/support/git';
import { addRandomFile, command, remove } from './fixtures';
import { megabytes, row, time } from './measure';

export function memory() {
  const [small, large] = [100, 1000].map((size) => {
    const [repo, folder] = [addRandomFile(git.create(), size), scratch()];
    const file = path.join(folder, 'r.tar.gz');
    const costs = {
      Rescue: command('rescue', repo, '-o', file),
      Restore: command('restore', file, '--into', path.join(folder, 'back')),
    };
    remove(repo, folder);
    return costs;
  });
  const describe = ({ peak, ms }) => `${megabytes(peak)}, ${time(ms)}`;
  for (const job of ['Rescue', 'Restore'])
    row(
      `${job} of 1 GB: peak memory, time`,
      describe(large[job]),
      `100 MB: ${describe(small[job])}`,
      'memory flat',
      large[job].peak < small[job].peak * 1.25,
    );
}
