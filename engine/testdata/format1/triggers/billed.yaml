id: billed
source: calls
steps:
  - filter: seconds >= 30
  - followed_by: {source: bills, within: 20m}
notify:
  channel: push
  text: "{{ seconds }}"
