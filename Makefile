.PHONY: demo test bench history faults fleet soak mutants table-mutants audit-mutants generate

demo:
	cd examples/shop && go generate ./... && go run .

test:
	go test ./...

bench:
	cd bench && ../.ci/postgres go run . -chart ../docs/performance.svg

history:
	go test ./internal/integration -run 'TestHistory$$' -history.ops 1000000 -timeout 1h -count 1 -v

# The history checker over separate processes, held to the stated bounds exactly. It needs a quiet machine.
faults:
	go test ./internal/multiprocess -run 'TestHistory$$' -history.rounds 3 -slack 0 -timeout 1h -count 1 -v

fleet:
	go test ./internal/integration -run '^$$' -bench Fleet -benchtime 500x

soak:
	go test ./internal/integration -run TestSoak -soak.keys 1000000 -soak.callers 10000 -timeout 1h -count 1 -v

mutants:
	go run ./internal/mutants

# The same for the rules that pair reads with writes, declared and derived from SQL. CI leaves these out.
table-mutants:
	go run ./internal/tablemodel/mutants
	cd compat && ../.ci/postgres go run ./sqldiff/mutants

audit-mutants:
	cd examples && ../.ci/postgres go run ./tracker/mutants
	cd examples && ../.ci/postgres go test ./tracker -run TestAuditPassesRightDirectives -seeds 100 -count 1

# After a change to the generator's output.
generate:
	go test . -update
	go generate ./internal/godoc/greetings ./runtime/runtimetest/internal/league ./internal/integration ./internal/operating ./testdata/values
	for module in bench compat examples; do (cd $$module && go tool cachegen ./...) || exit; done
