package symbol

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBare(t *testing.T) {
	for name, want := range map[string]string{
		"main_":                                    "main_",
		"MPI_Init()":                               "MPI_Init",
		"(below main)":                             "(below main)",
		"phase (first)":                            "phase (first)",
		"solve.constprop.0.isra.0":                 "solve",
		"f(int) [clone .cold]":                     "f",
		"memcpy@@GLIBC_2.14":                       "memcpy",
		"char *name(void (*)(int)) C":              "name",
		"(anonymous namespace)::f(int)":            "(anonymous namespace)::f",
		"std::pair<int, int> a::f<int, 2>(int&&)":  "a::f<int, 2>",
		"a::B::operator()(long) const &":           "a::B::operator()",
		"a::B::operator()":                         "a::B::operator()",
		"bool operator< <int>(A<int>, A<int>)":     "operator< <int>",
		"operator new(unsigned long)":              "operator new",
		"A::operator bool() const":                 "A::operator bool",
		"f() const::{lambda(int)#1}::operator()()": "f() const::{lambda(int)#1}::operator()",
		"__grid_MOD_relax":                         "grid::relax",
	} {
		assert.Equal(t, want, Bare(name, "a.cpp"))
	}
	for name, want := range map[string]string{"sweep_": "sweep", "grid_mp_relax_": "grid::relax", "MAIN__": "MAIN__"} {
		assert.Equal(t, want, Bare(name, "a.F90"))
	}
}
