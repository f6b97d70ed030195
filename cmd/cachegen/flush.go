package main

import (
	"context"
	"flag"
	"io"
	"time"

	"github.com/cachegen/cachegen/runtime/admin"
)

var flushCommand = command{
	name: "flush",
	args: "[-redis url] -namespace name (-all | -method name | -key key | -tag name [-scope tenant] [tag arguments])",
	summary: "Empties a namespace, a method, a tag or one entry, in Redis and in every process's memory.\n" +
		"It is safe under load.",
	setup: func(flags *flag.FlagSet) func([]string, io.Writer, io.Writer) error {
		f := &flush{target: newTarget(flags)}
		flags.BoolVar(&f.all, "all", false, "empty the whole namespace")
		flags.StringVar(&f.method, "method", "", "empty the method with this `name`, such as users.Users.GetByID")
		flags.StringVar(&f.key, "key", "", "remove the entry at this Redis `key`")
		flags.StringVar(&f.tag, "tag", "", "empty the tag with this `name`, for the arguments that follow, or for all")
		flags.Func("scope", "the `tenant` of a tag that has arguments and a scope", func(tenant string) error {
			f.tenant = &tenant
			return nil
		})
		return f.run
	},
}

type flush struct {
	*target
	all              bool
	method, key, tag string
	tenant           *string
}

func (f *flush) check(tagArgs []string) error {
	if err := f.target.check(); err != nil {
		return err
	}
	chosen := 0
	for _, set := range []bool{f.all, f.method != "", f.key != "", f.tag != ""} {
		if set {
			chosen++
		}
	}
	switch {
	case chosen != 1:
		return usageError("give exactly one of -all, -method, -key and -tag")
	case f.tag == "" && len(tagArgs) > 0:
		return usageError("only -tag takes arguments")
	case f.tenant != nil && len(tagArgs) == 0:
		return usageError("-scope needs -tag and the tag's arguments")
	}
	return nil
}

func (f *flush) run(tagArgs []string, stdout, stderr io.Writer) error {
	if err := f.check(tagArgs); err != nil {
		return err
	}
	removed := tally{out: stderr, shown: time.Now()}
	err := f.open(func(ctx context.Context, namespace *admin.Namespace) error {
		switch {
		case f.all:
			return namespace.Flush(ctx, removed.add)
		case f.method != "":
			return namespace.FlushMethod(ctx, f.method, removed.add)
		case f.key != "":
			return namespace.FlushKey(ctx, f.key, removed.add)
		}
		return namespace.FlushTag(ctx, f.tag, f.tenant, tagArgs, removed.add)
	})
	if err == nil || removed.keys > 0 {
		printf(stdout, "removed %s\n", counted(removed.keys, "key", "keys"))
	}
	switch {
	case err != nil || f.tag == "":
	case removed.keys > 0:
		printf(stdout, "The entries that had the tag are no longer served.\n")
	case len(tagArgs) > 0:
		printf(stdout, "No entry had the tag with these arguments. If its wrapper has scope=, check -scope.\n")
	}
	return err
}

// tally counts removed keys, and shows the count once a second.
type tally struct {
	out   io.Writer
	keys  int
	shown time.Time
}

func (t *tally) add(removed int) {
	t.keys += removed
	if time.Since(t.shown) >= time.Second {
		t.shown = time.Now()
		printf(t.out, "still sweeping: %s removed so far\n", counted(t.keys, "key", "keys"))
	}
}
