package weir.foreign;

import java.math.BigDecimal;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Thanks a customer for a big order, at most once a day. It knows nothing of Weir, and is what the
 * scenarios in the folder "foreign" test. The one argument is the brokers.
 */
public final class BigOrders {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final BigDecimal BIG = new BigDecimal(99);
  private static final long COOLDOWN_MS = Duration.ofDays(1).toMillis();

  private BigOrders() {}

  private static final class Thank extends KeyedProcessFunction<String, String, String> {
    private transient ValueState<Long> thankedAt;

    @Override
    public void open(OpenContext context) {
      thankedAt = getRuntimeContext().getState(new ValueStateDescriptor<>("thanked at", Long.class));
    }

    @Override
    public void processElement(String event, Context context, Collector<String> out) throws Exception {
      var order = JSON.readTree(event);
      var isCoolingDown = thankedAt.value() != null && context.timestamp() < thankedAt.value() + COOLDOWN_MS;
      if (isCoolingDown || order.get("amount").decimalValue().compareTo(BIG) < 0) {
        return;
      }
      thankedAt.update(context.timestamp());
      out.collect(JSON.createObjectNode()
          .put("to", context.getCurrentKey())
          .put("text", "Thank you for order " + order.get("orderId").asText())
          .put("amount", order.get("amount").decimalValue())
          .toString());
    }
  }

  public static void main(String[] args) throws Exception {
    var source = KafkaSource.<String>builder()
        .setBootstrapServers(args[0])
        .setTopics("orders")
        .setValueOnlyDeserializer(new SimpleStringSchema())
        .build();
    var sink = KafkaSink.<String>builder()
        .setBootstrapServers(args[0])
        .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
            .setTopic("thanks")
            .setValueSerializationSchema(new SimpleStringSchema())
            .build())
        .build();
    var loopback = new Configuration().set(RestOptions.BIND_ADDRESS, "127.0.0.1");
    loopback.setString("jobmanager.bind-host", "127.0.0.1");
    loopback.setString("taskmanager.bind-host", "127.0.0.1");
    var environment = StreamExecutionEnvironment.createLocalEnvironment(1, loopback);
    environment.fromSource(source, WatermarkStrategy.noWatermarks(), "orders")
        .keyBy(event -> JSON.readTree(event).get("customerId").asText())
        .process(new Thank())
        .sinkTo(sink);
    var job = environment.executeAsync("big orders");
    System.out.println("started");
    job.getJobExecutionResult().get();
  }
}
