package weir.peers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.TopologyTestDriver;

/** Scenarios as a test would run them, with no test framework around. Each starts empty. */
final class Suite {
  private Suite() {}

  interface Harness {
    List<String> notificationsOf(List<byte[]> events, Settings settings) throws Exception;
  }

  /** A scenario is a line: its events in hexadecimal, a tab, and the notifications that it expects. */
  static String run(Settings settings, Harness harness) throws Exception {
    List<String> scenarios = Files.readAllLines(Path.of(settings.get("input"))).subList(0, Integer.parseInt(settings.get("count")));
    for (String scenario : scenarios) {
      String[] parts = scenario.split("\t");
      List<String> sent = harness.notificationsOf(Arrays.stream(parts[0].split(" ")).map(HexFormat.of()::parseHex).toList(), settings);
      if (!sent.equals(List.of(parts[1].split(" ")))) {
        throw new AssertionError("expected " + parts[1] + ", got " + sent);
      }
    }
    return "passed";
  }

  static List<String> onMiniCluster(List<byte[]> events, Settings settings) throws Exception {
    var environment = Flink.environment(settings);
    var decoded = environment.fromData(events.stream().map(bytes -> new Decoder().decode(bytes, 0, new Event())).toList());
    FlinkJob.over(decoded.assignTimestampsAndWatermarks(FlinkJob.watermarks())).sinkTo(new Flink.Tally(true));
    Flink.runToEnd(environment);
    return Flink.Tally.takeJson();
  }

  static List<String> onTestDriver(List<byte[]> events, Settings settings) {
    try (var driver = new TopologyTestDriver(StreamsJob.topology("in", "out"), settings.properties("streams."))) {
      driver.createInputTopic("in", Serdes.ByteArray().serializer(), Serdes.ByteArray().serializer()).pipeValueList(events);
      return driver.createOutputTopic("out", Serdes.String().deserializer(), Serdes.String().deserializer()).readValuesToList();
    }
  }
}
