//go:build ignore

// This program regenerates ./ent without the parts that the tests do not use, migrations above all, which would bring
// in many modules. Run it with `go run -mod=mod generate_ent.go`, then `go mod tidy`.
package main

import (
	"log"
	"os"

	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"
)

func main() {
	storage, err := gen.NewStorage("sql")
	if err != nil {
		log.Fatal(err)
	}
	storage.SchemaMode &^= gen.Migrate
	if err := entc.Generate("./ent/schema", &gen.Config{Storage: storage}); err != nil {
		log.Fatal(err)
	}
	for _, unused := range []string{"ent/enttest", "ent/hook", "ent/runtime"} {
		if err := os.RemoveAll(unused); err != nil {
			log.Fatal(err)
		}
	}
}
