package steps

import (
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/features/internal/world"
)

var eventSteps = []Step{
	{
		Pattern: `{name} receives:?`, Takes: Table | Doc,
		Examples: []string{`"topups" receives:`},
		Below: `| @time | msisdn      | amount |
| 10:00 | 77010000001 | 100    |
| +5m   | 77010000002 | 0.50   |`,
		Summary: "Sends rows to a source or a table. Instead of a table, a doc string can hold a JSON object, an array of them, or one to a line.",
		Run: func(w *world.World, c Call) error {
			if c.Doc != nil {
				return w.ReceiveJSON(c.Args[0], c.Doc)
			}
			return w.Receive(c.Args[0], c.Table)
		},
	},
	{
		Pattern: `these events happen:?`, Takes: Table,
		Examples: []string{`these events happen:`},
		Below: `| @source | @time | msisdn      | amount | country |
| topups  | 10:00 | 77010000001 | 100    |         |
| roaming | 10:05 | 77010000001 |        | TR      |`,
		Summary: "Sends rows to several sources and tables, in the order written. A cell stays empty where a row's source lacks the field.",
		Run:     func(w *world.World, c Call) error { return w.Interleave(c.Table) },
	},
	{
		Pattern: `{name} receives {n} events?, one every ([^:]+):?`, Takes: Table,
		Examples: []string{`"topups" receives 60 events, one every 1s:`},
		Below: `| msisdn   | amount |
| 7701-{i} | 100    |`,
		Summary: "Sends the row many times, with `{i}` counting from 1. A time or an arrival in the row is that of the first event.",
		Run: func(w *world.World, c Call) error {
			every, err := calendar.ParseDuration(c.Args[2])
			if err != nil {
				return err
			}
			return w.ReceiveSeries(c.Args[0], c.Count(1), every, c.Table)
		},
	},
	{
		Pattern:  `{name} receives the file {name}`,
		Examples: []string{`"topups" receives the file "data/monday.csv"`},
		Summary:  "Sends the rows of a CSV, JSON Lines or Avro file. The path starts at the feature's folder, or else at the project's.",
		Run:      func(w *world.World, c Call) error { return w.ReceiveFile(c.Args[0], c.Args[1]) },
	},
	{
		Pattern:  `{name} receives the raw bytes {text}`,
		Examples: []string{`"topups" receives the raw bytes "not avro"`},
		Summary:  "Sends a record with no key and exactly this value. `\\x00` and `\\\"` are escapes, as in Go.",
		Run: func(w *world.World, c Call) error {
			return w.ReceiveRecord(c.Args[0], nil, append([]byte{}, c.Unescaped(1)...), c.Place)
		},
	},
	{
		Pattern:  `{name} deletes {text}`,
		Examples: []string{`"promotions" deletes "DEPOSIT"`},
		Summary:  "Deletes a table's row, with a tombstone for its key.",
		Run: func(w *world.World, c Call) error {
			return w.ReceiveRecord(c.Args[0], append([]byte{}, c.Unescaped(1)...), nil, c.Place)
		},
	},
	{
		Pattern: `{name} switches to the schema {name}`, IsVirtual: true,
		Examples: []string{`"topups" switches to the schema "schemas/topup-v2.avsc"`},
		Summary:  "Writes later events with this version of the schema, and takes their columns from it. The engine still reads with the project's. The path is found like a file's.",
		Run:      func(w *world.World, c Call) error { return w.SwitchSchema(c.Args[0], c.Args[1]) },
	},
	{
		Pattern: `{name} carries {n} events? per (second|minute|hour)`, IsVirtual: true,
		Examples: []string{`"topups" carries 50 events per second`, `"topups" carries 2 events per minute`},
		Summary:  "Generates evenly spaced events while time passes, in place of any earlier rate. They hold fillers, under keys of their own, and triggers see them.",
		Run: func(w *world.World, c Call) error {
			period, err := scale("1", c.Args[2])
			if err != nil {
				return err
			}
			return w.Carry(c.Args[0], c.Count(1), period)
		},
	},
	{
		Pattern: `the service {name} answers:?`, Takes: Table, IsVirtual: true,
		Examples: []string{`the service "profiles" answers:`},
		Below: `| key         | segment |
| 77010000001 | gold    |`,
		Summary: "Sets what a service answers for these keys. Other keys keep their answers, and a key with none is a miss.",
		Run:     func(w *world.World, c Call) error { return w.Answer(c.Args[0], c.Table) },
	},
}
