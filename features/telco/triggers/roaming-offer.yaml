id: roaming-offer
description: Offers a roaming pack that suits the device, on arrival in another country.
source: registrations
steps:
  - previous: {set: {before: country}}
  - filter: country != before and country != "KZ"
  - filter: device.kind in ["SMARTPHONE", "TABLET", "FEATURE_PHONE"]
  - set:
      pack: 'device.kind == "FEATURE_PHONE" ? "voice" : "data"'
notify:
  channel: offers
  text: "Welcome to {{ country }}. A {{ pack }} pack keeps your {{ device.model ?? 'device' }} connected."
  fields: {pack: pack}
  # By the next morning the traveller has found another way.
  expires: 2h
