package http

import "errors"

var ErrGone = errors.New("gone")
