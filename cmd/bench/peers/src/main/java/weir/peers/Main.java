package weir.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;

/**
 * Runs jobs for the benchmark, one after another, so that the JIT stays warm. Each line of input is
 * a command and its key=value settings, between tabs, and gets one line in answer.
 */
public final class Main {
  private static AutoCloseable running;

  private Main() {}

  public static void main(String[] arguments) {
    try (var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        List<String> words = List.of(line.split("\t"));
        System.out.println(answer(words.get(0), Settings.parse(words.subList(1, words.size()))));
      }
    } catch (Throwable cause) {
      fail(cause);
    }
    Runtime.getRuntime().halt(0);
  }

  static void fail(Throwable cause) {
    cause.printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  private static String answer(String command, Settings settings) throws Exception {
    return switch (command) {
      case "flink-core" -> FlinkCore.run(settings);
      case "flink-suite" -> Suite.run(settings, Suite::onMiniCluster);
      case "streams-suite" -> Suite.run(settings, Suite::onTestDriver);
      case "flink-kafka" -> started(FlinkKafka.start(settings));
      case "streams-kafka" -> started(StreamsJob.start(settings));
      case "stop" -> stop();
      default -> throw new IllegalArgumentException("no such command: " + command);
    };
  }

  private static String started(AutoCloseable job) {
    running = job;
    return "started";
  }

  /** The next job does not pay for this one's garbage. */
  private static String stop() throws Exception {
    if (running != null) {
      running.close();
      running = null;
    }
    System.gc();
    return "stopped";
  }
}
