package generators

import (
	"context"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/generators/audited"
)

// Audit makes the producer count its events from now on, under an id.
func (p *Producer) Audit(id string) (err error) {
	if p.pings.entity, err = audit.Entity(p.Input); err != nil {
		return err
	}
	p.SwitchSchema(p.events.Schema)
	p.counter, err = audited.NewCounter(id)
	return err
}

// ReportIsDue reports whether an audited producer has not reported in this minute.
func (p *Producer) ReportIsDue(now int64) bool { return p.counter != nil && p.counter.Due(now) }

// Report sends an audited producer's counts to every partition, in pings that
// promise nothing new.
func (p *Producer) Report(ctx context.Context, now int64) error { return p.report(ctx, now, false) }

// Finish is a last Report, after which the audit expects no more of the producer.
func (p *Producer) Finish(ctx context.Context, now int64) error { return p.report(ctx, now, true) }

func (p *Producer) report(ctx context.Context, now int64, isLast bool) error {
	m, err := p.encode(ctx, p.pings, p.pings.ping(), now, now)
	if err != nil {
		return err
	}
	report := p.counter.Report(now, len(p.stated), isLast)
	for partition, watermark := range p.stated {
		ping := engine.Header{Key: engine.PingHeader}
		if p.Input.HasWatermark {
			ping = timeHeader(engine.PingHeader, watermark)
		}
		record := p.record(m, report[0], report[1], ping)
		if _, err := p.broker.Produce(ctx, p.Input, partition, record); err != nil {
			return err
		}
	}
	return nil
}
