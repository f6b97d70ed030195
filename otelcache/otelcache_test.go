package otelcache_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/cachegen/cachegen/internal/integration"
	"github.com/cachegen/cachegen/otelcache"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
	"github.com/cachegen/cachegen/runtime/runtimetest"
)

// origin quotes its argument in its error.
type origin struct{ integration.Rows }

func (origin) ByEmail(_ context.Context, email string) (*integration.Row, error) {
	if strings.HasPrefix(email, "bad") {
		return nil, errors.New("cannot load " + email)
	}
	return &integration.Row{Email: email}, nil
}

func TestMetricsAndSpansHoldNoArguments(t *testing.T) {
	reader, spans := metric.NewManualReader(), tracetest.NewSpanRecorder()
	tracers := trace.NewTracerProvider(trace.WithSpanProcessor(spans))
	observer, err := otelcache.New(metric.NewMeterProvider(metric.WithReader(reader)), tracers)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := observer.Watch(func() observe.Stats { return observe.Stats{Backlog: 7, Sweeping: true} }); err != nil {
		t.Fatal(err)
	}
	cache := runtimetest.New(t, runtime.WithObserver(observer))
	rows := integration.NewCachedRows(origin{}, cache)
	ctx, request := tracers.Tracer("test").Start(t.Context(), "request")
	for _, email := range []string{"alice@private", "alice@private", "bad@private"} {
		_, _ = rows.ByEmail(ctx, email)
	}
	_, _ = rows.ByEmail(runtime.Bypass(ctx), "alice@private")
	request.End()

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(ctx, &collected); err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				fmt.Fprintln(&report, m.Name, p.Attributes.Encoded(attribute.DefaultEncoder()), p.Value)
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				fmt.Fprintln(&report, m.Name, p.Attributes.Encoded(attribute.DefaultEncoder()), p.Count)
			}
		case metricdata.Histogram[int64]:
			fmt.Fprintln(&report, m.Name, data.DataPoints[0].Count, data.DataPoints[0].Sum)
		case metricdata.Gauge[int64]:
			fmt.Fprintln(&report, m.Name, data.DataPoints[0].Value)
		}
	}
	for _, span := range spans.Ended() {
		fmt.Fprintln(&report, span.Name(), "failed:", span.Status().Code == codes.Error, "nested:", span.Parent().IsValid(), "events:", len(span.Events()))
		fmt.Fprintln(&report, span.Attributes(), span.Status(), span.Events())
	}

	const method = ",cachegen.method=integration.Rows.ByEmail"
	stored := cache.Stats().Methods["integration.Rows.ByEmail"].StoredBytes
	if stored < uint64(len("alice@private")) {
		t.Errorf("the entry is said to have %d bytes, fewer than its row", stored)
	}
	for _, want := range []string{
		"cachegen.events cachegen.event=hit" + method + " 1",
		"cachegen.events cachegen.event=miss" + method + ",cachegen.reason=not_stored 2",
		"cachegen.events cachegen.event=bypass" + method + ",cachegen.reason=bypassed 1",
		fmt.Sprintln("cachegen.entry.size 1", stored),
		"cachegen.duration cachegen.event=load" + method + " 2", "cachegen.backlog 7", "cachegen.sweeping 1", "cachegen.open_breakers 0",
		"load integration.Rows.ByEmail failed: false nested: true", "load integration.Rows.ByEmail failed: true nested: true",
		"request failed: false nested: false events: 1",
	} {
		if !strings.Contains(report.String(), want) || strings.Contains(report.String(), "private") {
			t.Fatalf("want %q and no argument in:\n%s", want, &report)
		}
	}
}
