id: after-call
description: Tells the subscriber about each call.
source: calls
notify: {channel: sms}
