id: cooldown
source: calls
steps:
  - cooldown: {for: 30m}
notify:
  channel: push
  text: "{{ seconds }}"
