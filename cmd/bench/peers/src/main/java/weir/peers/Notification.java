package weir.peers;

import java.time.Instant;

/** A notification with one field, whose value is JSON. Flink takes it as a POJO. */
public record Notification(String trigger, String to, long time, String field, String value) {
  /** Nothing in the workload needs escaping. */
  String json() {
    return "{\"trigger\":\"" + trigger + "\",\"to\":\"" + to + "\",\"time\":\"" + Instant.ofEpochMilli(time)
        + "\",\"fields\":{\"" + field + "\":" + value + "}}";
  }
}
