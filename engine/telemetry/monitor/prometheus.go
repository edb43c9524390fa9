package monitor

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weirlab/weir/engine/telemetry"
)

// Handler serves Prometheus a fresh sample at each scrape.
func Handler(sample func() telemetry.Sample) http.Handler {
	c := collector{sample, map[*telemetry.Metric]*prometheus.Desc{}}
	for _, m := range telemetry.Catalogue() {
		labels := append([]string{telemetry.ProjectLabel, telemetry.WorkerLabel}, m.Labels...)
		c.descriptions[m] = prometheus.NewDesc(m.Family(), m.Help, labels, nil)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(c)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct {
	sample       func() telemetry.Sample
	descriptions map[*telemetry.Metric]*prometheus.Desc
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, description := range c.descriptions {
		out <- description
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := c.sample()
	for _, p := range s.Points {
		description := c.descriptions[p.Metric]
		labels := append([]string{s.Project, s.Worker}, p.Labels[:len(p.Metric.Labels)]...)
		switch p.Metric.Kind {
		case telemetry.Counter:
			out <- prometheus.MustNewConstMetric(description, prometheus.CounterValue, p.Value, labels...)
		case telemetry.Gauge:
			out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, p.Value, labels...)
		case telemetry.Histogram:
			buckets := map[float64]uint64{}
			for _, bound := range telemetry.Bounds {
				buckets[bound.Seconds] = uint64(bound.Of(p.Histogram))
			}
			out <- prometheus.MustNewConstHistogram(description,
				uint64(telemetry.Observations(p.Histogram)), float64(p.Histogram.Sum)/1000, buckets, labels...)
		}
	}
}
