.PHONY: build test test-servers lint soak bench bench-peers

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

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 1h ./cmd/bench/core

bench-peers:
	go run ./cmd/bench
