package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/runtime/admin"
)

// target is the namespace that an operator's command works on.
type target struct {
	flags          *flag.FlagSet
	url, namespace string
}

func newTarget(flags *flag.FlagSet) *target {
	t := &target{flags: flags}
	flags.StringVar(&t.url, "redis", "", "the `url` of Redis, or of any node of a cluster; the default is $REDIS_URL")
	flags.StringVar(&t.namespace, "namespace", "", "the `name` that was given to runtime.New")
	return t
}

// check refuses misplaced, empty and missing flags, which could make a command do more than was meant.
func (t *target) check() (err error) {
	for _, arg := range t.flags.Args() {
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if strings.HasPrefix(arg, "-") && t.flags.Lookup(name) != nil {
			return usageError("put -" + name + " before the arguments")
		}
	}
	t.flags.Visit(func(f *flag.Flag) {
		// An unset variable in the shell must not turn one method into all of them.
		if _, hasValue := f.Value.(flag.Getter); hasValue && f.Value.String() == "" {
			err = usageError("-" + f.Name + " is empty")
		}
	})
	t.url = cmp.Or(t.url, os.Getenv("REDIS_URL"))
	switch {
	case err != nil:
		return err
	case t.url == "":
		return usageError("give -redis or set REDIS_URL")
	case t.namespace == "":
		return usageError("give -namespace")
	}
	if err := admin.CheckName(t.namespace); err != nil {
		return usageError(err.Error())
	}
	return nil
}

// open runs work on the namespace, if that exists.
func (t *target) open(work func(context.Context, *admin.Namespace) error) error {
	logging.Disable() // go-redis would log the failures that are returned as errors too
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := connect(ctx, t.url)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()

	namespace, err := admin.Open(ctx, client, t.namespace)
	if err == nil {
		defer namespace.Close()
		err = work(ctx, namespace)
	}
	if unknown, ok := errors.AsType[*admin.UnknownError](err); ok {
		return fmt.Errorf("%w; %s", err, remedy(unknown))
	}
	return err
}

// remedy suggests the name that was meant, which may have been given without its first parts.
func remedy(e *admin.UnknownError) string {
	meant := diag.Nearest(e.Name, slices.Values(e.Known))
	if meant != "" {
		return "did you mean " + meant + "?"
	}
	byEnding := make(map[string][]string)
	var endings []string
	for _, name := range e.Known {
		parts := strings.Split(name, ".")
		for i := 1; i < len(parts); i++ {
			ending := strings.Join(parts[i:], ".")
			byEnding[ending] = append(byEnding[ending], name)
			endings = append(endings, ending)
		}
	}
	names := byEnding[e.Name]
	if names == nil {
		names = byEnding[diag.Nearest(e.Name, slices.Values(endings))]
	}

	const most = 10
	switch {
	case names != nil:
		return "did you mean " + strings.Join(names, " or ") + "?"
	case len(e.Known) == 0:
		return "it has none, so check the url and its database number"
	case len(e.Known) > most:
		return fmt.Sprintf("it has %s and %d more", strings.Join(e.Known[:most], ", "), len(e.Known)-most)
	}
	return "it has " + strings.Join(e.Known, ", ")
}

// connect asks the server whether it is part of a cluster, since a plain client would flush one
// node and report success.
func connect(ctx context.Context, url string) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The parser's message may quote the password.
		return nil, usageError("the url is not of the form redis://[user:password@]host:port[/database]")
	}
	clustered, err := isCluster(ctx, *options)
	switch {
	case err != nil:
		return nil, err
	case !clustered:
		return redis.NewClient(options), nil
	case options.DB != 0:
		const format = "the url has database %d, but a cache on a cluster is in database 0"
		return nil, usageError(fmt.Sprintf(format, options.DB))
	}
	return redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{options.Addr}, TLSConfig: options.TLSConfig,
		Username: options.Username, Password: options.Password,
		DialTimeout: options.DialTimeout, ReadTimeout: options.ReadTimeout, WriteTimeout: options.WriteTimeout,
	}), nil
}

func isCluster(ctx context.Context, options redis.Options) (bool, error) {
	options.DB = 0 // a cluster would refuse any other before it could be asked
	node := redis.NewClient(&options)
	defer func() { _ = node.Close() }()
	conn := node.Conn()
	defer func() { _ = conn.Close() }()
	hello, err := conn.Hello(ctx, 3, "", "", "").Result()
	return hello["mode"] == "cluster", err
}

// counted is "1 key" or "2 keys".
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
