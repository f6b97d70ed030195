package model

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// A Param has a name that is unique in its signature, and never blank.
type Param struct {
	Name string
	Type types.Type
}

// PositionalName names the parameter at index i: arg1, arg2.
func PositionalName(i int) string { return "arg" + strconv.Itoa(i+1) }

// ParamIndex finds a parameter by its name or as argN, or returns -1.
func ParamIndex(params []Param, name string) int { return indexOf(params, name, PositionalName) }

// ResultIndex finds a result by its name or as ret, ret2 and so on, or returns -1.
func ResultIndex(results []Param, name string) int { return indexOf(results, name, ResultName) }

func indexOf(params []Param, name string, nameAt func(int) string) int {
	if i := slices.Index(ParamNames(params), name); i >= 0 {
		return i
	}
	for i := range params {
		if name == nameAt(i) {
			return i
		}
	}
	return -1
}

// ParamNames returns the name of each parameter.
func ParamNames(params []Param) []string {
	var names []string
	for _, param := range params {
		names = append(names, param.Name)
	}
	return names
}

// ElementName guesses the singular of the last name in source.
func ElementName(source string) string {
	name, plural := strings.CutSuffix(Unexport(source[strings.LastIndex(source, ".")+1:]), "s")
	if stem, ok := strings.CutSuffix(name, "ie"); ok {
		name = stem + "y"
	}
	if !plural || !token.IsIdentifier(name) || name == "_" {
		return "item"
	}
	return name
}
