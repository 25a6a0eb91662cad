PREFIX ?= /usr/local
ADDR ?= 127.0.0.1:8080
FUZZTIME ?= 3m

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .cache/tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
# One set of flags lets the build, the tests and the linter share what has been compiled.
export GOFLAGS := -trimpath -buildvcs=false
GO_BUILD := CGO_ENABLED=0 go build
NODE_MODULES := web/node_modules/.package-lock.json

.PHONY: run build setup test test-go test-browser linter lint generate example install dist bench harden shapes compare wine fuzz clean

run: build
	bin/epitaph-server -addr $(ADDR)

build:
	go run ./internal/cmd/build
	$(GO_BUILD) -o bin/epitaph-server ./server
	$(GO_BUILD) -o bin/epitaph ./internal/cmd/epitaph

# The compilers, debuggers and browsers that tests use.
setup:
	@bash .ci/setup

$(NODE_MODULES): web/package-lock.json | setup
	cd web && npm ci --no-audit --no-fund

test: test-go test-browser

# The linter runs vet.
test-go: setup build
	go test -vet=off ./...

test-browser: setup build $(NODE_MODULES)
	cd web && node --test --test-concurrency=2 --test-reporter=spec tests/*.test.js

$(GOLANGCI):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

linter: $(GOLANGCI)

lint: linter $(NODE_MODULES)
	go mod tidy -diff
	go tool templ generate -check -log-level warn
	$(GOLANGCI) run ./...
	GOOS=js GOARCH=wasm $(GOLANGCI) run ./wasm/
	cd web && npx biome ci --error-on-warnings && npx tsc

# After editing a .templ file, adding a language, or updating x/text.
generate:
	go tool templ fmt -log-level warn web internal/render internal/page
	go tool templ generate -log-level warn
	go generate ./internal/cmd/cldr

example: setup
	$(MAKE) -C static/example
	$(MAKE) -C static/more-examples

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/epitaph bin/epitaph-server "$(DESTDIR)$(PREFIX)/bin"

dist: build
	go run ./internal/cmd/build dist

# make bench [BENCH="-only batch -tombstone FILE"]
bench: setup build $(NODE_MODULES)
	go run ./internal/cmd/bench $(BENCH)

harden: setup build $(NODE_MODULES)
	go run ./internal/cmd/bench -only limits,damaged

# Real crashes in every build, for the figures of docs/accuracy.md.
shapes: setup
	go test ./internal/variables -v -run 'Shapes|Scalars' -every-build

# make compare FILE=libfoo.so [WITH="libfoo.so.dwp"]
compare: setup
	go run ./internal/cmd/compare "$(FILE)" $(WITH)

# Real dumps of Windows programs. It needs Debian's wine and g++-mingw-w64-x86-64 too.
wine: setup
	go test -tags wine -count 1 -run Wine ./internal/workspace

fuzz: setup
	@set -e; for package in $$(go list ./...); do \
		for name in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			echo "== $$package $$name"; \
			go test $$package -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x; \
		done; \
	done

clean:
	rm -rf bin dist .cache web/node_modules
	find static/built -type f ! -name README.md -delete
