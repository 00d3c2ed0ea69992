package fault_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions/fault"
)

func TestKindSurvivesWrapping(t *testing.T) {
	for err, want := range map[error]fault.Kind{
		errors.New("plain"):                               fault.Internal,
		fault.New(fault.Auth, "no key"):                   fault.Auth,
		fault.At("name", "is bad"):                        fault.Invalid,
		context.Canceled:                                  fault.Cancelled,
		syscall.ENOSPC:                                    fault.Limit,
		fault.New(fault.Rejected, "%w", context.Canceled): fault.Rejected,
	} {
		assert.Equal(t, want, fault.Of(fmt.Errorf("outer: %w", err)).Kind, err)
	}
	assert.Equal(t, "outer: inner", fault.Of(fmt.Errorf("outer: %w", fault.New(fault.Auth, "inner"))).Message)
	assert.ErrorIs(t, fault.New(fault.Unreachable, "link: %w", io.EOF), io.EOF)
	assert.False(t, fault.Is(nil, fault.Internal))
}

func TestProblemsSayWhere(t *testing.T) {
	for want, problem := range map[string]fault.Problem{
		"f:3: k: m":  {File: "f", Line: 3, Key: "k", Message: "m"},
		"f: m":       {File: "f", Message: "m"},
		"line 3: m":  {Line: 3, Message: "m"},
		"only words": {Message: "only words"},
	} {
		assert.Equal(t, want, problem.String())
	}
	assert.Equal(t, fault.Problems{{Key: "a.k"}, {Key: "a"}}, fault.Problems{{Key: "k"}, {}}.Under("a"))
	assert.Equal(t, fault.Problems{{Key: "k"}}, fault.Problems{{Key: "k"}}.Under(""))
}

func TestLongListIsCutOnlyInTheMessage(t *testing.T) {
	assert.NoError(t, fault.Problems{}.Err())
	err := make(fault.Problems, 13).Err()
	assert.ErrorContains(t, err, "and 3 more")
	assert.Len(t, fault.Of(err).Problems, 13)
}

func TestSuggest(t *testing.T) {
	for wrong, want := range map[string]string{"rnaks": "ranks", "WALL": "walltime", "ranks_per_node": "ranksPerNode"} {
		suggestion := fault.Suggest(wrong, []string{"ranks", "ranksPerNode", "walltime"})
		assert.Equal(t, fmt.Sprintf("; the nearest is %q", want), suggestion)
	}
	assert.Empty(t, fault.Suggest("x", nil))
}
