package replay_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/fakes/onkafka"
	"github.com/weirlab/weir/features/replay"
	"github.com/weirlab/weir/generators"
)

func TestEveryFormatGivesTheIDsOfAKafkaRun(t *testing.T) {
	ctx, o := t.Context(), example("shop", "promo-bonus")
	source, table := o.Project.Input("transactions"), o.Project.Input("promotions")
	rows := slices.Collect(transactions(source, 5000, 100, 20_000))

	cluster := must(onkafka.Start(ctx, nil))
	defer cluster.Close()
	platform := must(cluster.New(ctx, o.Project, nil))
	defer platform.Close(ctx)
	start := source.Time.Of(rows[0]).Int() - 60_000
	end := start + 3*60_000
	platform.SetClock(end)
	must(platform.Control(ctx, control.Request{Action: control.Submit, Text: o.Triggers[0].Text}))
	events, offers := generators.NewProducer(platform, source), generators.NewProducer(platform, table)
	for _, offer := range [][2]string{{"DEPOSIT", "P1"}, {"PURCHASE", "P2"}} {
		must(offers.Send(ctx, must(offers.Encode(ctx, []value.Value{value.OfString(offer[0]), value.OfString(offer[1]), value.OfBool(true)}, start, start))))
	}
	for _, row := range rows {
		time := source.Time.Of(row).Int()
		must(events.Send(ctx, must(events.Encode(ctx, row, time, time))))
	}
	if err := events.PingAll(ctx, end, end); err != nil {
		t.Fatal(err)
	}
	if err := platform.Sync(ctx); err != nil {
		t.Fatal(err)
	}
	want := texts(platform.Results().Sent)
	if len(want) < 20 {
		t.Fatalf("the run sent only %d notifications", len(want))
	}

	for _, format := range formats {
		files := []replay.File{writeText(t, table, promotions), writeRows(t, source, format, slices.Values(rows))}
		if got := texts(notifications(play(t, o, files...))); !slices.Equal(got, want) {
			t.Errorf("%s gave %d notifications, which are not the run's %d", format, len(got), len(want))
		}
	}
}

func play(t *testing.T, o replay.Options, files ...replay.File) *replay.Result {
	t.Helper()
	recording := must(replay.ReadFiles(t.Context(), o, files, false))
	t.Cleanup(recording.Close)
	return must(recording.Play(t.Context(), replay.Cast{Triggers: o.Triggers}))
}

func inline(platform, text string) replay.Options {
	p := must(project.Parse(platform, diag.Place{}, "."))
	return replay.Options{Project: p, Triggers: []trigger.File{{Text: text, Program: must(trigger.Compile(p, text, diag.Place{}))}}}
}

func TestAJSONSourceKeepsItsBytes(t *testing.T) {
	o := inline("{sources: {a: {key: k, time: at, format: json, fields: {k: string, at: timestamp}}}, channels: {c: {}}}", "{id: t, source: a, notify: {channel: c}}")
	idsOf := func(text string) (ids []string) {
		for _, n := range notifications(play(t, o, writeText(t, o.Project.Input("a"), text))) {
			ids = append(ids, n.ID)
		}
		return ids
	}
	const plain, spaced = `{"k":"x","at":"2025-03-03T10:00:00.000Z"}`, `{"at": "2025-03-03T10:00:00Z", "k": "x"}`
	fromCSV, fromJSON := idsOf("k,at\nx,2025-03-03 10:00\n"), idsOf(plain+"\r\n"+spaced+"\r\n")
	if len(fromJSON) != 2 || fromCSV[0] != fromJSON[0] || fromJSON[1] != idsOf(spaced)[0] {
		t.Errorf("CSV gave the ids %v, and JSON %v", fromCSV, fromJSON)
	}
}

// Nothing arrives for days, yet a live engine would have been there when the delay ended.
func TestOnlyTheWaitForTheWatermarkMakesANotificationExpire(t *testing.T) {
	for expires, want := range map[string]string{"31s": "", "29s": "expired"} {
		o := inline("{sources: {a: {key: k, fields: {k: string}}}, channels: {c: {}}}",
			"{id: t, source: a, steps: [{delay: 1h}], notify: {channel: c, expires: "+expires+"}}")
		got := notifications(play(t, o, writeText(t, o.Project.Input("a"), "k,@time\nx,2025-03-03 10:00\ny,2025-03-09 10:00\n")))
		if len(got) != 1 || got[0].Reason != want {
			t.Errorf("with expires: %s, got %+v, want the reason %q", expires, got, want)
		}
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	o := inline("{sources: {a: {key: k, fields: {k: string, n: int}}}, channels: {c: {}}}",
		`{id: t, source: a, notify: {channel: c, text: "@{{ k }}", fields: {k: k, n: n}}}`)
	var text strings.Builder
	out := replay.CSV(&text, o.Triggers, false)
	for _, n := range notifications(play(t, o, writeText(t, o.Project.Input("a"), `{"k": "=1+1", "n": -5, "@time": "2025-03-03 10:00"}`))) {
		if err := out.Write(replay.Row{Notification: n}); err != nil {
			t.Fatal(err)
		}
	}
	if want := ",t,1,c,'=1+1,2025-03-03T10:00:00.000Z,'@=1+1,,'=1+1,-5\n"; out.Flush() != nil || !strings.HasSuffix(text.String(), want) {
		t.Errorf("got\n%s\nwant it to end with\n%s", &text, want)
	}
}
