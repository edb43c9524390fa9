id: policy
source: calls
steps:
  - filter: seconds in [1, 60]
notify:
  channel: sms
  text: "{{ seconds }}"
