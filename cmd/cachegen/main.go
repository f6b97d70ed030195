// Cachegen generates wrappers that cache Go repository interfaces in Redis, from
// //cache: directives in their comments. Run cachegen -h for its usage.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// The exit statuses.
const (
	exitOK       = 0
	exitProblems = 1
	exitUsage    = 2
)

// A command is one way to run cachegen.
type command struct {
	name    string // the first argument; "" for generation
	args    string // what follows the name
	summary string
	// setup declares the flags and returns the function that runs the command on
	// the arguments after them.
	setup func(flags *flag.FlagSet) func(args []string, stdout, stderr io.Writer) error
}

// commands starts with the one that has no name.
var commands = []command{generateCommand, explainCommand, flushCommand, modeCommand, statusCommand}

// errReported ends a command that has already printed its problems.
var errReported = errors.New("problems were reported")

// A usageError is a mistake in the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func main() {
	debug.SetGCPercent(400) // a run is short, and most of its garbage comes from formatting
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	c := commands[0]
	if i := slices.IndexFunc(commands, func(c command) bool { return len(args) > 0 && c.name == args[0] }); i > 0 {
		c, args = commands[i], args[1:]
	}
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	action := c.setup(flags)
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		printf(stdout, "%s", c.help(flags))
		return exitOK
	case err != nil:
		err = usageError(err.Error())
	default:
		err = action(flags.Args(), stdout, stderr)
	}

	if _, isUsage := errors.AsType[usageError](err); isUsage {
		printf(stderr, "cachegen: %v\nusage: %s\n", err, c.usage())
		return exitUsage
	}
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errReported) {
		printf(stderr, "cachegen: %s\n", strings.TrimSpace(err.Error()))
	}
	return exitProblems
}

// printf writes a message. If that fails, there is nowhere left to say so.
func printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func (c command) usage() string {
	return strings.TrimSpace("cachegen "+c.name) + " " + c.args
}

func (c command) help(flags *flag.FlagSet) string {
	var text strings.Builder
	printf(&text, "usage: %s\n\n%s\n\nFlags:\n", c.usage(), c.summary)
	flags.SetOutput(&text)
	flags.PrintDefaults()
	if c.name == "" {
		text.WriteString("\nOther commands, each with its own -h:\n")
		for _, other := range commands[1:] {
			printf(&text, "  %s\n", other.usage())
		}
	}
	text.WriteString("\nExit status: 0 fine, 1 problems or stale output, 2 bad usage.\n")
	return text.String()
}
