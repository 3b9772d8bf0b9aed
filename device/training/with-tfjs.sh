#!/usr/bin/env bash
# Runs a command with @tensorflow/tfjs-node, which is installed apart (in .peers, about 700 MB) on first use.
set -euo pipefail
peers="$(cd "$(dirname "$0")/../.." && pwd)/.peers"
binding="$peers/node_modules/@tensorflow/tfjs-node"

if [ ! -e "$peers/installed" ]; then
  mkdir -p "$peers"
  echo '{"private": true}' > "$peers/package.json"
  npm install --prefix "$peers" --ignore-scripts @tensorflow/tfjs-node@4.22.0 >&2
  if command -v micromamba > /dev/null; then
    # conda-forge's libtensorflow, for machines that cannot reach the download that tfjs-node would make.
    [ -d "$peers/libtensorflow" ] || micromamba create -y -q -p "$peers/libtensorflow" -c conda-forge 'libtensorflow=2.19.1=cpu*' >&2
    mkdir -p "$binding/deps"
    ln -sfn "$peers/libtensorflow/lib" "$binding/deps/lib"
    ln -sfn "$peers/libtensorflow/include" "$binding/deps/include"
    (cd "$binding" && npm exec --no -- node-pre-gyp rebuild --build-from-source >&2)
  else
    npm rebuild --prefix "$peers" @tensorflow/tfjs-node >&2
  fi
  touch "$peers/installed"
fi

if [ -e "$peers/libtensorflow/lib/libstdc++.so.6" ]; then export LD_PRELOAD="$peers/libtensorflow/lib/libstdc++.so.6"; fi
export NODE_PATH="$peers/node_modules" TF_CPP_MIN_LOG_LEVEL=2
# One thread makes a seed give the same weights every time, and is the least CPU for these small networks.
export TF_NUM_INTRAOP_THREADS=1 TF_NUM_INTEROP_THREADS=1 OMP_NUM_THREADS=1
exec "$@"
