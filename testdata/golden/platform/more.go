package platform

// More shares the codec of Row with Common.
//
//cache:wrap
type More interface {
	//cache:get
	Get(id int) (Row, error)
}
