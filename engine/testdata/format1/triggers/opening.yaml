id: opening
source: calls
steps:
  - filter: seconds == 2
notify:
  channel: post
  text: "{{ seconds }}"
