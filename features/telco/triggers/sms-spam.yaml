id: sms-spam
description: Reports a person who texts more than 50 different numbers in ten minutes.
source: messages
steps:
  - filter: origin == "PERSON"
  - window: {sliding: 10m, set: {recipients: distinct(recipient)}}
  - filter: recipients > 50
  - cooldown: {for: 1h}
notify:
  channel: fraud-desk
  text: "{{ sender }} has texted {{ recipients }} numbers in ten minutes."
  fields: {recipients: recipients}
