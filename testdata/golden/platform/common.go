// Package platform has wrappers in files that only some builds include.
package platform

type Row struct{ Name string }

//cache:wrap
type Common interface {
	//cache:get
	Get(id int) (Row, error)
}
