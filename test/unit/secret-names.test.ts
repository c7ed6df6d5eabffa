import assert from 'node:assert/strict';
import { looksSecret } from '../../src/at-risk/names';

const words = (text) => text.trim().split(/\s+/);
const SECRETS = words(`
  .env .env.local .envrc prod.env .dev.vars .npmrc id_rsa deploy_key a/server.key .docker/config.json .ssh/config
  credentials.json .git-credentials token.json tokens.json .vault-token api_tokens.txt db_password.txt passwords.csv
  config/secrets.prod.yaml secrets/db.yaml secrets/stripe serviceAccountKey.json prod.tfvars.json
  client_secret_1.apps.example.com.json
`);
const ORDINARY = words(`
  .env.example .env.local.sample secrets.example.yaml id_rsa.pub monkey .docker/Dockerfile .environment.ts
  contracts/Token.sol Token.hs token.zig token.proto secrets.tf rotate-secrets.sh internal/secrets/store.go
  internal/secrets/go.mod secrets/README.md db/004_reset_password.sql password-policy.yaml secretary.txt
  test_credentials.py tests/fixtures/token.json token.test.json reset_password.feature token.test.ts.snap
  design-tokens.json src/theme/tokens.json color.tokens.json tokens/spacing.json tokens.scss
  tokenizer.json special_tokens_map.json .github/workflows/secret-scan.yml
`);

/** The names that vim, emacs, a file manager, a person and a restore give to a copy of a file. */
const copiesOf = (path) =>
  ['$&~', '#$&#', '.#$&', '$&.bak', '$&.orig', '$&.1', '$&.~2~', '$&.save', '$& copy', '$&.rescued.rescued']
    .map((form) => path.replace(/[^/]+$/, form))
    .concat(['swp', 'swo', 'un~'].map((ending) => path.replace(/\.?([^/]+)$/, `.$1.${ending}`)));

describe('the name of a file', () => {
  it('tells a secret, also under the names of its copies', () => {
    const names = [...SECRETS, ...SECRETS.flatMap(copiesOf), '.ssh.rescued/config'];
    assert.deepEqual(
      names.filter((name) => !looksSecret(name)),
      [],
    );
  });

  it('does not take source code, tests or design tokens for secrets', () => {
    assert.deepEqual([...ORDINARY, ...ORDINARY.flatMap(copiesOf)].filter(looksSecret), []);
  });
});
