package weir.peers;

import java.io.Serializable;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** One MiniCluster, which stays warm from job to job. */
final class Flink {
  private static MiniCluster cluster;

  private Flink() {}

  static StreamExecutionEnvironment environment(Settings settings) throws Exception {
    Configuration configuration = Configuration.fromMap(settings.under("flink."));
    if (cluster == null) {
      configuration.set(RestOptions.BIND_ADDRESS, "127.0.0.1").set(RestOptions.BIND_PORT, "0");
      cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
          .setConfiguration(configuration)
          .setCommonBindAddress("127.0.0.1")
          .setNumSlotsPerTaskManager(Integer.parseInt(settings.get("flink.parallelism.default")))
          .build());
      cluster.start();
    }
    return new StreamExecutionEnvironment(configuration);
  }

  static void runToEnd(StreamExecutionEnvironment environment) throws Exception {
    cluster.executeJobBlocking(environment.getStreamGraph().getJobGraph());
  }

  /** Returns what stops the job. A job that fails ends the process. */
  static AutoCloseable start(StreamExecutionEnvironment environment) throws Exception {
    JobID job = cluster.submitJob(environment.getStreamGraph().getJobGraph()).get().getJobID();
    var ended = cluster.requestJobResult(job).thenAccept(result -> result.getSerializedThrowable().ifPresent(Main::fail));
    return () -> {
      // A bounded job may have ended by itself, and then refuses.
      cluster.cancelJob(job);
      ended.get();
    };
  }

  /** Counts notifications, and can keep them. The cluster is in this process, so static fields reach the caller. */
  record Tally(boolean keeps) implements Sink<Notification>, SinkWriter<Notification>, Serializable {
    static final LongAdder COUNT = new LongAdder();
    private static final Queue<Notification> KEPT = new ConcurrentLinkedQueue<>();

    static List<String> takeJson() {
      List<String> kept = KEPT.stream().map(Notification::json).toList();
      KEPT.clear();
      return kept;
    }

    @Override
    public SinkWriter<Notification> createWriter(WriterInitContext context) {
      return this;
    }

    @Override
    public void write(Notification notification, Context context) {
      COUNT.increment();
      if (keeps) {
        KEPT.add(notification);
      }
    }

    @Override
    public void flush(boolean isEnd) {}

    @Override
    public void close() {}
  }
}
