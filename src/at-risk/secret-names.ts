// Guesses from a file's name whether it holds a secret.

/** What editors, backups and a restore add to the name of a file or folder. */
const COPY_SUFFIX =
  /(~|\.~\d+|\.(sw[a-p]|kate-swp|un|bak|bk|backup|old|orig|save|tmp|rej|rescued|\d[\d_-]*)|[ -]+copy( \d+)?| \(\d+\))$/i;
const EXAMPLE = /[._-](example|sample|template|dist|schema|pub)(\.\w+)?$/i;

const SECRET_NAME =
  /^(\.env(rc)?([._-].*)?|\.dev\.vars.*|[._]?(netrc|pgpass|npmrc|pypirc|htpasswd)|\.(s3cfg|boto|my\.cnf)|kubeconfig|keys?\.txt|id_(rsa|dsa|ecdsa|ed25519)[^.]*|[^.]*[-_](key|rsa|ed25519))$/i;
const SECRET_ENDING = /.\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)(\.json)?$/i;
const SECRET_PLACE = /(^|\/)(\.(ssh|aws|azure|gnupg|kube|secrets?)\/|\.docker\/config\.json$)/i;

/** Source code is often about secrets, so a telling word counts only in a file of data: one of these, or one with no ending. */
const DATA_FILE =
  /^\.?[^.]+$|\.(json[c5]?|ya?ml|toml|ini|cfg|conf|config|properties|xml|plist|txt|csv|dat|db|pickle|pkl|enc|gpg|asc|base64|local|dev|development|staging|prod|production|pass|password|secrets?|token|credentials)$/i;
const SECRET_WORD =
  /(secret|credential|service[-_]?account|api[-_]?key|private[-_]?key)s?(key)?([^a-z]|$)|passwords([^a-z]|$)|(auth|access|api|refresh)[-_]?tokens/i;
/** These words also start names such as `password-policy.yaml`, so they count only at the end. */
const SECRET_LAST_WORD =
  /(password|token)([._-](cache|local|dev|staging|prod|production|\d+))*(\.\w+)?$|^\.?tokens(\.\w+)?$/i;
const SECRETS_FOLDER = /(^|\/)(secrets?|credentials)\//i;
const TEST_OR_PROGRAM =
  /(^|\/)(tests?|__tests__|specs?|testdata|fixtures|locales?|i18n|\.?bin|\.github\/workflows)\/|[._-](test|spec)\.\w+$|(^|\/)(Makefile|Dockerfile|BUILD|README|LICENSE|package\.json)$/;
const DESIGN_TOKENS = /(design|theme|style|colou?r|figma|(^|\/)(ui|tokens)\/).*tokens?([._-][^/]*)?$/i;

/** The name that a swap file, a backup or a renamed copy was made from. */
function originalName(name: string): string {
  const shorter = name.replace(/^\.#|^#(.+)#$/, '$1').replace(COPY_SUFFIX, '');
  return shorter === name || shorter === '' ? name : originalName(shorter);
}

function isSecret(folder: string, name: string): boolean {
  const path = folder + name;
  if (EXAMPLE.test(name)) return false;
  if (SECRET_NAME.test(name) || SECRET_ENDING.test(name) || SECRET_PLACE.test(path)) return true;
  if (!DATA_FILE.test(name) || TEST_OR_PROGRAM.test(path) || DESIGN_TOKENS.test(path)) return false;
  return SECRET_WORD.test(name) || SECRET_LAST_WORD.test(name) || SECRETS_FOLDER.test(folder);
}

/** `path` is relative to the opened folder, with forward slashes. */
export function looksSecret(path: string): boolean {
  const original = path.split('/').map(originalName).join('/');
  const folder = original.slice(0, original.lastIndexOf('/') + 1);
  const name = original.slice(folder.length);
  // A swap file hides behind a leading dot, which the original may not have had.
  return isSecret(folder, name) || (original !== path && isSecret(folder, name.replace(/^\./, '')));
}
