// Package otelcache reports a cache to OpenTelemetry. It is apart from package runtime so that only its importers link
// OpenTelemetry.
//
// Attributes are the method's name, the kind of event and its reason, never arguments, values or the text of errors.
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
	reasonKey attribute.Key = "cachegen.reason"
)

// Observer is for runtime.WithObserver. It counts events in cachegen.events, with a reason for each miss
// and bypass. It times loads, lock waits and what shadow hits would have saved in cachegen.duration, and
// measures stored entries in cachegen.entry.size. It makes a span for each load, and a hit adds an event
// to the caller's span.
type Observer struct {
	meter     metric.Meter
	tracer    trace.Tracer
	events    metric.Int64Counter
	durations metric.Float64Histogram
	sizes     metric.Int64Histogram
	labels    sync.Map // series → metric.MeasurementOption
}

type series struct {
	method string
	kind   observe.Kind
	reason observe.Reason
}

// New returns an observer that reports to the providers, such as otel.GetMeterProvider() and otel.GetTracerProvider().
func New(meters metric.MeterProvider, tracers trace.TracerProvider) (*Observer, error) {
	meter := meters.Meter(scope)
	events, eventsErr := meter.Int64Counter("cachegen.events",
		metric.WithDescription("Hits, misses, loads, evictions and other events."))
	durations, durationsErr := meter.Float64Histogram("cachegen.duration", metric.WithUnit("s"),
		metric.WithDescription("Loads, lock waits, and the time that hits in shadow mode would have saved."),
		metric.WithExplicitBucketBoundaries(.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10))
	sizes, sizesErr := meter.Int64Histogram("cachegen.entry.size", metric.WithUnit("By"),
		metric.WithDescription("Entries as they are stored, without their keys."),
		metric.WithExplicitBucketBoundaries(64, 256, 1<<10, 4<<10, 16<<10, 64<<10, 256<<10, 1<<20, 4<<20))
	if err := errors.Join(eventsErr, durationsErr, sizesErr); err != nil {
		return nil, err
	}
	return &Observer{
		meter: meter, tracer: tracers.Tracer(scope), events: events, durations: durations, sizes: sizes,
	}, nil
}

// Event implements [observe.Observer].
func (o *Observer) Event(ctx context.Context, e observe.Event) {
	labels := o.labelsOf(series{e.Method, e.Kind, e.Reason})
	o.events.Add(ctx, int64(e.Count), labels)
	switch e.Kind {
	case observe.Load, observe.LockWait, observe.ShadowHit:
		o.durations.Record(ctx, max(e.Duration, 0).Seconds(), labels) // a histogram takes no losses
	case observe.Store:
		o.sizes.Record(ctx, int64(e.Bytes), labels)
	case observe.Hit, observe.LocalHit:
		if span := trace.SpanFromContext(ctx); span.IsRecording() {
			span.AddEvent("cachegen."+e.Kind.String(), trace.WithAttributes(methodKey.String(e.Method)))
		}
	}
}

func (o *Observer) labelsOf(s series) metric.MeasurementOption {
	labels, ok := o.labels.Load(s)
	if !ok {
		attributes := []attribute.KeyValue{methodKey.String(s.method), eventKey.String(s.kind.String())}
		if s.reason != observe.NoReason {
			attributes = append(attributes, reasonKey.String(s.reason.String()))
		}
		labels = metric.WithAttributeSet(attribute.NewSet(attributes...))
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

// Watch reports a cache's state, given its Stats method, as the gauges cachegen.backlog, cachegen.sweeping and
// cachegen.open_breakers. The attributes tell several caches apart.
func (o *Observer) Watch(stats func() observe.Stats, attributes ...attribute.KeyValue) (metric.Registration, error) {
	backlog, err1 := o.meter.Int64ObservableGauge("cachegen.backlog",
		metric.WithDescription("Evictions that have not reached Redis."))
	sweeping, err2 := o.meter.Int64ObservableGauge("cachegen.sweeping",
		metric.WithDescription("1 while an overflowed backlog awaits its sweep."))
	breakers, err3 := o.meter.Int64ObservableGauge("cachegen.open_breakers",
		metric.WithDescription("Redis servers that count as unavailable."))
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
