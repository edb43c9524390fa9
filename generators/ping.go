package generators

import (
	"context"

	"github.com/weirlab/weir/engine"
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
			m, err := p.encode(ctx, p.pings, p.pings.stranger(0), now, now)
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
