package http

type Route struct{ Path string }
