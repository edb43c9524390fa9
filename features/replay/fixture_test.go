package replay_test

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/features/replay"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// example returns the options for some triggers of an example project.
func example(name string, ids ...string) replay.Options {
	p := must(project.Load(filepath.Join("..", name)))
	files := must(trigger.LoadDir(p))
	return replay.Options{Project: p, Triggers: slices.DeleteFunc(files, func(f trigger.File) bool { return !slices.Contains(ids, f.Program.ID) })}
}

func notifications(r *replay.Result) (all []engine.Notification) {
	err := r.Each(func(n engine.Notification) error {
		all = append(all, n)
		return nil
	})
	return must(all, err)
}

// transactions yields the shop's events, every 10 ms and up to disorder out of order.
func transactions(in *project.Input, count, customers int, disorder int64) func(func([]value.Value) bool) {
	return func(yield func([]value.Value) bool) {
		random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC).UnixMilli()
		for i := range count {
			row := make([]value.Value, len(in.Schema.Type.Fields))
			for name, v := range map[string]value.Value{
				"customerId": value.OfString(fmt.Sprint("c-", random.IntN(customers))),
				"at":         value.OfTime(start + 10*int64(i) - random.Int64N(disorder+1)),
				"eventType":  value.OfString([]string{"DEPOSIT", "PURCHASE"}[random.IntN(2)]),
				"amount":     value.OfDecimal(100+random.Int64N(1200), 2),
			} {
				_, slot := in.Schema.Type.Field(name)
				row[slot] = v
			}
			if !yield(row) {
				return
			}
		}
	}
}

var formats = []string{"avro", "csv", "jsonl"}

func writeRows(t testing.TB, in *project.Input, format string, rows func(func([]value.Value) bool)) replay.File {
	t.Helper()
	file := must(os.Create(filepath.Join(t.TempDir(), in.Name+"."+format)))
	out := bufio.NewWriter(file)
	counted := func(dst []byte, text string) []byte {
		return append(binary.AppendVarint(dst, int64(len(text))), text...)
	}
	const marker = "0123456789abcdef"
	var block []byte
	var count int64
	endBlock := func() {
		_, _ = out.Write(append(counted(binary.AppendVarint(nil, count), string(block)), marker...))
		block, count = block[:0], 0
	}
	switch format {
	case "avro":
		_, _ = out.Write(append(counted(counted([]byte("Obj\x01\x02"), "avro.schema"), in.Schema.Avro), "\x00"+marker...))
	case "csv":
		fmt.Fprintln(out, strings.Join(in.Schema.Type.FieldNames(), ","))
	}
	for row := range rows {
		switch format {
		case "avro":
			if block, count = must(in.Schema.AppendAvro(block, row)), count+1; len(block) > 64<<10 {
				endBlock()
			}
		case "jsonl":
			_, _ = out.Write(append(must(in.Schema.AppendJSON(nil, row)), '\n'))
		case "csv":
			cells := make([]string, len(row))
			for i, v := range row {
				if !v.IsNil() {
					cells[i] = strings.Trim(string(value.AppendJSON(nil, v)), `"`)
				}
			}
			fmt.Fprintln(out, strings.Join(cells, ","))
		}
	}
	if count > 0 {
		endBlock()
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return replay.File{Input: in, Path: file.Name()}
}

const promotions = "eventType,code,active\nDEPOSIT,P1,true\nPURCHASE,P2,true\n"

func writeText(t testing.TB, in *project.Input, text string) replay.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), in.Name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return replay.File{Input: in, Path: path}
}
