# The GPU's tasks; see docs/gpu.md. They need g++, and nvcc from `make tools`.
KERNELS := internal/cuda/driver/kernels
PTX := $(patsubst %.cu,%.ptx,$(wildcard $(KERNELS)/*.cu))
# No fused multiply-add, so that floats round as they do on the CPU.
NVCC := nvcc -ptx -arch=compute_75 -fmad=false -std=c++17 -Werror all-warnings
EMULATOR := bin/emulator/libcuda.so.1
BUNDLE := bin/gpu-bundle

.PHONY: ptx check-ptx gpu-test gpu-bundle

ptx: $(PTX) ## the kernels, as they are committed and embedded

%.ptx: %.cu $(wildcard $(KERNELS)/*.h)
	$(NVCC) $< -o $@

check-ptx: ## that the committed PTX is current, and assembles for an A100 and an H100
	if grep -l _INTERNAL_ $(PTX); then echo "has a name that depends on this folder's; see common.h"; exit 1; fi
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

gpu-test: export LD_LIBRARY_PATH := $(CURDIR)/$(dir $(EMULATOR))
gpu-test: $(EMULATOR) ## the GPU's tests, with no card
	go test -count=1 -short -tags cuda,invariants ./internal/cuda/... ./internal/gpu ./internal/engine
	go test -count=1 -short -tags cuda,invariants -run GPU .
	go test -count=1 -short -tags cuda ./internal/cuda/...

# The checked tests allocate exactly and reuse nothing, which compute-sanitizer needs and a benchmark cannot have.
gpu-bundle: export CGO_ENABLED := 0
gpu-bundle: export GOFLAGS := -trimpath -ldflags=-s
gpu-bundle: ## the same tests and a benchmark, for a machine with a card and no Go
	rm -rf $(BUNDLE) && mkdir -p $(BUNDLE)/programs
	go build -tags cuda -o $(BUNDLE)/programs/tenon ./cmd/tenon
	go test -c -tags cuda -o $(BUNDLE)/programs/api.test .
	go test -c -tags cuda -o $(BUNDLE)/programs/kernels.bench ./internal/gpu
	go test -c -tags cuda,invariants -o $(BUNDLE)/programs/ ./internal/cuda/driver ./internal/gpu ./internal/engine
	cp -R --parents examples internal/engine/testdata $(BUNDLE)/programs
	tar -C $(BUNDLE) --remove-files -czf $(BUNDLE)/programs.tar.gz programs
	cp bench/gpu/run bench/gpu/peer.py $(BUNDLE)
	test "$$(du -sm $(BUNDLE) | cut -f1)" -lt 60
