.PHONY: build test test-servers lint simulate soak soak-cluster bench bench-peers

build:
	go build -o bin/weir ./cmd/weir

# Needs only Go.
test:
	go test $(TESTFLAGS) ./...

# The tests that need real servers, which .ci/servers installs and starts.
test-servers:
	.ci/test-servers

lint:
	go vet -tags servers ./...
	golangci-lint run --build-tags servers ./...
	npx --yes -p typescript@7.1.2 tsc -p cmd/weir/internal/console

# Every scenario on the embedded broker and under chaos, and the examples' mutants.
simulate: build
	bin/weir test --format progress --on kafka
	bin/weir test --format progress --chaos 10 --seed 1 --tags 'not @alerts'
	bin/weir test --format progress --chaos 1 --seed 1 --tags @alerts
	bin/weir test --format progress --min-score 100 features/telco features/shop features/ads

# More than 100,000 schedules.
SEED ?= 2
soak: build soak-cluster
	bin/weir test --format progress --chaos 420 --seed $(SEED) --tags 'not @alerts'

# Ten long runs on three brokers, with one cut off and workers that restore slowly.
soak-cluster:
	.ci/test-servers soak

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 1h ./cmd/bench/core

bench-peers:
	go run ./cmd/bench

# Archives for each system, with their checksums. A commit gives the same bytes each
# time, with the same versions of Go, GNU tar and zip.
.PHONY: dist
VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
dist: $(PLATFORMS:%=dist-%)
	cd dist && sha256sum weir-$(VERSION)-* > SHA256SUMS

dist-%: name = weir-$(VERSION)-$*
dist-%:
	rm -rf dist/$(name) dist/$(name).*
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build \
		-trimpath -buildvcs=false -ldflags '-s -w -X main.release=$(VERSION)' -o dist/$(name)/ ./cmd/weir
	cp -R LICENSE README.md CHANGELOG.md docs dist/$(name)
	chmod -R u=rwX,go=rX dist/$(name)
	find dist/$(name) -exec touch -d @$(shell git log -1 --format=%ct) {} +
	cd dist && $(if $(filter windows-%,$*),find $(name) | LC_ALL=C sort | TZ=UTC zip -qX@ $(name).zip,\
		tar --sort=name --owner=0 --group=0 --numeric-owner -I 'gzip -n' -cf $(name).tar.gz $(name))
	rm -r dist/$(name)
