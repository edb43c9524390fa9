package weir.peers;

import java.time.Duration;
import java.util.Arrays;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** The triggers as one keyed function, so that there is one shuffle. Timers put each key's events in order. */
final class FlinkJob extends KeyedProcessFunction<String, Event, Notification> {
  /** Pairs of time and packed event, in the order of arrival, which settles ties. */
  private transient ValueState<long[]> waiting;

  private transient ValueState<long[]> history;

  static WatermarkStrategy<Event> watermarks() {
    return WatermarkStrategy.<Event>forBoundedOutOfOrderness(Duration.ofMillis(Triggers.LATENESS))
        .withTimestampAssigner((event, recordTime) -> event.time);
  }

  static DataStream<Notification> over(DataStream<Event> events) {
    return events.filter(event -> event.kind != Event.OTHER).keyBy(event -> event.msisdn, Types.STRING).process(new FlinkJob());
  }

  @Override
  public void open(OpenContext context) {
    waiting = getRuntimeContext().getState(new ValueStateDescriptor<>("waiting", LongPrimitiveArraySerializer.INSTANCE));
    history = getRuntimeContext().getState(new ValueStateDescriptor<>("history", LongPrimitiveArraySerializer.INSTANCE));
  }

  @Override
  public void processElement(Event event, Context context, Collector<Notification> out) throws Exception {
    if (event.time <= context.timerService().currentWatermark()) {
      return;
    }
    if (event.kind == Event.ROAMING) {
      out.collect(Triggers.roaming(event));
      return;
    }
    long[] pairs = waiting.value();
    pairs = pairs == null ? new long[2] : Arrays.copyOf(pairs, pairs.length + 2);
    pairs[pairs.length - 2] = event.time;
    pairs[pairs.length - 1] = Triggers.pack(event);
    waiting.update(pairs);
    context.timerService().registerEventTimeTimer(event.time);
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<Notification> out) throws Exception {
    long[] pairs = waiting.value();
    long[] past = history.value();
    int kept = 0;
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i] == time) {
        past = Triggers.apply(past, context.getCurrentKey(), time, pairs[i + 1], out::collect);
      } else {
        pairs[kept++] = pairs[i];
        pairs[kept++] = pairs[i + 1];
      }
    }
    history.update(past);
    if (kept == 0) {
      waiting.clear();
    } else {
      waiting.update(Arrays.copyOf(pairs, kept));
    }
  }
}
