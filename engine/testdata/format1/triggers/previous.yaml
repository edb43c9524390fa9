id: previous
source: calls
steps:
  - previous: {set: {before: seconds}}
  - filter: seconds == 50
notify:
  channel: push
  text: "{{ before }}"
