# The everyday tasks. lint, interop and bench need the programs of `make tools` on PATH.
MODULES := . bench interop interop/iceberg tools
GENERATED := internal/simd/avx2_amd64.* docs/reference.md docs/functions.md docs/pipeline.schema.json
PYTHON := interop internal/spark/submit/driver.py bench/spark_sql.py bench/similar.py bench/gpu/peer.py
# Every checkout with the same list of programs shares one install.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tenon/tools-$(firstword $(shell cat tools/conda*.txt | cksum))
export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: build man test test-race lint generate check-generated cross interop bench bench-similar tools
.PHONY: api check-api dist check-install

build: ## the static binary, as bin/tenon
	CGO_ENABLED=0 go build -trimpath -o bin/tenon ./cmd/tenon

man: ## the man pages, in bin/man/man1
	go run ./docs/generate -man bin/man/man1

test:
	go test ./...

# These are about size, and would double the time under the race detector. `make test` runs them.
LARGE_TESTS := VerbsWorkBeyondTheirMemory|SampleIsFair|TheMemoryLimitIsKept|AWindowMayRepeatALargeValueBeyondTheLimit
LARGE_TESTS := $(LARGE_TESTS)|TasksKeepToASmallMemoryLimit|MergeJoinOutlastsLongRuns|WideFramesAgreeWithTheModel

# -short skips no test: it gives each property a fifth of its cases. gpu-test has the internal checks with assembly.
test-race: ## the tests with internal checks, under the race detector, which cannot see into assembly
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -timeout 30m -short -race -tags purego,invariants -gcflags=all=-dwarf=false \
		-skip '^Test($(LARGE_TESTS))$$' ./...

WORKSPACE := $(CURDIR)/bin/lint/go.work
# The packages with a file that some tag leaves out.
NEGATED = $$(git grep --untracked -lE '^//go:build .*!(cuda|invariants|purego)' '*.go' | xargs -n 1 dirname | sort -u | sed 's|^|./|')

# Both spend much of their time collecting garbage.
lint cross: export GOGC := 400
lint cross: export GOMEMLIMIT := 4GiB

# Each run of golangci-lint analyses every library again, so one run takes the three modules that share theirs.
lint:
	! gofmt -l $$(git ls-files -co --exclude-standard '*.go') 2>&1 | grep .
	for module in $(MODULES); do go mod tidy -C $$module -diff || exit 1; done
	mkdir -p $(dir $(WORKSPACE)) && rm -f $(WORKSPACE) && GOWORK=$(WORKSPACE) go work init $(abspath $(filter-out tools interop/iceberg,$(MODULES)))
	GOWORK=$(WORKSPACE) golangci-lint run --build-tags cuda,invariants ./... ./bench/... ./interop/...
	golangci-lint run --build-tags purego $(NEGATED)
	cd tools && golangci-lint run
	cd interop/iceberg && golangci-lint run
	ruff check --config interop/ruff.toml $(PYTHON)
	ruff format --config interop/ruff.toml --check $(PYTHON)
	mypy --strict --cache-dir /dev/null $(filter %.py,$(PYTHON))

generate:
	go generate ./...

check-generated:
	before="$$(cat $(GENERATED))" && go generate ./... && test "$$before" = "$$(cat $(GENERATED))"

# The commit of the latest release; see docs/compatibility.md.
RELEASE := 9a2d68c

api: ## record what is new in the Go API, the flags and the keys of pipelines and reports; see docs/compatibility.md
	go run -C tools ./api -release $(RELEASE) -write $(if $(BREAK),-break)

check-api: ## that those are as api/ records them, and keep the release's promises
	go test -C tools ./...
	go run -C tools ./api -release $(RELEASE)

VERSION ?= $(shell git describe --tags --always --dirty)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist

dist: ## the archives of a release and their checksums, in dist/
	go run -C tools ./dist -version '$(VERSION)' -out '$(abspath $(DIST))' $(TARGETS)

check-install: ## the archive, go install and the library, from a clone of the latest commit
	tools/try-install.sh

cross: ## that the code is sound for each system of a release
	go run -C tools ./cross $(TARGETS)

interop: ## against DuckDB, PyArrow and outside cases; see docs/testing.md
	go test -C interop ./...
	python3 -m pytest -v -n 2 --dist loadfile -p no:cacheprovider interop

bench:
	go run -C bench . $(WORKLOADS)

bench-similar: build ## the quality and the speed of --similar, beside RapidFuzz, TF-IDF and Splink
	python3 bench/similar.py $(if $(NAMES),--names $(NAMES))

tools: ## linters, oracles and peers, from conda-forge
	tools/install.sh '$(TOOLS)'

include gpu.mk
