#!/usr/bin/env bash
# Makes the given path a folder of the programs in conda.txt, unless it is one already.
# An environment cannot be moved, so each install has a folder of its own, and the path becomes a link to the first that is
# whole. One that is interrupted, or that loses to another, is thus never used.
set -euo pipefail
link="$1"
test -d "$link/bin" && exit

mkdir -p "$(dirname "$link")"
own="$(cd "$(mktemp -d "$link.XXXXXX")" && pwd)"
trap 'test "$link" -ef "$own/env" || rm -rf "$own"' EXIT
micromamba create -q -y -p "$own/env" -c conda-forge --file "$(dirname "$0")/conda.txt"
# These need other versions of Python and its libraries.
micromamba create -q -y -p "$own/env/apart" -c conda-forge --file "$(dirname "$0")/conda-apart.txt"

if test -L "$link" && ! test -e "$link"; then
	rm -f "$link" # its folder has been deleted
elif test -d "$link" && ! test -L "$link"; then
	rmdir "$link"
fi
ln -sn "$own/env" "$link" 2>/dev/null || test -d "$link/bin"
