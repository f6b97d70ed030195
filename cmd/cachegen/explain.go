package main

import (
	"flag"
	"io"

	"github.com/cachegen/cachegen/generator"
	"github.com/cachegen/cachegen/generator/explain"
)

var explainCommand = command{
	name: "explain",
	args: "[-format text|mermaid|json] [-method name] [-table name] [-tags list] [packages]",
	summary: `Explain shows what each wrapper caches and which writes evict it: by value or
whole, why, and what would make it narrower. It points out reads that no write
evicts, and stored fields that look like secrets.`,
	setup: func(flags *flag.FlagSet) func([]string, io.Writer, io.Writer) error {
		format := flags.String("format", "text", "the `form` of the report: text, mermaid or json")
		method := flags.String("method", "", "show only the method with this `name`")
		table := flags.String("table", "", "show only the methods that use the table with this `name`")
		tags := tagsFlag(flags)
		return func(args []string, stdout, stderr io.Writer) error {
			render := map[string]func(*explain.Report) string{
				"text":    (*explain.Report).Text,
				"mermaid": (*explain.Report).Mermaid,
				"json":    (*explain.Report).JSON,
			}[*format]
			if render == nil {
				return usageError("unknown format " + *format + "; use text, mermaid or json")
			}
			// A report that left out a package would call its evictions missing.
			result, err := runGenerator(generator.Describe, *tags, args, stderr)
			if err != nil {
				return err
			}
			report := explain.New(result.Packages)
			if *method != "" {
				err = report.LimitToMethod(*method)
			}
			if *table != "" && err == nil {
				err = report.LimitToTable(*table)
			}
			if err != nil {
				return err
			}
			_, err = io.WriteString(stdout, render(report))
			return err
		}
	},
}
