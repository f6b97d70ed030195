// Command mutants measures runtimetest.Audit. It makes one mistake at a time in the tracker's
// directives, and counts how many of those that can make a read stale are found by the plain tests in
// crud_test.go. Whether one can is judged by the random workload in audit_test.go.
//
// Run it in the directory examples:
//
//	../.ci/postgres go run ./tracker/mutants
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
)

// minCaught is the percentage below which the command fails.
const minCaught = 90

var (
	only    = flag.String("only", "", "try only the mutants whose description matches this expression")
	verbose = flag.Bool("v", false, "list every mutant, with the audit's first finding")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := measure(); err != nil {
		log.Fatal(err)
	}
}

func measure() error {
	if os.Getenv("CACHEGEN_POSTGRES_URL") == "" {
		return errors.New("CACHEGEN_POSTGRES_URL is not set; run this under .ci/postgres")
	}
	mutants, err := chooseMutants()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is only a temporary directory
	dir, refused, err := build(scratch, mutants)
	if err != nil {
		return err
	}

	trials := tryAll(dir, len(mutants), refused)
	counts := map[verdict]int{}
	for n, m := range mutants {
		t := <-trials[n]
		if t.err != nil {
			return fmt.Errorf("%s: %w", m.what, t.err)
		}
		v, finding := t.verdict, t.finding
		if n == 0 {
			if v != harmless {
				return fmt.Errorf("the right directives count as %s\n%s", v, finding)
			}
			continue
		}
		counts[v]++
		if *verbose || v == missed || v == unconfirmed {
			fmt.Printf("%-11s %s\n%s", v, m.what, finding)
		}
	}
	return summarise(counts)
}

// chooseMutants puts the right directives first, as a control.
func chooseMutants() ([]mutant, error) {
	store, storeErr := os.ReadFile("tracker/store.go")
	schema, schemaErr := os.ReadFile("tracker/schema.sql")
	wanted, onlyErr := regexp.Compile(*only)
	if err := errors.Join(storeErr, schemaErr, onlyErr); err != nil {
		return nil, err
	}
	mutants := []mutant{{"no mistake", string(store), string(schema)}}
	for _, m := range mutate(string(store), string(schema)) {
		if wanted.MatchString(m.what) {
			mutants = append(mutants, m)
		}
	}
	return mutants, nil
}

type verdict string

const (
	caught verdict = "caught"
	missed verdict = "missed"
	// harmless is a mutant in which neither the workload nor the audit finds a stale read.
	harmless verdict = "harmless"
	// unconfirmed is one in which only the audit does. It is left out of the share.
	unconfirmed        verdict = "unconfirmed"
	refusedByGenerator verdict = "refused"
)

// auditFinding matches neither a test's own failure nor a stale hit, which take a second read.
var auditFinding = regexp.MustCompile(`.* left .* stale: .*\n.*\n`)

type trial struct {
	verdict verdict
	finding string
	err     error
}

// parallel is how many mutants are tried at a time. Each spends most of its time waiting for PostgreSQL.
const parallel = 4

func tryAll(dir string, count int, refused map[int]bool) []chan trial {
	trials, queue := make([]chan trial, count), make(chan int, count)
	for n := range trials {
		trials[n] = make(chan trial, 1)
		queue <- n
	}
	close(queue)
	for range parallel {
		go func() {
			for n := range queue {
				t := trial{verdict: refusedByGenerator}
				if !refused[n] {
					t.verdict, t.finding, t.err = try(dir, n)
				}
				trials[n] <- t
			}
		}()
	}
	return trials
}

func try(dir string, n int) (_ verdict, finding string, _ error) {
	test := func(name string) (string, error) {
		return run(dir, "./mutants.test", fmt.Sprint("-mutant=", n), "-test.run", name, "-test.failfast", "-rounds=5")
	}
	output, err := test("^TestJudge$")
	stale := strings.Contains(output, "stale hit of")
	if err != nil && !stale {
		return "", "", err
	}
	output, err = test("^TestCRUD")
	finding = auditFinding.FindString(output)
	switch {
	case stale && finding != "":
		return caught, finding, nil
	case stale:
		return missed, "", nil
	case finding != "":
		return unconfirmed, finding, nil
	}
	return harmless, "", err
}

func summarise(counts map[verdict]int) error {
	stale := counts[caught] + counts[missed]
	fmt.Printf("The audit caught %d of the %d mistakes that made a read stale (%d%%).\n",
		counts[caught], stale, 100*counts[caught]/max(stale, 1))
	fmt.Printf("Besides those, the generator refused %d, %d were harmless, and only the audit found %d.\n",
		counts[refusedByGenerator], counts[harmless], counts[unconfirmed])
	if stale == 0 || 100*counts[caught] < minCaught*stale {
		return fmt.Errorf("that is less than %d%%", minCaught)
	}
	return nil
}
