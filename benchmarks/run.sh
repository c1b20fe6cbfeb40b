#!/usr/bin/env bash
# Every benchmark, with the peers in the same run where they install: `make bench`.
# The one argument is a folder of Claude Code transcripts. Without it, the sample stands in.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
title() { printf '\n== %s\n' "$1"; }

# Peers get an environment of their own, so that they cannot change ctxlab's dependencies.
turn_python=python
if python -m venv "$work/env" && "$work/env/bin/pip" install --quiet . "inspect-ai==0.3.*"; then
  turn_python="$work/env/bin/python"
else
  echo "Inspect AI did not install, and is left out."
fi
peers=()
history_peers=()
if npm install --silent --prefix "$work" codeburn@0.9 ccusage@20 && "$work/node_modules/.bin/codeburn" --version; then
  peers=(--peer "codeburn=$work/node_modules/.bin/codeburn context {} --full --json")
  history_peers=(--peers "$work/node_modules/.bin")
else
  echo "codeburn and ccusage did not install or start (they need Node.js 22), and are left out."
fi

title "One turn"
"$turn_python" -m benchmarks.turn_speed

title "Import, summarise, replay"
python -m benchmarks.speed "$@"

title "A long session"
python -m benchmarks.soak 10000

title "ctxlab inspect"
mkdir "$work/sample"
python -c "import sys, ctxlab.transcripts as t; t.write_sample(sys.argv[1])" "$work/sample/s.jsonl"
python -m benchmarks.inspect_speed "${1:-$work/sample}" ${peers[@]+"${peers[@]}"}
python -m benchmarks.rewind_speed

title "Masking credentials"
python -m benchmarks.masking "$@"

title "In the browser"
if command -v chromium >/dev/null; then
  python -m benchmarks.scrub_speed
else
  echo "Chromium was not found, so this is left out."
fi

if [ $# -gt 0 ]; then
  title "Each command"
  python -m benchmarks.command_speed "$1"
  title "Each view and chart"
  python -m benchmarks.view_speed "$1"
  title "ctxlab history"
  python -m benchmarks.history_speed "$1" ${history_peers[@]+"${history_peers[@]}"}
  title "The cache model"
  python -m benchmarks.cache_model "$1"
  title "Does the context still say that?"
  python -m benchmarks.verdict "$1"
  title "What a summary keeps"
  python -m ctxlab score "$1"
  title "Re-reading after a compaction"
  python -m benchmarks.rereading "$1"
fi
