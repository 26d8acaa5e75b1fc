# `make demo` and `make test` need only Go and make: scripts/setup fetches the rest.

export PATH := $(CURDIR)/.tools/node/bin:$(CURDIR)/.tools/rust/bin:$(PATH)
export CARGO_TARGET_DIR := $(CURDIR)/.tools/cargo-target
export MODEL MODEL_URL

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)
PAGE := internal/browser/page
NPM_PACKAGES := $(PAGE)/node_modules/.package-lock.json
PEERS := host/mcp/testdata/peers
PEER_PACKAGES := $(PEERS)/node_modules/.package-lock.json
PYTHON_PACKAGES := .tools/python/installed
CRATES := sdk/rust sdk/rust/testdata/guest plugins/examples/redact

# The race detector needs a C compiler.
RACE = $(shell command -v "$$(go env CC)" >/dev/null && echo CGO_ENABLED=1 go test -race)

# bin/bridle is phony because only Go knows what it is made from, embedded files included.
.PHONY: bin/bridle demo test lint node rust
.NOTPARALLEL:

bin/bridle:
	CGO_ENABLED=0 go build -o $@ ./cmd/host

demo: bin/bridle node
	@scripts/setup browser
	@bin/bridle demo --buy $${MODEL:+--model "$$MODEL"} $${MODEL_URL:+--model-url "$$MODEL_URL"}

# One package at a time, because each may run a browser.
test: lint bin/bridle $(PEER_PACKAGES)
	@scripts/setup test-packages
	@scripts/setup browser
	for crate in $(CRATES); do (cd $$crate && cargo test --locked --quiet) || exit; done
	$(or $(RACE),go test) -p 1 -timeout 30m ./...

lint: $(GOLANGCI) $(NPM_PACKAGES) $(PYTHON_PACKAGES) rust
	$(GOLANGCI) run ./...
	$(PAGE)/node_modules/.bin/tsc --project $(PAGE)/observer
	$(PAGE)/node_modules/.bin/tsc --project $(PAGE)/tracker
	$(PAGE)/node_modules/.bin/tsc --project $(PAGE)/runcode
	$(PAGE)/node_modules/.bin/tsc --project host/report/page
	$(PAGE)/node_modules/.bin/eslint --config $(PAGE)/eslint.config.js --max-warnings 0 .
	.tools/python/bin/ruff check --no-cache --quiet .
	.tools/python/bin/ruff format --no-cache --quiet --check $(PEERS)
	for crate in $(CRATES); do (cd $$crate && cargo fmt --check && \
		cargo clippy --locked --quiet --all-targets -- -D warnings && \
		cargo clippy --locked --quiet --target wasm32-unknown-unknown -- -D warnings) || exit; done

node rust:
	@scripts/setup $@

%/node_modules/.package-lock.json: %/package-lock.json | node
	cd $* && npm ci --ignore-scripts --no-audit --no-fund

$(PYTHON_PACKAGES): $(PEERS)/requirements.txt
	@scripts/setup python
	.tools/python/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(GOLANGCI):
	GOBIN="$(CURDIR)/.tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	mv .tools/golangci-lint $@
