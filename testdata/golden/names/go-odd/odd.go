package pagination

type Page struct{ Size int }

func Clamp(size int) int { return min(size, 100) }
