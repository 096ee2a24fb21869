#!/usr/bin/env bash
# Tries the latest commit as a new user would: the archive and `go install` each run the README's join, and another module
# runs the program in docs/go.md. On Linux or macOS.
set -euo pipefail
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
git clone -q "$(dirname "$0")/.." "$scratch/tenon"
cd "$scratch/tenon"

# With the flags of make dist, all three builds share their compiled packages.
export CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false"

# block prints the first block of a page that is in the given language.
block() { awk -v start='```'"$2" '$0 == "```" && inside { exit } inside; $0 == start { inside = 1 }' "$1"; }

# join runs the README's first example with the tenon in a folder.
join() {
	test -x "$1/tenon"
	PATH="$1:$PATH" sh -c "$(block README.md console | sed -n '1s/^\$ //p')" 2>&1 | diff <(block README.md console | tail -n +2) -
}

echo "go install"
GOBIN="$scratch/bin" go install ./cmd/tenon
join "$scratch/bin"

echo "the archive"
host="$(go env GOOS)/$(go env GOARCH)"
make -s dist VERSION=v0.0.0-try TARGETS="$host" DIST="$scratch/dist"
make -s dist VERSION=v0.0.0-try TARGETS="$host" DIST="$scratch/again"
cmp "$scratch/dist/SHA256SUMS" "$scratch/again/SHA256SUMS"
(
	cd "$scratch/dist"
	if command -v sha256sum >/dev/null; then sha256sum -c SHA256SUMS; else shasum -a 256 -c SHA256SUMS; fi
	tar -xzf tenon-*.tar.gz
	cd tenon-*/
	join "$PWD"
	./tenon --version | grep -F 'tenon version v0.0.0-try '
)

echo "another module"
mkdir "$scratch/user"
block docs/go.md go >"$scratch/user/main.go"
block docs/go.md text >"$scratch/want"
cp -R examples "$scratch/user"
cd "$scratch/user"
go mod init example.com/user
go mod edit -replace github.com/tenon/tenon=../tenon
go mod tidy
go run . | diff "$scratch/want" -
