// What a file or folder is, going by its name and by the names in it.
import { foldersAbove, type Bytes } from '../system/bytes';
import { looksSecret } from './secret-names';

export { looksSecret };

const WRITTEN =
  /(^|\/)(\.[\w-]+rc|(notes|todo)[^/]*|[^/]*\.local\b[^/]*|[^/]+\.(properties|ini|cfg|conf|toml|ya?ml|json|md|txt|sh|sql|http|ipynb))$/i;
const NOT_WRITTEN = /\.(log|lock)$|-lock\.(json|yaml)$/i;
const BUILT_FILE =
  /\.(py[co]|class|o|obj|map|sw[op]|tsbuildinfo)$|(^|\/)(\.DS_Store|Thumbs\.db|\.eslintcache)$/i;
/** Nobody keeps their own work under these names. */
const ALWAYS_DEPENDENCIES = /(^|\/)(node_modules|__pycache__)$/;
/** What a tool writes at the top of a folder that it fills. */
const DEPENDENCY_MARK = /(^|\/)(CACHEDIR\.TAG|pyvenv\.cfg|conda-meta|\.rustc_info\.json|maven-status)(\/|$)/;
/** People also keep their own work under these names, so such a folder is passed over only where git ignores it. */
const USUAL_BUILD_FOLDER =
  /(^|\/)(dist|build|target|coverage|vendor|obj|Pods|bower_components|\.?venv|[^/]+\.egg-info|\.([\w-]*cache|tox|next|nuxt|gradle|terraform|vx|jj|husky\/_))$/i;
const DRAFT = /(^|\/)\.run-context-[\w.-]+\.partial(\/|$)/;

export function looksWritten(path: Bytes): boolean {
  return (looksSecret(path) || WRITTEN.test(path)) && !NOT_WRITTEN.test(path) && !BUILT_FILE.test(path);
}

/** Whether a folder holds dependencies or build output, by its name or by a mark among its `entries`. */
export function isDependencyFolder(path: Bytes, entries: readonly { name: Bytes }[] = []): boolean {
  return ALWAYS_DEPENDENCIES.test(path) || entries.some(({ name }) => DEPENDENCY_MARK.test(name));
}

/** The folder that `path` marks as one of dependencies, if it is such a mark. */
export function folderMarkedBy(path: Bytes): Bytes | undefined {
  const mark = DEPENDENCY_MARK.exec(path);
  return mark ? path.slice(0, mark.index) : undefined;
}

/** For an ignored path: whether a program made it, and can make it again. The names of `workFolders` say nothing. */
export function isGenerated(path: Bytes, isFolder: boolean, workFolders: ReadonlySet<Bytes>): boolean {
  const folders = [...(isFolder ? [path] : []), ...foldersAbove(path)];
  const isBuilt = (folder: Bytes) =>
    isDependencyFolder(folder) || (USUAL_BUILD_FOLDER.test(folder) && !workFolders.has(folder));
  return folders.some(isBuilt) || (!isFolder && BUILT_FILE.test(path));
}

/** A rescue that is being written, or one that a crash left behind. */
export function isDraft(path: string): boolean {
  return DRAFT.test(path);
}
