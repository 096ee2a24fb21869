# The everyday tasks. lint, interop and bench need the programs of `make tools` on PATH.
MODULES := . bench interop tools
GENERATED := internal/simd/avx2_amd64.* docs/reference.md docs/pipeline.schema.json
PYTHON := interop internal/spark/submit/driver.py bench/spark_sql.py bench/gpu/peer.py
TOOLS ?= $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: build man test test-race lint generate check-generated cross interop bench tools
.PHONY: api check-api dist check-install

build: ## the static binary, as bin/tenon
	CGO_ENABLED=0 go build -trimpath -o bin/tenon ./cmd/tenon

man: ## the man pages, in bin/man/man1
	go run ./docs/generate -man bin/man/man1

test:
	go test ./...

# -short skips no test: it gives each property a fifth of its cases. gpu-test has the internal checks with assembly.
test-race: ## the same tests with internal checks, under the race detector, which cannot see into assembly
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -short -race -tags purego,invariants ./...

# The packages with a file whose build constraint matches a pattern.
tagged = $$(git grep --untracked -lE '^//go:build .*($(1))' '*.go' | xargs -n 1 dirname | sort -u | sed 's|^|./|')

# Both spend much of their time collecting garbage.
lint cross: export GOGC := 400
lint cross: export GOMEMLIMIT := 4GiB

lint:
	! gofmt -l $$(git ls-files -co --exclude-standard '*.go') 2>&1 | grep .
	for module in $(MODULES); do (cd $$module && golangci-lint run && go mod tidy -diff) || exit 1; done
	golangci-lint run --build-tags cuda,invariants $(call tagged,cuda|invariants)
	golangci-lint run --build-tags purego $(call tagged,purego)
	ruff check --config interop/ruff.toml $(PYTHON)
	ruff format --config interop/ruff.toml --check $(PYTHON)
	mypy --strict --cache-dir /dev/null $(filter %.py,$(PYTHON))

generate:
	go generate ./...

check-generated:
	before="$$(cat $(GENERATED))" && go generate ./... && test "$$before" = "$$(cat $(GENERATED))"

api: ## record what is new in the Go API, the flags and the keys of pipelines and reports; see docs/compatibility.md
	go run -C tools ./api -write $(if $(BREAK),-break)

check-api: ## that those are as api/ records them
	go test -C tools ./...
	go run -C tools ./api

VERSION ?= $(shell git describe --tags --always --dirty)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist

dist: ## the archives of a release and their checksums, in dist/
	go run -C tools ./dist -version '$(VERSION)' -out '$(abspath $(DIST))' $(TARGETS)

check-install: ## the archive, go install and the library, from a clone of the latest commit
	tools/try-install.sh

cross: ## that it compiles elsewhere; not optimising takes far less time
	for target in darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags='all=-N -l -dwarf=false' -ldflags=-s ./... || exit 1; \
	done

interop: ## against DuckDB, PyArrow and outside cases; see docs/testing.md
	go test -C interop ./...
	python3 -m pytest -v -n 2 --dist loadfile -p no:cacheprovider interop

bench:
	go run -C bench . $(WORKLOADS)

tools: ## linters, oracles and peers, from conda-forge
	micromamba create -q -y -p $(TOOLS) -c conda-forge --file tools/conda.txt

include gpu.mk
