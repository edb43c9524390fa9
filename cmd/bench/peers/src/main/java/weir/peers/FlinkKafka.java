package weir.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;

/** The job from Kafka to Kafka, exactly once. */
final class FlinkKafka {
  private FlinkKafka() {}

  private static final class EventSchema extends AbstractDeserializationSchema<Event> {
    private transient Decoder decoder;
    private transient Event reused;

    @Override
    public void open(InitializationContext context) {
      decoder = new Decoder();
      reused = new Event();
    }

    @Override
    public Event deserialize(byte[] value) {
      return decoder.decode(value, 0, reused);
    }
  }

  /** The sink finds no types in lambdas. */
  private record KeySchema() implements SerializationSchema<Notification> {
    @Override
    public byte[] serialize(Notification notification) {
      return notification.to().getBytes(UTF_8);
    }
  }

  private record ValueSchema() implements SerializationSchema<Notification> {
    @Override
    public byte[] serialize(Notification notification) {
      return notification.json().getBytes(UTF_8);
    }
  }

  static AutoCloseable start(Settings settings) throws Exception {
    var source = KafkaSource.<Event>builder()
        .setBootstrapServers(settings.get("brokers"))
        .setTopics(settings.get("input"))
        .setGroupId(settings.get("name"))
        .setProperties(settings.properties("consumer."))
        .setValueOnlyDeserializer(new EventSchema());
    if (Boolean.parseBoolean(settings.get("backlog"))) {
      // Flink then commits as soon as it has read all, and does not wait for the interval.
      source.setBounded(OffsetsInitializer.latest());
    }
    var sink = KafkaSink.<Notification>builder()
        .setBootstrapServers(settings.get("brokers"))
        .setKafkaProducerConfig(settings.properties("producer."))
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix(settings.get("name"))
        .setTransactionNamingStrategy(TransactionNamingStrategy.POOLING)
        .setRecordSerializer(KafkaRecordSerializationSchema.<Notification>builder()
            .setTopic(settings.get("output"))
            .setKeySerializationSchema(new KeySchema())
            .setValueSerializationSchema(new ValueSchema())
            .build());
    var environment = Flink.environment(settings);
    FlinkJob.over(environment.fromSource(source.build(), FlinkJob.watermarks(), "events")).sinkTo(sink.build());
    return Flink.start(environment);
  }
}
