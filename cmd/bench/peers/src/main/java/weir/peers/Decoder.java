package weir.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Reads the workload's one Avro schema, and makes no object for an event that is filtered out. */
final class Decoder {
  private static final int REGISTRY_PREFIX = 5;
  private static final byte[] ROAMING = "ROAMING".getBytes(UTF_8);
  private static final byte[] PURCHASE = "PURCHASE".getBytes(UTF_8);
  private static final byte[] TOPUP = "TOPUP".getBytes(UTF_8);
  private static final byte[] HOME = "KZ".getBytes(UTF_8);

  private byte[] bytes;
  private int position;
  private int textStart;

  Event decode(byte[] source, int offset, Event event) {
    bytes = source;
    position = offset + REGISTRY_PREFIX;
    passText();
    int keyStart = textStart;
    int keyEnd = position;
    event.time = readLong();
    passText();
    event.kind = textIs(PURCHASE) ? Event.PURCHASE : textIs(TOPUP) ? Event.TOPUP : textIs(ROAMING) ? Event.ROAMING : Event.OTHER;
    if (event.kind == Event.OTHER) {
      return event;
    }
    event.amount = readLong();
    event.country = null;
    if (event.kind == Event.ROAMING) {
      readLong();
      passText();
      if (textIs(HOME)) {
        event.kind = Event.OTHER;
        return event;
      }
      event.country = new String(bytes, textStart, position - textStart, UTF_8);
    }
    event.msisdn = new String(bytes, keyStart, keyEnd - keyStart, UTF_8);
    return event;
  }

  private void passText() {
    int length = (int) readLong();
    textStart = position;
    position += length;
  }

  private boolean textIs(byte[] text) {
    return position - textStart == text.length && Arrays.equals(bytes, textStart, position, text, 0, text.length);
  }

  private long readLong() {
    long zigzag = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes[position++];
      zigzag |= (long) (next & 0x7f) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
  }
}
