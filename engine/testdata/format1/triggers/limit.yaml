id: limit
source: calls
steps:
  - limit: {count: 31, by: "true"}
  - filter: seconds > 30
notify:
  channel: push
  text: "{{ seconds }}"
