package guard

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// These lists are closed, and name exact types, so that the runtime links none of these packages.

// knownValues cannot decide a result: loggers, spans and trace hooks.
var knownValues = []string{
	"log.Logger",
	"log/slog.Logger",
	"go.uber.org/zap.Logger",
	"go.uber.org/zap.SugaredLogger",
	"github.com/rs/zerolog.Logger",
	"github.com/sirupsen/logrus.Entry",
	"github.com/sirupsen/logrus.Logger",
	"github.com/go-logr/logr.Logger",
	"go.opentelemetry.io/otel/sdk/trace.recordingSpan",
	"go.opentelemetry.io/otel/sdk/trace.nonRecordingSpan",
	"go.opentelemetry.io/otel/internal/global.nonRecordingSpan",
	"go.opentelemetry.io/otel/trace.nonRecordingSpan",
	"go.opentelemetry.io/otel/trace.noopSpan",
	"go.opentelemetry.io/otel/trace/noop.Span",
}

// knownKeys only ever hold such values.
var knownKeys = []string{
	"internal/nettrace.TraceKey",
	"internal/nettrace.LookupIPAltResolverKey",
	"net/http/httptrace.clientEventContextKey",
	"runtime/pprof.labelContextKey",
	"runtime/trace.traceContextKey",
	"go.opentelemetry.io/otel/trace.traceContextKeyType",
	"github.com/rs/zerolog.ctxKey",
	"github.com/go-logr/logr.contextKey",
}

// knownLoggers start the names of the functions that log.
var knownLoggers = []string{
	"log/slog.",
	"go.uber.org/zap.",
	"go.uber.org/zap/",
	"github.com/rs/zerolog.",
	"github.com/sirupsen/logrus.",
	"gorm.io/gorm/logger.",
	"github.com/jackc/pgx/v5/tracelog.",
}

// matters reports whether there is a value that could decide a result.
func matters(value any) bool { return value != nil && !isKnown(value, knownValues) }

func isKnown(value any, names []string) bool { return isNamed(reflect.TypeOf(value), names) }

// isNamed reports whether t is one of the named types, or a pointer to one.
func isNamed(t reflect.Type, names []string) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return slices.ContainsFunc(names, func(name string) bool {
		rest, inPackage := strings.CutPrefix(name, t.PkgPath())
		return inPackage && len(rest) > 1 && rest[0] == '.' && rest[1:] == t.Name()
	})
}

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return "*" + typeName(t.Elem())
	}
	return t.PkgPath() + " " + t.String()
}

// functions has the name of the function at each program counter that was looked up.
var functions sync.Map

// loggerIsAsking reports whether a known logger is on the stack, between the wrapper and here.
// gorm, for one, asks for a request id only when a query is slow, and a slow database must not
// switch the cache off.
func loggerIsAsking() bool {
	var stack [48]uintptr
	callee := ""
	for _, pc := range stack[:runtime.Callers(3, stack[:])] {
		function := functionAt(pc)
		isLogger := func(prefix string) bool { return strings.HasPrefix(function, prefix) }
		switch {
		case strings.HasPrefix(function, "github.com/cachegen/cachegen/runtime/"):
			if !strings.HasSuffix(function, ".Value") {
				return false
			}
		case slices.ContainsFunc(knownLoggers, isLogger):
			return true
		case strings.HasPrefix(function, "gorm.io/gorm.") && strings.HasSuffix(callee, ".Trace"):
			return true // a service's own implementation of gorm's logger
		}
		callee = function
	}
	return false
}

func functionAt(pc uintptr) string {
	name, ok := functions.Load(pc)
	if !ok {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		name, _ = functions.LoadOrStore(pc, frame.Function)
	}
	return name.(string)
}
