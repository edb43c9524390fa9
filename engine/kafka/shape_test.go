package kafka_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
)

// change loads the platform with some texts replaced.
func (r *rig) change(oldAndNew ...string) {
	r.load(strings.NewReplacer(oldAndNew...).Replace(platform))
}

func (r *rig) refusal(texts ...string) {
	r.Helper()
	r.mentions(kafka.New(r.config).Prepare(r.ctx), texts...)
}

func (r *rig) accept(decision kafka.Decision) error {
	_, err := r.control().Accept(r.ctx, control.ShapeOf(r.topics.Project, r.config.Webhooks), decision)
	return err
}

func TestAWorkerThatDisagreesDoesNotJoinAndSaysHow(t *testing.T) {
	r := newRig(t, platform)
	r.config.Webhooks = map[string]string{"sms": "production"}
	r.worker("w")
	for _, c := range [][3]string{
		{"calls: {", "calls: {topic: staging, ", `the source "calls" reads the topic "staging", and has read "calls"`},
		{"calls: {key: who", "calls: {key: n", `has the key "n", and had "who"`},
		{"bills: {key: who, time: at,", "bills: {key: who,", `"bills" takes its time from the record's timestamp`},
		{"bills: {", "invoices: {", `the source "bills" is gone`},
		{"bills: {", "invoices: {topic: bills, ", "give that one `was: bills`"},
		{"shards: 4", "shards: 4\ntimezone: Asia/Almaty", "the time zone is Asia/Almaty, and was UTC"},
	} {
		r.change(c[0], c[1])
		r.refusal(c[2], "weir accept")
	}
	r.change("calls: {", "calls: {topic: staging, ")
	r.mentions(r.control().CheckProject(r.ctx), "another `name`")
	r.load(platform)
	r.must(r.control().CheckProject(r.ctx))
	r.config.Webhooks = map[string]string{"sms": "staging"}
	r.refusal(`the webhook of the channel "sms" has another address`)
}

func TestAnAdditionNeedsNoCommandAndStopsNoWorker(t *testing.T) {
	r := newRig(t, platform)
	old := r.worker("w")
	r.request("", "{{ n }}")
	r.change("sources:", "sources:\n  more: {key: who, format: json, fields: {who: string}}")
	r.worker("new")
	r.produce(r.record("calls", 0, 0, "ann", 1))
	r.settle(old)
	r.expect(0, "1")
}

// onceForAnn starts a platform whose once-only limit ann has used up.
func onceForAnn(t *testing.T) (*rig, *kafka.Runtime) {
	r := newRig(t, platform)
	w := r.worker("w")
	r.request("limit: {count: 1}", "{{ who }}{{ n }}")
	r.produce(r.record("calls", 0, 1000, "ann", 1))
	r.ping("calls", 1001, 0, 1)
	r.settle(w)
	return r, w
}

func TestAnotherKeyNeedsADecisionAndStopsTheOldWorkers(t *testing.T) {
	r, old := onceForAnn(t)
	r.change("calls: {key: who", "calls: {key: n")
	r.mentions(r.accept(kafka.Decision{}), "--keep-state", "--reset")
	r.must(r.accept(kafka.Decision{Resets: true}))
	r.failure(old, `has the key "who", and had "n"`)
	r.produce(r.record("calls", 0, 2000, "bob", 7), r.record("calls", 0, 2001, "cy", 7))
	r.ping("calls", 3000, 0, 1)
	r.settle(r.worker("w"))
	r.expect(0, "ann1", "bob7")
	catalog, err := r.control().Catalog(r.ctx)
	if r.must(err); catalog.Latest("t").Previous != nil || catalog.Latest("t").Version != 2 {
		t.Errorf("the trigger was not reset: %+v", catalog.Latest("t"))
	}
}

func TestACopyOfATopicIsReadFromWhereTheOperatorSays(t *testing.T) {
	r, old := onceForAnn(t)
	old.Kill()
	r.change("calls: {", "calls: {topic: copy, ")
	r.refusal("weir accept")
	r.produce(r.record("copy", 0, 1000, "bob", 1))
	r.mentions(r.accept(kafka.Decision{}), "--from")
	r.must(r.accept(kafka.Decision{From: &kafka.AtStableEnd}))
	now := time.Now().UnixMilli() - r.epoch
	r.produce(r.record("copy", 0, now, "ann", 2), r.record("copy", 0, now, "cy", 3))
	r.config.Now = func() int64 { return time.Now().UnixMilli() + 2 }
	r.ping("copy", now+1, 0, 1)
	r.settle(r.worker("w"))
	r.expect(0, "ann1", "cy3")
}

func TestARenamedSourceKeepsItsPlaceItsStateAndWhatWaits(t *testing.T) {
	r, old := onceForAnn(t)
	r.produce(r.record("calls", 0, 2000, "bob", 2))
	r.settle(old)
	old.Kill()
	r.change("calls: {", "voice: {was: calls, topic: calls, ")
	w := r.worker("w")
	r.produce(r.record("calls", 0, 2001, "cy", 3))
	r.settle(w)
	_, err := r.control().Send(r.ctx, control.Request{Action: control.Submit, Text: "{id: t, source: voice, steps: [limit: {count: 1}], notify: {channel: sms, text: '{{ source() }}{{ n }}'}}"})
	r.must(err)
	r.settle(w)
	r.produce(r.record("calls", 0, 2002, "ann", 4), r.record("calls", 0, 2003, "di", 5))
	r.ping("calls", 3000, 0, 1)
	r.settle(w)
	r.expect(0, "ann1", "bob2", "cy3", "voice5")
}

func TestOfTwoSubmissionsThatReplaceOneVersionTheSecondIsRejected(t *testing.T) {
	r, w := onceForAnn(t)
	var offsets []int64
	for _, count := range []string{"2", "3"} {
		offset, err := r.control().Send(r.ctx, control.Request{
			Action: control.Submit, Replaces: new(1), Text: "{id: t, source: calls, steps: [limit: {count: " + count + "}], notify: {channel: sms}}",
		})
		r.must(err)
		offsets = append(offsets, offset)
	}
	r.settle(w)
	verdicts, err := r.control().Await(r.ctx, offsets...)
	if r.must(err); verdicts[0].Version != 2 || !verdicts[1].IsConflict || verdicts[1].Rejection == "" {
		t.Errorf("the verdicts are %+v", verdicts)
	}
}

func TestAnOldWorkerThatRestartsDoesNotBringBackWhatWasRemoved(t *testing.T) {
	r := newRig(t, platform)
	hooked := map[string]string{"sms": "address"}
	r.config.Webhooks = hooked
	r.worker("w")
	r.config.Webhooks = nil
	r.must(r.accept(kafka.Decision{}))
	r.config.Webhooks = hooked
	r.refusal("was removed before")
}

func TestACopyThatIsReadFromItsStartNotifiesNobodyAgain(t *testing.T) {
	r := newRig(t, platform)
	old := r.worker("w")
	r.request("", "{{ n }}")
	now := time.Now().UnixMilli() - r.epoch
	original := r.record("calls", 0, now-5000, "ann", 1)
	r.produce(original)
	r.ping("calls", now-1000, 0, 1)
	r.settle(old)
	old.Kill()
	r.change("calls: {", "calls: {topic: copy, ")
	r.refusal("weir accept")
	r.produce(&kgo.Record{Topic: r.config.Prefix + "copy", Value: original.Value})
	r.must(r.accept(kafka.Decision{From: &kafka.AtStart}))
	r.settle(r.worker("w"))
	r.expect(1, "1")
}

func TestCatchingUpDoesNotReachASourceThatIsAddedLater(t *testing.T) {
	r := newRig(t, platform)
	r.worker("w")
	submit := func(sources string, catchesUp bool) {
		_, err := r.control().Send(r.ctx, control.Request{Action: control.Submit, CatchesUp: catchesUp, Text: "{id: t, source: " + sources + ", notify: {channel: sms, text: '{{ who }}'}}"})
		r.must(err)
	}
	r.produce(r.record("calls", 0, 0, "ann", 1))
	submit("calls", true)
	r.change("sources:", "sources:\n  more: {key: who, format: json, partitions: 1, fields: {who: string}}")
	w := r.worker("w")
	r.produce(r.record("more", 0, 0, "bob", 2))
	submit("[calls, more]", false)
	r.produce(r.record("more", 0, 0, "cy", 3))
	r.settle(w)
	r.expect(0, "ann", "cy")
}
