#!/usr/bin/env bash
# Run the course on Windows' own CPython, under Wine, in a copy of the working tree.
#
#   tests/platforms/wine.sh                    all three of these:
#   tests/platforms/wine.sh demos [N ...]
#   tests/platforms/wine.sh grade [N ...]
#   tests/platforms/wine.sh tests [PATH ...]
#   tests/platforms/wine.sh python ARGUMENT ...
#
# It needs micromamba, a Python with uv (`python run.py test` leaves one in .venv, or set PYTHON), and
# Debian's wine, wine64 and binutils-mingw-w64-x86-64. All that it makes is in work/wine, or in WINE_FOLDER.
#
# Wine 8 is not Windows. It crashes Python 3.12, and bash hangs there when it must fork, so a command can
# have no pipe and no second program. Its taskkill cannot end a tree, so a chapter cannot stop a command.
# There is no PowerShell, git, coreutils, symbolic link, console window or NTFS.
set -euo pipefail
cd "$(dirname "$0")/../.."
repository=$PWD
python=${PYTHON:-$repository/.venv/bin/python}
folder=$(realpath -m "${WINE_FOLDER:-work/wine}")
copy=$folder/prefix/drive_c/minicoder
git_folder="$folder/prefix/drive_c/Program Files/Git"
failed=()

export WINEPREFIX=$folder/prefix

# No key or setting of this machine goes in.
bare_wine() {
  env -i PATH="$PATH" HOME="$folder" LANG=C.UTF-8 PIP_COMPILE=false \
    WINEPREFIX="$WINEPREFIX" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=" \
    WINEPATH="Z:$folder/python;Z:$folder/python/Library/bin;C:/Program Files/Git/cmd" \
    PYTHONPATH="${python_path:-}" wine "$@"
}

# With pipes, as in CI, whatever this script's own input and output are.
windows() {
  true | bare_wine "$@" 2>&1 | cat
}

# Wine's services would hold the pipes of the first program open, so they start before it, with none.
boot() {
  mkdir -p "$WINEPREFIX"
  wineserver --persistent
  bare_wine wineboot >/dev/null 2>&1
}

set_up_windows() {
  micromamba create -qy -p "$folder/python" --platform win-64 -c conda-forge python=3.11
  micromamba create -qy -p "$folder/msys" --platform win-64 -c conda-forge m2-bash
  windows winecfg -v win10

  # MSYS2's bash stands in for Git's, which the full agent looks for beside `git`.
  mkdir -p "$git_folder/cmd" "$git_folder/../tmp"
  cp -r "$folder/msys/Library/usr/." "$git_folder"
  echo "@exit /b 1" >"$git_folder/cmd/git.bat"
  # Under Wine it starts every command with a warning, which this makes an empty string.
  sed -i 's/Cygwin WARNING:/\x00ygwin WARNING:/' "$git_folder/bin/msys-2.0.dll"

  # Packages written in Rust get random numbers from a library that Wine 8 lacks.
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
  x86_64-w64-mingw32-as /dev/null -o "$folder/empty.o"
  x86_64-w64-mingw32-ld --shared -e 0 "$folder/empty.o" "$folder/random.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"

  # Wine 8 refuses the options that the SDK uses to keep a connection alive.
  cat >"$folder/python/Lib/sitecustomize.py" <<'END'
import _socket

del _socket.TCP_KEEPIDLE, _socket.TCP_KEEPINTVL, _socket.TCP_KEEPCNT
END
  touch "$folder/ready"
}

# The wheels go where a workshop bundle has them, so run.py makes .venv and installs as it would for a learner.
fetch_wheels() {
  "$python" - "$copy/wheels" "${test_packages[@]}" <<'END'
import sys
from pathlib import Path

from course.bootstrap import requirements
from course.bundle import fetch_wheels

fetch_wheels(Path(sys.argv[1]), [*requirements(["*"]), *sys.argv[2:]], "windows", "3.11")
END
}

copy_the_tree() {
  mkdir -p "$copy"
  find "$copy" -mindepth 1 -maxdepth 1 ! -name .venv ! -name wheels -exec rm -r {} +
  git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -x -C "$copy"
}

check() {
  echo "== $*"
  windows "$@" || failed+=("$*")
}

demos() {
  local names=("$@")
  [ $# -gt 0 ] || names=({1..11} full)
  for name in "${names[@]}"; do
    check python run.py "$name"
  done
}

# The other stages give bash a pipe or a list of programs, or need `mkdir` and `cat`.
grade() {
  local stages=("$@")
  [ $# -gt 0 ] || stages=(1 3 7 8 10 11)
  for stage in "${stages[@]}"; do
    check python run.py grade "$stage" --only --timeout 120 -- python steps/11_mcp/main.py
  done
}

# On Windows a test that runs out of time ends its process, so the tests run in a worker that is replaced.
tests() {
  local paths=("$@")
  [ $# -gt 0 ] || paths=("${usual_tests[@]}")
  if [ ! -e .venv/Scripts/pytest.exe ]; then
    windows python run.py eval --help >/dev/null  # which installs the agent's packages
    windows .venv/Scripts/python.exe -m pip install -q --no-index --find-links wheels "${test_packages[@]}"
  fi
  local python_path="C:/minicoder/python;C:/minicoder"  # as `run.py test` sets it
  check .venv/Scripts/python.exe -m pytest -q -n 1 --max-worker-restart 100 --timeout 60 --tb=short \
    "${beyond_wine[@]/#/--deselect=tests/}" "${paths[@]}"
}

usual_tests=(  # paths, files, transcripts, settings, rewind and processes
  tests/platforms
  tests/core/test_{files,prompt,search,transcript}.py
  tests/pairs/test_{file_tools,transcripts}.py
  tests/permissions/test_{policy,settings}.py
  tests/defaults/test_file_changes.py
  tests/extras/test_rewind.py
  tests/memory/test_notes.py
)
beyond_wine=(  # they need git, a symbolic link, or a bash that can fork
  permissions/test_policy.py::test_git_
  permissions/test_settings.py::test_trust_is_asked_once
  permissions/test_policy.py::test_path_rules_judge_the_real_file
  permissions/test_policy.py::test_a_link_does_not_widen
  defaults/test_file_changes.py::test_a_save_during_a_formatter_hook
)
test_packages=(hypothesis pytest pytest-asyncio pytest-timeout pytest-xdist)
trap 'wineserver --kill || true' EXIT  # of this prefix alone
boot
[ -e "$folder/ready" ] || set_up_windows
copy_the_tree
[ -d "$copy/wheels" ] || fetch_wheels
cd "$copy"

case ${1:-all} in
  all) demos; grade; tests ;;
  demos | grade | tests) "$@" ;;
  python) check .venv/Scripts/python.exe "${@:2}" ;;
  *) echo "Give demos, grade, tests or python, or nothing for the first three." >&2; exit 2 ;;
esac
for command in "${failed[@]}"; do
  echo "FAILED: $command"
done
[ ${#failed[@]} = 0 ]
