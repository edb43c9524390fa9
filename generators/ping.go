package generators

import (
	"context"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/value"
)

// Ping promises, at the time now, that no event older than watermark will
// follow in one partition. It writes nothing if that was promised already.
func (p *Producer) Ping(ctx context.Context, partition int, watermark, now int64) error {
	return p.ping(ctx, partition, partition+1, watermark, now)
}

// PingAll is Ping for every partition.
func (p *Producer) PingAll(ctx context.Context, watermark, now int64) error {
	return p.ping(ctx, 0, len(p.stated), watermark, now)
}

func (p *Producer) ping(ctx context.Context, first, end int, watermark, now int64) error {
	var record engine.Record
	for partition := first; partition < end; partition++ {
		if watermark <= p.stated[partition] {
			continue
		}
		if record.Value == nil {
			m, err := p.encode(ctx, p.pings, p.pings.ping(), now, now)
			if err != nil {
				return err
			}
			record = p.record(m, timeHeader(engine.PingHeader, watermark))
		}
		if _, err := p.broker.Produce(ctx, p.Input, partition, record); err != nil {
			return err
		}
		p.stated[partition] = watermark
	}
	return nil
}

// ping returns a valid row. A key that Avro holds as bytes cannot be a stranger's.
func (l Layout) ping() []value.Value {
	row := l.stranger(0)
	if _, err := l.Schema.AppendAvro(nil, row); err != nil && l.Schema.Avro != "" {
		return l.Filler()
	}
	return row
}
