package weir.peers;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/** The arguments of a command. */
record Settings(Map<String, String> values) {
  /** Of two key=value pairs with one key, the later wins. */
  static Settings parse(List<String> pairs) {
    Map<String, String> values = new HashMap<>();
    for (String pair : pairs) {
      String[] keyAndValue = pair.split("=", 2);
      values.put(keyAndValue[0], keyAndValue[1]);
    }
    return new Settings(values);
  }

  String get(String key) {
    return Objects.requireNonNull(values.get(key), key);
  }

  Map<String, String> under(String prefix) {
    Map<String, String> found = new HashMap<>();
    values.forEach((key, value) -> {
      if (key.startsWith(prefix) && !value.isEmpty()) {
        found.put(key.substring(prefix.length()), value);
      }
    });
    return found;
  }

  Properties properties(String prefix) {
    Properties properties = new Properties();
    properties.putAll(under(prefix));
    return properties;
  }
}
