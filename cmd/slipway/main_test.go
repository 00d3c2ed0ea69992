package main

import (
	"testing"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

// M is a JSON object.
type M = st.M

func TestMain(m *testing.M) { st.Main(m) }

// serve starts a service for a new user. The test runs beside others.
func serve(t *testing.T) *st.Client {
	t.Parallel()
	return st.NewHome(t).Serve()
}
