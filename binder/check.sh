#!/usr/bin/env bash
# Checks the Binder files without Docker: repo2docker must accept them, and their own steps must
# work in a clean environment, on the Python that runtime.txt names. No image is built.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/tools"
"$work/tools/bin/pip" install --quiet uv
uv="$work/tools/bin/uv"

# What Binder would clone, with changes that are not yet committed.
mkdir "$work/repo"
git ls-files -z --cached --others --exclude-standard |
  tar --null --files-from=- --ignore-failed-read -cf - | tar -xf - -C "$work/repo"
cd "$work/repo"

"$uv" pip install --quiet --python "$work/tools" jupyter-repo2docker
"$work/tools/bin/jupyter-repo2docker" --no-build . >"$work/Dockerfile" 2>&1 ||
  { cat "$work/Dockerfile"; exit 1; }
version=$(sed 's/^python-//' binder/runtime.txt)
for wanted in "python=$version" "RUN ./binder/postBuild"; do
  grep -qF "$wanted" "$work/Dockerfile" || { cat "$work/Dockerfile"; exit 1; }
done

"$uv" venv --quiet --seed --python "$version" "$work/env"
# uv fetches the dependencies in seconds, which leaves postBuild's pip only ctxlab itself.
"$uv" pip install --quiet --python "$work/env" --requirements pyproject.toml
export PATH="$work/env/bin:$PATH"
export JUPYTER_CONFIG_DIR="$work/config" JUPYTER_DATA_DIR="$work/data" IPYTHONDIR="$work/ipython"
bash binder/postBuild >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }

cd "$work"  # away from the source, so that only what was installed can be imported
jupyter lab workspaces export | grep -q lessons/00-tour.ipynb
python - <<'PYTHON'
from pathlib import Path

from ctxlab.cli.lab_check import check_notebook, check_server
from ctxlab.cli.lessons import LESSONS, TOUR

assert "site-packages" in LESSONS.parts and (LESSONS / TOUR).is_file(), "no lessons in the wheel"
check_server(Path.cwd())
check_notebook(Path("repo/lessons", TOUR))
PYTHON
echo "Binder: repo2docker accepts the files, their steps work, and the tour runs."
