// Package otelcache reports a cache to OpenTelemetry. It is apart from package runtime so that only its importers link OpenTelemetry.
//
// Attributes are the method's name and the kind of event, never arguments, values or the text of errors.
package otelcache

import (
	"context"
	"errors"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/cachegen/cachegen/runtime/observe"
)

const (
	scope = "github.com/cachegen/cachegen/otelcache"

	methodKey attribute.Key = "cachegen.method"
	eventKey  attribute.Key = "cachegen.event"
)

// Observer is for runtime.WithObserver. It counts events in cachegen.events, times loads and lock waits in cachegen.duration, and makes
// a span for each load. A hit adds an event to the caller's span.
type Observer struct {
	meter     metric.Meter
	tracer    trace.Tracer
	events    metric.Int64Counter
	durations metric.Float64Histogram
	labels    sync.Map // series → metric.MeasurementOption
}

type series struct {
	method string
	kind   observe.Kind
}

// New returns an observer that reports to the providers, such as otel.GetMeterProvider() and otel.GetTracerProvider().
func New(meters metric.MeterProvider, tracers trace.TracerProvider) (*Observer, error) {
	meter := meters.Meter(scope)
	events, eventsErr := meter.Int64Counter("cachegen.events", metric.WithDescription("Hits, misses, loads, evictions and other events."))
	durations, durationsErr := meter.Float64Histogram("cachegen.duration", metric.WithDescription("Loads and lock waits."), metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10))
	if err := errors.Join(eventsErr, durationsErr); err != nil {
		return nil, err
	}
	return &Observer{meter: meter, tracer: tracers.Tracer(scope), events: events, durations: durations}, nil
}

// Event implements [observe.Observer].
func (o *Observer) Event(ctx context.Context, e observe.Event) {
	labels := o.labelsOf(series{e.Method, e.Kind})
	o.events.Add(ctx, int64(e.Count), labels)
	switch e.Kind {
	case observe.Load, observe.LockWait:
		o.durations.Record(ctx, e.Duration.Seconds(), labels)
	case observe.Hit, observe.LocalHit:
		if span := trace.SpanFromContext(ctx); span.IsRecording() {
			span.AddEvent("cachegen."+e.Kind.String(), trace.WithAttributes(methodKey.String(e.Method)))
		}
	}
}

func (o *Observer) labelsOf(s series) metric.MeasurementOption {
	labels, ok := o.labels.Load(s)
	if !ok {
		labels = metric.WithAttributeSet(attribute.NewSet(methodKey.String(s.method), eventKey.String(s.kind.String())))
		o.labels.Store(s, labels)
	}
	return labels.(metric.MeasurementOption)
}

// Load implements [observe.Observer].
func (o *Observer) Load(ctx context.Context, method string) (context.Context, func(failed bool)) {
	ctx, span := o.tracer.Start(ctx, "load "+method, trace.WithAttributes(methodKey.String(method)))
	return ctx, func(failed bool) {
		if failed {
			span.SetStatus(codes.Error, "the origin failed")
		}
		span.End()
	}
}

// Watch reports a cache's state, given its Stats method, as the gauges cachegen.backlog, cachegen.sweeping and cachegen.open_breakers.
// The attributes tell several caches apart.
func (o *Observer) Watch(stats func() observe.Stats, attributes ...attribute.KeyValue) (metric.Registration, error) {
	backlog, err1 := o.meter.Int64ObservableGauge("cachegen.backlog", metric.WithDescription("Evictions that have not reached Redis."))
	sweeping, err2 := o.meter.Int64ObservableGauge("cachegen.sweeping", metric.WithDescription("1 while an overflowed backlog awaits its sweep."))
	breakers, err3 := o.meter.Int64ObservableGauge("cachegen.open_breakers", metric.WithDescription("Redis servers that count as unavailable."))
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	labels := metric.WithAttributes(attributes...)
	return o.meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		state, sweeps := stats(), int64(0)
		if state.Sweeping {
			sweeps = 1
		}
		observer.ObserveInt64(backlog, int64(state.Backlog), labels)
		observer.ObserveInt64(sweeping, sweeps, labels)
		observer.ObserveInt64(breakers, int64(state.OpenBreakers), labels)
		return nil
	}, backlog, sweeping, breakers)
}
