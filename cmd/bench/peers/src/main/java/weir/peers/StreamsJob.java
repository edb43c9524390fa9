package weir.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowStore;

/**
 * The triggers on Kafka Streams. The topic is partitioned by key, so nothing is repartitioned.
 * Events wait in a window store, which sorts them by time and forgets them with no tombstones.
 */
final class StreamsJob extends ContextualProcessor<byte[], byte[], String, String> {
  /** Events are released in steps, as each release opens an iterator. */
  private static final long STEP = 100;

  /** No subscriber has this key. It holds the time before which all events are released. */
  private static final byte[] RELEASED = {};

  private final Decoder decoder = new Decoder();
  private final Event event = new Event();
  private WindowStore<Long, byte[]> waiting;
  private KeyValueStore<byte[], byte[]> histories;
  private long released;

  static Topology topology(String input, String output) {
    var retention = Duration.ofMillis(Triggers.LATENESS + 2 * STEP);
    return new Topology()
        .addSource("events", Serdes.ByteArray().deserializer(), Serdes.ByteArray().deserializer(), input)
        .addProcessor("triggers", StreamsJob::new, "events")
        .addStateStore(Stores.windowStoreBuilder(Stores.inMemoryWindowStore("waiting", retention, Duration.ofMillis(1), false), Serdes.Long(), Serdes.ByteArray()), "triggers")
        .addStateStore(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("histories"), Serdes.ByteArray(), Serdes.ByteArray()), "triggers")
        .addSink("notifications", output, Serdes.String().serializer(), Serdes.String().serializer(), "triggers");
  }

  static AutoCloseable start(Settings settings) {
    Properties properties = settings.properties("streams.");
    properties.put("application.id", settings.get("name"));
    properties.put("bootstrap.servers", settings.get("brokers"));
    KafkaStreams streams = new KafkaStreams(topology(settings.get("input"), settings.get("output")), properties);
    streams.setUncaughtExceptionHandler(cause -> {
      Main.fail(cause);
      return null;
    });
    streams.start();
    return streams;
  }

  @Override
  public void init(ProcessorContext<String, String> context) {
    super.init(context);
    waiting = context.getStateStore("waiting");
    histories = context.getStateStore("histories");
    long[] stored = toLongs(histories.get(RELEASED));
    released = stored == null ? 0 : stored[0];
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    decoder.decode(record.value(), 0, event);
    if (event.time - Triggers.LATENESS >= released + STEP) {
      releaseBefore(event.time - Triggers.LATENESS);
    }
    if (event.kind == Event.OTHER || event.time < released) {
      return;
    }
    if (event.kind == Event.ROAMING) {
      send(Triggers.roaming(event));
      return;
    }
    byte[] key = event.msisdn.getBytes(UTF_8);
    byte[] value = ByteBuffer.allocate(Long.BYTES + key.length).putLong(Triggers.pack(event)).put(key).array();
    // The offset settles ties, by arrival.
    waiting.put(context().recordMetadata().orElseThrow().offset(), value, event.time);
  }

  private void releaseBefore(long watermark) {
    try (var due = waiting.fetchAll(released, watermark - 1)) {
      due.forEachRemaining(entry -> {
        ByteBuffer value = ByteBuffer.wrap(entry.value);
        long packed = value.getLong();
        byte[] key = new byte[value.remaining()];
        value.get(key);
        long[] history = toLongs(histories.get(key));
        histories.put(key, toBytes(Triggers.apply(history, new String(key, UTF_8), entry.key.window().start(), packed, this::send)));
      });
    }
    released = watermark;
    histories.put(RELEASED, toBytes(released));
  }

  private void send(Notification notification) {
    context().forward(new Record<>(notification.to(), notification.json(), notification.time()));
  }

  private static byte[] toBytes(long... longs) {
    ByteBuffer bytes = ByteBuffer.allocate(longs.length * Long.BYTES);
    bytes.asLongBuffer().put(longs);
    return bytes.array();
  }

  private static long[] toLongs(byte[] bytes) {
    if (bytes == null) {
      return null;
    }
    long[] longs = new long[bytes.length / Long.BYTES];
    ByteBuffer.wrap(bytes).asLongBuffer().get(longs);
    return longs;
  }
}
