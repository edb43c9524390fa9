package eventfile

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func BenchmarkRead(b *testing.B) {
	const events = 100_000
	for _, file := range []struct {
		name, head, row string
		options         []Option
	}{
		{"CSV", "phoneNumber,at,amount,note\n", "+48%09d,2025-03-01T10:00:%02d.250Z,%d.50,top-up\n", nil},
		{"CSV from a spreadsheet", "phoneNumber;at;amount;note\r\n", "48%09d;2025-03-01 10:00:%02d;%d,50;top-up\r\n", nil},
		{"JSON Lines", "", jsonRow, nil},
		{"JSON Lines with bodies", "", jsonRow, []Option{WithBodies()}},
	} {
		b.Run(file.name, func(b *testing.B) {
			var text strings.Builder
			text.WriteString(file.head)
			for i := range events {
				fmt.Fprintf(&text, file.row, i, i%60, i%500)
			}
			path, zone := saved(b, text.String()), must(time.LoadLocation("Europe/Warsaw"))
			for b.Loop() {
				for _, err := range Read(path, topups, zone, file.options...) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.N*events)/b.Elapsed().Seconds(), "events/s")
		})
	}
}

const jsonRow = `{"phoneNumber":"+48%09d","at":"2025-03-01T10:00:%02d.250Z","amount":%d.50,"note":"top-up"}` + "\n"
