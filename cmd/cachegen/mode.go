package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/runtime/admin"
)

var modeCommand = command{
	name: "mode",
	args: "[-redis url] -namespace name [-method name] (on | shadow | off)",
	summary: "Switches a method, or every method, in all processes within two seconds. Off reads the origin. Shadow\n" +
		"does too, and fills, compares and times the cache beside it. Writes evict in every mode.",
	setup: func(flags *flag.FlagSet) func([]string, io.Writer, io.Writer) error {
		t := newTarget(flags)
		method := flags.String("method", "", "switch only the method with this `name`, such as users.Users.GetByID")
		return func(args []string, stdout, _ io.Writer) error { return setMode(t, *method, args, stdout) }
	},
}

func setMode(t *target, method string, args []string, stdout io.Writer) error {
	if err := t.check(); err != nil {
		return err
	}
	if len(args) != 1 {
		return usageError("give one mode: on, shadow or off")
	}
	mode := args[0]
	if !slices.Contains(admin.Modes, mode) {
		remedy := diag.Remedy(mode, slices.Values(admin.Modes), "give on, shadow or off")
		return usageError(fmt.Sprintf("there is no mode %q; %s", mode, remedy))
	}
	return t.open(func(ctx context.Context, namespace *admin.Namespace) error {
		if err := namespace.SetMode(ctx, method, mode); err != nil {
			return err
		}
		printf(stdout, "%s: %s (%s)\n", cmp.Or(method, "every method of "+t.namespace), mode,
			counted(namespace.Processes(), "live process", "live processes"))
		return nil
	})
}
