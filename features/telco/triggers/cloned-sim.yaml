id: cloned-sim
description: Reports a SIM that turns up farther away than any aircraft could have carried it.
source: registrations
steps:
  - filter: cell != nil
  - previous: {set: {was: cell, seen: at}}
  - set:
      km: int(round(distance(was.lat, was.lon, cell.lat, cell.lon)))
      hours: (at - seen) / duration("1h")
  # A phone can hop between neighbouring cells in no time, so short distances say nothing.
  - filter: km > 100 and km > 1000 * hours
notify:
  channel: fraud-desk
  text: "{{ msisdn }} moved {{ km }} km in {{ at - seen }}."
  fields: {km: km}
