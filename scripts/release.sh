#!/usr/bin/env bash
# Usage: release.sh TAG. Gathers a release in out/release, with the binaries that lie in the project's root.
set -euo pipefail
cd "$(dirname "$0")/.."

for manifest in package.json feature/run-context/devcontainer-feature.json; do
  version=v$(node -p "require('./$manifest').version")
  [ "$version" = "${1-}" ] || { echo "The tag is ${1:-missing}, but $manifest has $version." >&2; exit 1; }
done

rm -rf out/release out/feature
mkdir -p out/release
install -m 755 run-context-*-* out/release/
npm run package
npm pack --pack-destination out/release
cp ./*.vsix dist/NOTICES.txt out/release/
# Each binary holds a copy of Node, whose licence must go with it.
node_home=$(dirname "$(node -p 'fs.realpathSync(process.execPath)')")/..
cp "$(find "$node_home/LICENSE" "$node_home/share/doc/node"*/{LICENSE,copyright} 2>/dev/null | sed -n 1p)" out/release/NODE-LICENSE.txt

cp -R feature/run-context out/feature
cp out/release/{run-context-linux-*,*.txt} LICENSE out/feature/
tar -czf out/release/devcontainer-feature-run-context.tgz -C out/feature .

cd out/release
sha256sum -- * >../SHA256SUMS
mv ../SHA256SUMS .
