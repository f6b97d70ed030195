package shop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
)

type tenantKey struct{}

var errNoTenant = errors.New("no tenant")

func tenantOf(ctx context.Context) (string, error) {
	tenant, ok := ctx.Value(tenantKey{}).(string)
	if !ok {
		return "", errNoTenant
	}
	return tenant, nil
}

type MissingError struct{ SKU string }

func (e *MissingError) Error() string { return "no item " + e.SKU }

func isMissing(err error) bool {
	_, ok := errors.AsType[*MissingError](err)
	return ok
}

// Price cannot be kept field by field, because of its function.
type Price struct {
	Cents  int
	Format func() string
}

func newPrice(cents int) Price {
	return Price{cents, func() string { return fmt.Sprintf("%d¢", cents) }}
}

//cache:codec Price encodePrice decodePrice

func encodePrice(p Price) ([]byte, error) { return json.Marshal(p.Cents) }

func decodePrice(data []byte) (Price, error) {
	var cents int
	err := json.Unmarshal(data, &cents)
	return newPrice(cents), err
}

//cache:wrap scope=tenantOf others=pass shared=warehouse ignore=log jitter=0%
type Stock interface {
	//cache:get notfound=isMissing rebuild=&MissingError{SKU: sku} tags=item(sku) staleiferror=1h
	Count(ctx context.Context, sku string, log *slog.Logger) (int, error)

	//cache:get name=prices ttl=forever
	Price(ctx context.Context, sku string) (Price, error)

	//cache:get ttl=1s stale=forever tags=item(each(skus))
	Total(ctx context.Context, skus []string) (int, error)

	//cache:get secret
	Owner(ctx context.Context, token string) (string, error)

	//cache:batch skus tags=item(each(skus))
	Counts(ctx context.Context, site int, skus ...string) (map[string]int, error)

	//cache:lock item(sku) wait=30s
	//cache:evict item(sku) warehouse(site)
	Sell(ctx context.Context, site int, sku string) (left int, err error)

	Ping(ctx context.Context) error
}
