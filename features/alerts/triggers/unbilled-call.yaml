id: unbilled-call
description: A long call that billing never charged.
source: calls
steps:
  - filter: seconds > 3600
  - not_followed_by: {source: billing, within: 5m}
notify: {channel: sms}
