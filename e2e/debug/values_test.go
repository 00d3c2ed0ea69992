//go:build linux

package debug

import (
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestDebugSumsUpArraysAndPagesThem(t *testing.T) {
	s := debugtest.BeginLaunch(st.Serve(t), "mpich", "arrays.cpp", 2)
	s.RunTo("solve")
	s.Stops("breakpoint", 0, 1)
	s.Console("[1] u[7] = u[700000]")
	assert.Contains(t, s.Console("-stats u[0:1000]"), "NaNs are in rank 1. The first is in rank 1 at [7].")
	assert.Equal(t, "0-1: 0.5", s.Console("dt"))
	assert.Contains(t, s.Console("-args"), "\nn = 1000000\ndt = 0.5\n")
	assert.Contains(t, s.Console("-stacks variables"), "  variables of solve:\n")

	v := s.Variables(s.Locals(s.IsAt("solve", 0)))["v"]
	first := s.Variables(v.VariablesReference)
	assert.Contains(t, first, "[999]")
	assert.NotContains(t, first, "[1000]")
	later := first["[800000..809999]"]
	assert.Equal(t, 10_000, later.IndexedVariables)
	page := st.Ask[dap.VariablesResponseBody](s.Adapter, "variables", M{
		"variablesReference": later.VariablesReference, "filter": "indexed", "start": 0, "count": 2,
	})
	if assert.Len(t, page.Variables, 2) {
		assert.Equal(t, "[800000] inf", page.Variables[0].Name+" "+page.Variables[0].Value)
	}
}
