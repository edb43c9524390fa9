package weir.peers;

/** What the triggers need of an event. Flink takes it as a POJO. */
public final class Event {
  static final byte OTHER = 0;
  static final byte ROAMING = 1;
  static final byte PURCHASE = 2;
  static final byte TOPUP = 3;

  /** Only kind and time are set if no trigger's first filter lets the event pass. */
  public byte kind;

  public long time;
  public String msisdn;
  public long amount;
  public String country;
}
