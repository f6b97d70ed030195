//go:build !nocache

package platform

//cache:wrap
type Tagged interface {
	//cache:get
	Get(id int) (Row, error)
}
