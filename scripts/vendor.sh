#!/bin/sh
# Renews the page's libraries from npm. Only a developer who upgrades one needs Node.js.
set -eu
target="$(cd "$(dirname "$0")/.." && pwd)/services/api/zwitscher_api/page/vendor"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
libraries="preact@11.3.0 htm@3.1.1 uplot@1.6.32"
# shellcheck disable=SC2086
npm install --silent --ignore-scripts --prefix "$scratch" $libraries
cd "$scratch/node_modules"

mkdir -p "$target"
copy() { sed -e '/^\/\/# sourceMappingURL/d' -e 's|from"preact"|from"./preact.js"|' "$1" >"$target/$2"; }
copy preact/dist/preact.mjs preact.js
copy preact/hooks/dist/hooks.mjs hooks.js
copy htm/dist/htm.mjs htm.js
copy uplot/dist/uPlot.iife.min.js uplot.js
copy uplot/dist/uPlot.min.css uplot.css
echo "export default uPlot;" >>"$target/uplot.js"
for library in $libraries; do
    printf '%s\n\n%s\n\n\n' "$library" "$(cat "${library%@*}/LICENSE")"
done >"$target/LICENSES.txt"
