id: versions
source: calls
steps:
  - window: {tumbling: 1d, set: {calls: count()}}
  - filter: seconds >= 50
notify:
  channel: push
  text: "first {{ calls }}"
