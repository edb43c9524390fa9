package weir.peers;

import java.util.function.Consumer;

/**
 * The three triggers, for both peers. A subscriber's history is one array, which is quicker to
 * copy and to store than an object: the last purchase's amount, then the times of recent top-ups.
 */
final class Triggers {
  static final long LATENESS = 5000;

  private static final long HOUR = 3_600_000;
  private static final long THRESHOLD = 4000;
  private static final long NO_PURCHASE = Long.MIN_VALUE;

  private Triggers() {}

  static Notification roaming(Event event) {
    return new Notification("roaming", event.msisdn, event.time, "country", '"' + event.country + '"');
  }

  /** Returns all that a purchase or top-up must keep, besides key and time, while it waits for its turn. */
  static long pack(Event event) {
    return event.amount << 2 | event.kind;
  }

  /** Takes a subscriber's next event in time order. The history is null at first, and may be changed in place. */
  static long[] apply(long[] history, String msisdn, long time, long packed, Consumer<Notification> out) {
    if (history == null) {
      history = new long[] {NO_PURCHASE};
    }
    return (packed & 3) == Event.PURCHASE ? purchase(history, msisdn, time, packed >> 2, out) : topUp(history, msisdn, time, out);
  }

  private static long[] purchase(long[] history, String msisdn, long time, long amount, Consumer<Notification> out) {
    if (history[0] != NO_PURCHASE && amount > history[0] + THRESHOLD) {
      out.accept(new Notification("bigger-purchase", msisdn, time, "amount", Long.toString(amount)));
    }
    history[0] = amount;
    return history;
  }

  private static long[] topUp(long[] history, String msisdn, long time, Consumer<Notification> out) {
    int oldest = 1;
    while (oldest < history.length && history[oldest] <= time - HOUR) {
      oldest++;
    }
    int times = history.length - oldest + 1;
    long[] next = new long[times + 1];
    next[0] = history[0];
    System.arraycopy(history, oldest, next, 1, times - 1);
    next[times] = time;
    if (times >= 3) {
      out.accept(new Notification("frequent-topups", msisdn, time, "times", Integer.toString(times)));
    }
    return next;
  }
}
