id: sliding
source: calls
steps:
  - window:
      sliding: 10m
      set:
        calls: count()
        total: sum(cost)
        mean: avg(seconds)
        least: min(seconds)
        most: max(seconds)
        oldest: first(cell)
        newest: last(cell)
        cells: distinct(cell)
        middle: median(seconds)
        spread: stddev(seconds)
        lengths: list(seconds)
  - filter: seconds == 50
notify:
  channel: push
  text: "{{ calls }} {{ total }} {{ int(mean) }} {{ least }} {{ most }} {{ oldest }} {{ newest }} {{ cells }} {{ int(middle) }} {{ int(spread) }} {{ lengths[0] }}"
