package weir.peers;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.util.Collector;

/**
 * The job over events in memory. Its source is a sequence of numbers, whose position Flink
 * checkpoints, and each number stands for a slice of time in one reader's partitions.
 */
final class FlinkCore {
  private static final long SLICE_MILLIS = 50;
  private static final int ARRIVAL_AND_LENGTH = 10;

  private static final List<Partition> PARTITIONS = new ArrayList<>();
  private static final AtomicReference<Instant> FIRST_READ = new AtomicReference<>();

  private FlinkCore() {}

  private record Instant(long nanos, long cpuNanos) {
    static Instant now() {
      return new Instant(System.nanoTime(), ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos());
    }
  }

  /** Bytes as the Go workload packs them, and the offset at which each slice starts. */
  private record Partition(ByteBuffer bytes, int[] starts) {
    static Partition read(Path file) throws IOException {
      ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
      IntStream.Builder starts = IntStream.builder();
      long slice = -1;
      for (int at = 0; at < bytes.limit(); at = after(bytes, at)) {
        if (bytes.getLong(at) / SLICE_MILLIS != slice) {
          slice = bytes.getLong(at) / SLICE_MILLIS;
          starts.add(at);
        }
      }
      return new Partition(bytes, starts.build().toArray());
    }

    static int after(ByteBuffer bytes, int at) {
      return at + ARRIVAL_AND_LENGTH + bytes.getChar(at + Long.BYTES);
    }

    int start(int slice) {
      return slice < starts.length ? starts[slice] : bytes.limit();
    }
  }

  private record Reader(int readers, int slices) implements FlatMapFunction<Long, Event> {
    @Override
    public void flatMap(Long number, Collector<Event> out) {
      if (FIRST_READ.get() == null) {
        FIRST_READ.compareAndSet(null, Instant.now());
      }
      Decoder decoder = new Decoder();
      Event event = new Event();
      int slice = (int) (number % slices);
      for (int p = (int) (number / slices); p < PARTITIONS.size(); p += readers) {
        Partition partition = PARTITIONS.get(p);
        for (int at = partition.start(slice), end = partition.start(slice + 1); at < end; at = Partition.after(partition.bytes, at)) {
          out.collect(decoder.decode(partition.bytes.array(), at + ARRIVAL_AND_LENGTH, event));
        }
      }
    }
  }

  /** Returns nanoseconds and CPU nanoseconds since the first event, and the number of notifications. */
  static String run(Settings settings) throws Exception {
    while (PARTITIONS.size() < Integer.parseInt(settings.get("partitions"))) {
      PARTITIONS.add(Partition.read(Path.of(settings.get("input"), Integer.toString(PARTITIONS.size()))));
    }
    var environment = Flink.environment(settings);
    int readers = environment.getParallelism();
    int slices = PARTITIONS.stream().mapToInt(partition -> partition.starts.length).max().orElseThrow();
    String output = settings.get("output");
    var events = environment.fromSequence(0, (long) readers * slices - 1).flatMap(new Reader(readers, slices));
    FlinkJob.over(events.assignTimestampsAndWatermarks(FlinkJob.watermarks())).sinkTo(new Flink.Tally(!output.isEmpty()));
    Flink.runToEnd(environment);
    Instant last = Instant.now();
    Instant first = FIRST_READ.getAndSet(null);
    if (!output.isEmpty()) {
      Files.write(Path.of(output), Flink.Tally.takeJson());
    }
    return (last.nanos - first.nanos) + " " + (last.cpuNanos - first.cpuNanos) + " " + Flink.Tally.COUNT.sumThenReset();
  }
}
