id: delay
source: calls
steps:
  - filter: seconds == 30
  - set: {twice: cost * 2}
  - delay: 30m
notify:
  channel: push
  text: "{{ twice }}"
