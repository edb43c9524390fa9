id: unbilled
source: calls
steps:
  - filter: seconds >= 30
  - not_followed_by: {source: bills, within: 20m}
notify:
  channel: push
  text: "{{ seconds }}"
