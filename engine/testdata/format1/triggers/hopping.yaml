id: hopping
source: calls
steps:
  - window: {hopping: 1h, every: 30m, set: {total: sum(seconds)}}
notify:
  channel: push
  text: "{{ total }}"
