.PHONY: demo test bench history soak mutants generate

demo:
	cd examples/shop && go generate ./... && go run .

test:
	go test ./...

bench:
	cd bench && ../.ci/postgres go run . -chart ../docs/performance.svg

history:
	go test ./internal/promises -run 'TestHistory$$' -history.ops 1000000 -timeout 1h -count 1 -v

soak:
	go test ./internal/promises -run TestSoak -soak.keys 1000000 -soak.callers 10000 -timeout 1h -count 1 -v

mutants:
	go run ./internal/promises/mutants

# After a change to the generator's output.
generate:
	go test . -update
	go generate ./internal/greetings ./internal/promises ./testdata/values
	for module in bench compat examples; do (cd $$module && go tool cachegen ./...) || exit; done
