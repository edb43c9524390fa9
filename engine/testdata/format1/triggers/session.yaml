id: session
source: calls
steps:
  - window: {session: 15m, emit: close, set: {calls: count()}}
notify:
  channel: push
  text: "{{ calls }}"
