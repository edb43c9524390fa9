//go:build linux

package main

import (
	"runtime"
	"strconv"
)

// tuning holds the peers' settings. The prefix says whose each is; consumer and
// producer are the Kafka clients of Flink. README.md gives the reasons.
var tuning = []string{
	"flink.parallelism.default=" + strconv.Itoa(runtime.NumCPU()),
	"flink.pipeline.object-reuse=true",
	"flink.pipeline.generic-types=false",
	"flink.pipeline.auto-watermark-interval=50ms",
	"flink.state.backend.type=hashmap",
	"flink.execution.checkpointing.mode=EXACTLY_ONCE",
	"flink.execution.checkpointing.interval=60s",
	"flink.restart-strategy.type=none",
	"consumer.isolation.level=read_committed",
	"consumer.max.poll.records=5000",
	"consumer.receive.buffer.bytes=-1",
	"producer.transaction.timeout.ms=600000",
	"producer.batch.size=262144",
	"producer.linger.ms=50",
	"producer.retry.backoff.ms=5",

	"streams.processing.guarantee=exactly_once_v2",
	"streams.num.stream.threads=" + strconv.Itoa(runtime.NumCPU()),
	"streams.commit.interval.ms=2000",
	"streams.producer.transaction.timeout.ms=60000",
	"streams.producer.batch.size=262144",
	"streams.producer.linger.ms=50",
	"streams.producer.retry.backoff.ms=5",
	"streams.consumer.max.poll.records=5000",
	"streams.consumer.receive.buffer.bytes=-1",
	"streams.buffered.records.per.partition=10000",
}

// liveTuning trades Flink's throughput for latency.
var liveTuning = []string{
	"flink.execution.checkpointing.interval=100ms",
	"flink.state.changelog.enabled=true",
	"flink.state.changelog.storage=filesystem",
	"flink.execution.buffer-timeout.interval=10ms",
	"flink.pipeline.auto-watermark-interval=10ms",
	"producer.linger.ms=5",
}

// suiteTuning leaves out what a test has no use for. An empty value unsets.
var suiteTuning = []string{
	"flink.parallelism.default=1",
	"flink.execution.checkpointing.interval=",
	"streams.processing.guarantee=at_least_once",
}
