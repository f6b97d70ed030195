package core

type Pod struct{ Name string }
