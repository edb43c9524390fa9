id: tumbling
source: calls
steps:
  - window: {tumbling: 1h, emit: close, set: {calls: count(), cells: distinct(cell)}}
notify:
  channel: push
  text: "{{ calls }} {{ cells }}"
