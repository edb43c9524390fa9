.PHONY: build test test-servers lint simulate soak bench bench-peers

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
	bin/weir test --format progress --on kafka --tags 'not @slow'
	bin/weir test --format progress --chaos 10 --seed 1 --tags 'not @alerts'
	bin/weir test --format progress --chaos 1 --seed 1 --tags @alerts
	bin/weir test --format progress --min-score 100 features/telco features/shop features/ads

# More than 100,000 schedules.
SEED ?= 2
soak: build
	bin/weir test --format progress --chaos 420 --seed $(SEED) --tags 'not @alerts'

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 1h ./cmd/bench/core

bench-peers:
	go run ./cmd/bench
