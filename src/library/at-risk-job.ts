// What `at-risk --json` prints and the library returns.
import { assessExposure } from '../at-risk/exposure';
import type { ScanOptions } from '../at-risk/look';
import { scanAtRisk } from '../at-risk/scan';
import { captureSnapshot } from '../context/capture';
import { atRiskJson } from '../present/at-risk';
import type { SnapshotWithRisk } from '../results';

/** The snapshot is of the first folder. */
export async function atRiskJob(folders: readonly string[], options: ScanOptions): Promise<SnapshotWithRisk> {
  const [snapshot, scan] = await Promise.all([
    captureSnapshot(folders[0] as string, { ...options, trackDirty: true }),
    scanAtRisk(folders, options),
  ]);
  options.git.signal?.throwIfAborted();
  return { ...snapshot, atRisk: atRiskJson(assessExposure(scan, options.place)) };
}
