# The everyday tasks. lint, interop and bench need the programs of `make tools` on PATH.
MODULES := . bench interop tools
GENERATED := internal/simd/avx2_amd64.* docs/reference.md docs/pipeline.schema.json
PYTHON := interop internal/spark/submit/driver.py bench/spark_sql.py
TOOLS ?= $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

KERNELS := internal/cuda/driver/kernels
PTX := $(patsubst %.cu,%.ptx,$(wildcard $(KERNELS)/*.cu))
# No fused multiply-add, so that floats round as they do on the CPU.
NVCC := nvcc -ptx -arch=compute_75 -fmad=false -std=c++17 -Werror all-warnings
EMULATOR := bin/emulator/libcuda.so.1
GPU_TESTED := . ./internal/cuda/... ./internal/gpu ./internal/engine

.PHONY: ptx check-ptx gpu-test build man test test-builds lint generate check-generated cross interop bench tools

build: ## the static binary, as bin/tenon
	CGO_ENABLED=0 go build -trimpath -o bin/tenon ./cmd/tenon

man: ## the man pages, in bin/man/man1
	go run ./docs/generate -man bin/man/man1

test:
	go test ./...

# -short skips no test: it gives each property a fifth of its cases.
test-builds: ## the same tests under the race detector, without assembly, and with internal checks
	GORACE=atexit_sleep_ms=0 go test -short -race ./...
	go test -short -tags purego ./...
	go test -tags invariants ./...

lint:
	test -z "$$(gofmt -l $$(git ls-files -co --exclude-standard '*.go') | tee /dev/stderr)"
	for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run && go mod tidy -diff) || exit 1; done
	golangci-lint run --build-tags purego,invariants
	ruff check --config interop/ruff.toml $(PYTHON)
	ruff format --config interop/ruff.toml --check $(PYTHON)
	mypy --strict --cache-dir /dev/null $(filter %.py,$(PYTHON))

generate:
	go generate ./...

check-generated:
	before="$$(cat $(GENERATED))" && go generate ./... && test "$$before" = "$$(cat $(GENERATED))"

cross: ## that it compiles elsewhere; not optimising takes far less time
	for target in linux/arm64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags='all=-N -l' ./... || exit 1; \
	done

interop: ## against DuckDB, PyArrow and outside cases; see docs/testing.md
	go test -C interop ./...
	python3 -m pytest -v -p no:cacheprovider interop

ptx: $(PTX) ## the kernels, as they are committed and embedded

%.ptx: %.cu $(wildcard $(KERNELS)/*.h)
	$(NVCC) $< -o $@

check-ptx: ## that the committed PTX is current, and assembles for an A100 and an H100
	for ptx in $(PTX); do \
		$(NVCC) $${ptx%.ptx}.cu -o - | cmp - $$ptx || { echo "run make ptx"; exit 1; }; \
		for card in sm_80 sm_90; do ptxas -Werror -arch=$$card $$ptx -o /dev/null || exit 1; done; \
	done

$(EMULATOR): $(wildcard internal/cuda/emulator/* $(KERNELS)/*.cu $(KERNELS)/*.h)
	mkdir -p $(@D)
	g++ -std=c++17 -O2 -g -Wall -Wextra -Werror -Wno-unknown-pragmas -ffp-contract=off -fno-strict-aliasing -fcf-protection=none \
		-fsanitize=undefined -fsanitize-undefined-trap-on-error -shared -fPIC -fvisibility=hidden \
		-isystem "$$(dirname "$$(command -v nvcc)")/../targets/x86_64-linux/include" -include internal/cuda/emulator/threads.h \
		-x c++ $(filter %.cu %.cpp,$^) -o $@

gpu-test: $(EMULATOR) ## the GPU's tests, with no card; see docs/gpu.md
	LD_LIBRARY_PATH=$(CURDIR)/$(<D) go test -count=1 -short -tags cuda,invariants $(GPU_TESTED)

bench:
	go run -C bench . $(WORKLOADS)

tools: ## linters, oracles and peers, from conda-forge
	micromamba create -q -y -p $(TOOLS) -c conda-forge --file tools/conda.txt
