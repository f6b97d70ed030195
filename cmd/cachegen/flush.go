package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cachegen/cachegen/runtime"
)

var flushCommand = command{
	name:    "flush",
	args:    "[-redis url] -namespace name (-all | -method name | -tag name [-scope tenant] [tag arguments])",
	summary: "Empties a namespace, a method or a tag in Redis and in every process's memory. It is safe under load.",
	setup: func(flags *flag.FlagSet) func([]string, io.Writer, io.Writer) error {
		var f flush
		flags.StringVar(&f.url, "redis", "", "the `url` of Redis, or of any node of a cluster; the default is $REDIS_URL")
		flags.StringVar(&f.namespace, "namespace", "", "the `name` that was given to runtime.New")
		flags.BoolVar(&f.all, "all", false, "empty the whole namespace")
		flags.StringVar(&f.method, "method", "", "empty the method with this `name`, such as users.Users.GetByID")
		flags.StringVar(&f.tag.Name, "tag", "", "empty the tag with this `name`: for the arguments that follow, or else for all")
		flags.Func("scope", "the `tenant` of a tag that has arguments and a scope", func(tenant string) error {
			f.tag.Scope = &tenant
			return nil
		})
		return func(args []string, _, _ io.Writer) error {
			f.url, f.tag.Args = cmp.Or(f.url, os.Getenv("REDIS_URL")), args
			return f.run()
		}
	},
}

type flush struct {
	url, namespace, method string
	all                    bool
	tag                    runtime.Tag
}

func (f flush) check() error {
	chosen := 0
	for _, set := range []bool{f.all, f.method != "", f.tag.Name != ""} {
		if set {
			chosen++
		}
	}
	switch {
	case f.url == "":
		return usageError("give -redis or set REDIS_URL")
	case f.namespace == "":
		return usageError("give -namespace")
	case chosen != 1:
		return usageError("give exactly one of -all, -method and -tag")
	case f.tag.Name == "" && len(f.tag.Args) > 0:
		return usageError("only -tag takes arguments")
	case f.tag.Scope != nil && len(f.tag.Args) == 0:
		return usageError("-scope needs -tag and the tag's arguments")
	}
	return nil
}

func (f flush) run() error {
	if err := f.check(); err != nil {
		return err
	}
	logging.Disable() // the error says it once
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := connect(ctx, f.url)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()

	cache, err := runtime.New(client, f.namespace, runtime.WithTimeout(10*time.Second), runtime.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return usageError(strings.TrimPrefix(err.Error(), "cachegen: "))
	}
	switch {
	case f.all:
		err = cache.Flush(ctx)
	case f.method != "":
		err = cache.FlushMethod(ctx, f.method)
	default:
		err = cache.FlushTag(ctx, f.tag)
	}
	if err = cmp.Or(cache.Close(), err); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "cachegen: "))
	}
	return nil
}

// connect asks the server whether it is part of a cluster, since a plain client would flush one node and report success.
func connect(ctx context.Context, url string) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The parser's message may quote the password.
		return nil, usageError("the url is not of the form redis://[user:password@]host:port[/database]")
	}
	node := redis.NewClient(options)
	hello, err := node.Conn().Hello(ctx, 3, "", "", "").Result()
	if err == nil && hello["mode"] != "cluster" {
		return node, nil
	}
	if err := errors.Join(err, node.Close()); err != nil {
		return nil, err
	}
	return redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{options.Addr}, Username: options.Username, Password: options.Password, TLSConfig: options.TLSConfig,
	}), nil
}
