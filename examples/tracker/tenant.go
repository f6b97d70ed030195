package tracker

import (
	"context"
	"errors"
)

// ErrNoTenant is the error of a call whose context did not come from WithTenant.
var ErrNoTenant = errors.New("tracker: the context has no tenant")

type tenantKey struct{}

// WithTenant returns a context whose calls see only that tenant's rows.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

func tenantOf(ctx context.Context) (string, error) {
	tenant, ok := ctx.Value(tenantKey{}).(string)
	if !ok {
		return "", ErrNoTenant
	}
	return tenant, nil
}
