package mux

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb/internal/mi"
)

// A rank's text is read back as one argument, whatever options it holds. It stays one when its values become the
// rank's own, and is changed only where it has a $ outside a string.
func FuzzCommand(f *testing.F) {
	f.Add(`print $1 + $$2 + $ + $9 + a$b + '$'`, uint8(1), true)
	f.Add("break f if $rank == $n++", uint8(0), true)
	f.Add("x\" --thread 9 \"\\\n1-gdb-exit", uint8(3), false)
	f.Fuzz(func(t *testing.T, text string, thread uint8, isTyped bool) {
		text = strings.ReplaceAll(text, "\x00", " ")
		line := "7-data-evaluate-expression --thread %d --frame 2 %s"
		if isTyped {
			line = "7-interpreter-exec --thread %d --frame 2 console %s"
		}
		translate := func(text string) string {
			token, c := parseCommand(fmt.Sprintf(line, thread, mi.Quote(text)))
			require.Equal(t, 7, token)
			require.Equal(t, int(thread), c.thread)
			require.Equal(t, []string{"--frame", "2"}, c.options)
			require.Equal(t, text, mi.Unquote(c.arguments[len(c.arguments)-1]))

			own := withKnownVariables(c)
			require.Equal(t, own.arguments, mi.Words(own.text()))
			require.Len(t, own.arguments, len(c.arguments))
			require.NotContains(t, own.text(), "\n")
			return mi.Unquote(own.arguments[len(own.arguments)-1])
		}
		own := translate(text)
		if !strings.Contains(text, "$") {
			require.Equal(t, text, own)
		}
		literal := "print " + mi.Quote(text)
		require.Equal(t, literal, translate(literal))
	})
}

// withKnownVariables is withOwnVariables for a rank whose variables are selected already, which needs no gdb.
func withKnownVariables(c command) command {
	in := &inferior{history: []string{"$4", "$8"}}
	s := &Server{variables: variables{selected: in}}
	for _, match := range assignment().FindAllStringSubmatch(c.text(), -1) {
		s.variables.own = append(s.variables.own, match[1])
	}
	return s.withOwnVariables(in, c)
}
