package guard

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"runtime/pprof"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/tracelog"
	"go.opentelemetry.io/otel/baggage"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	gormpostgres "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/cachegen/cachegen/internal/redistest"
)

type (
	slogKey struct{}
	zapKey  struct{}
)

// withRequestID is a slog handler that looks for the request's id, and counts those that it finds.
type withRequestID struct {
	slog.Handler
	found *int
}

func (h withRequestID) Handle(ctx context.Context, record slog.Record) error {
	if id := requestIDOf(ctx); id != "" {
		*h.found++
		record.AddAttrs(slog.String("request", id))
	}
	return h.Handler.Handle(ctx, record)
}

// spans is a pgx tracer, as otelpgx has.
type spans struct{ trace.Tracer }

func (s spans) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	ctx, _ = s.Start(ctx, "query")
	return ctx
}

func (spans) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	trace.SpanFromContext(ctx).End()
}

// gormZap is a logger of the service's own that gorm calls, as zapgorm is.
type gormZap struct {
	logger.Interface
	found *int
}

func (l gormZap) Trace(ctx context.Context, _ time.Time, _ func() (string, int64), _ error) {
	if id := requestIDOf(ctx); id != "" {
		*l.found++
		ctx.Value(zapKey{}).(*zap.Logger).Warn("slow query", zap.String("request", id))
	}
}

func gormOrigin(p postgres, log logger.Interface) queries {
	db := must(gorm.Open(gormpostgres.New(gormpostgres.Config{Conn: p.db}), &gorm.Config{Logger: log}))
	return answer(func(ctx context.Context) (string, error) {
		var note Note
		err := db.WithContext(ctx).First(&note, 1).Error
		return note.Text, err
	})
}

// stack is what a service has around its repository.
type stack struct {
	tracer trace.Tracer
	slog   *slog.Logger
	// logged counts the lines that were logged with a request id.
	logged int
}

// serve runs a handler under net/http, with all that middleware commonly puts in a context.
func (s *stack) serve(requests int, handle func(ctx context.Context)) {
	zapLogger := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()),
		zapcore.AddSync(io.Discard), zap.DebugLevel))
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		ctx, span := s.tracer.Start(ctx, "request")
		defer span.End()
		ctx = context.WithValue(as(ctx, r.URL.Path), requestIDKey{}, r.URL.Path)
		ctx = context.WithValue(context.WithValue(ctx, slogKey{}, s.slog), zapKey{}, zapLogger)
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{DNSStart: func(httptrace.DNSStartInfo) {}})
		pprof.Do(ctx, pprof.Labels("path", r.URL.Path), handle)
	}))
	defer server.Close()
	for i := range requests {
		_ = must(server.Client().Get(fmt.Sprint(server.URL, "/", i))).Body.Close()
	}
}

func TestOrdinaryServicesCacheWithNoSetUp(t *testing.T) {
	for name, c := range map[string]struct {
		origin func(*testing.T, *stack) queries
		// logs is set if the origin logs with the request's id.
		logs bool
	}{
		"database/sql": {origin: func(t *testing.T, _ *stack) queries {
			db := newPostgres(t, nil).db
			db.SetMaxIdleConns(0) // so that the load dials
			return sqlQueries{db}
		}},
		"pgx": {origin: func(t *testing.T, _ *stack) queries { return &pgxQueries{newPostgres(t, nil).pool} }},
		"pgx with spans": {origin: func(t *testing.T, s *stack) queries {
			return &pgxQueries{newPostgres(t, spans{s.tracer}).pool}
		}},
		"pgx with slog": {logs: true, origin: func(t *testing.T, s *stack) queries {
			log := tracelog.LoggerFunc(func(ctx context.Context, _ tracelog.LogLevel, text string, _ map[string]any) {
				s.slog.InfoContext(ctx, text)
			})
			return sqlQueries{newPostgres(t, &tracelog.TraceLog{Logger: log, LogLevel: tracelog.LogLevelInfo}).db}
		}},
		"gorm": {origin: func(t *testing.T, _ *stack) queries { return gormOrigin(newPostgres(t, nil), nil) }},
		"gorm's slow queries in slog": {logs: true, origin: func(t *testing.T, s *stack) queries {
			config := logger.Config{SlowThreshold: time.Nanosecond, LogLevel: logger.Warn}
			return gormOrigin(newPostgres(t, nil), logger.NewSlogLogger(s.slog, config))
		}},
		"gorm's slow queries in zap": {logs: true, origin: func(t *testing.T, s *stack) queries {
			return gormOrigin(newPostgres(t, nil), gormZap{logger.Discard, &s.logged})
		}},
		"loggers and a span from the context": {logs: true, origin: func(_ *testing.T, s *stack) queries {
			return answer(func(ctx context.Context) (string, error) {
				ctx, span := s.tracer.Start(ctx, "repository")
				defer span.End()
				ctx.Value(slogKey{}).(*slog.Logger).InfoContext(ctx, "reading")
				ctx.Value(zapKey{}).(*zap.Logger).Info("reading")
				return "old", nil
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &stack{tracer: sdktrace.NewTracerProvider().Tracer("test")}
			s.slog = slog.New(withRequestID{slog.NewJSONHandler(io.Discard, nil), &s.logged})
			app := newService(t, redistest.Addr(t))
			notes := app.wrap(c.origin(t, s))
			s.serve(3, func(ctx context.Context) {
				if text := get.text(ctx, notes); text != "old" {
					t.Errorf("read %q", text)
				}
			})
			if hits, log := app.hits("Notes.Get"), app.logged("guard.Notes"); hits != 2 || len(log) > 0 {
				t.Errorf("%d hits in 3 requests, and the log %q", hits, log)
			}
			if c.logs != (s.logged > 0) {
				t.Errorf("%d lines were logged with a request id", s.logged)
			}
		})
	}
}

// Baggage comes from OpenTelemetry too, but carries the application's data.
func TestBaggageIsNotVouchedFor(t *testing.T) {
	notes := newService(t, redistest.Addr(t)).wrap(answer(func(ctx context.Context) (string, error) {
		return baggage.FromContext(ctx).Member("tenant").Value(), nil
	}))
	for _, tenant := range []string{"acme", "globex"} {
		get.want(baggage.ContextWithBaggage(t.Context(), must(baggage.Parse("tenant="+tenant))), t, notes, tenant)
	}
}
