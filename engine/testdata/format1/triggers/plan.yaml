id: plan
source: calls
steps:
  - filter: seconds >= 50
  - lookup: {from: plans, as: plan}
notify:
  channel: push
  text: "{{ seconds }} {{ plan.name }}"
