package gdb

import (
	"cmp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb/internal/mi"
)

// fortranTypes has the variables of fortranGDB.
var fortranTypes = map[string]string{
	"n": "integer(kind=4)",
	"u": "real(kind=8) (4,0:2)",
	"p": pointerType + "real(kind=4) )",
	"s": assumedStrings + "3)",
	"c": "Type cell",
}

// fortranGDB is the input of a gdb without Python that has stopped in Fortran. It knows fortranTypes, and takes any
// part of a variable for an integer.
type fortranGDB struct {
	t    *testing.T
	conn *conn
	// pointee is what pointerTo has last been given.
	pointee string
}

func (g *fortranGDB) Write(line []byte) (int, error) {
	command, ended := strings.CutSuffix(string(line), "\n")
	require.True(g.t, ended && !strings.ContainsAny(command, "\r\n\x00"), "%q is not one command", line)
	digits, _, _ := strings.Cut(command, "-")
	token, err := strconv.Atoi(digits)
	require.NoError(g.t, err)
	words := mi.Words(command)
	text := mi.Unquote(words[len(words)-1])
	name, isLookUp := strings.CutPrefix(text, "info address ")
	var output string
	switch {
	case text == "show language":
		output = "fortran"
	case isLookUp && fortranTypes[name] != "":
		output = `Symbol "` + name + `" is a variable.`
	case strings.HasPrefix(text, "$_pointer0 = &("):
		g.pointee = strings.TrimSuffix(strings.TrimPrefix(text, "$_pointer0 = &("), ")")
	case strings.HasPrefix(text, "whatis "):
		output = "type = " + pointerType + cmp.Or(fortranTypes[g.pointee], fortranTypes["n"]) + " )"
	}
	g.conn.route(mi.Record{Kind: mi.Console, Value: mi.Value{Text: output}})
	g.conn.route(mi.Record{Kind: mi.Result, Token: token, Class: "done", Value: mi.Value{}.With("value", "2")})
	return len(line), nil
}

// Users' text stays within one of gdb's commands, and an expression keeps its meaning unless it names a variable that
// gdb would misread. A string is never translated.
func FuzzFortran(f *testing.F) {
	f.Add("U(N, 1:2) * 1.5d-3 > 5.and. .not. c % mass")
	f.Add("associated(p) .or. *p == s(2)(1:n)")
	f.Add("size(u(f(')'), :), 1) + $3 + mesh::step + \"it's\n\"")
	plain := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, " ", "")) }
	f.Fuzz(func(t *testing.T, expression string) {
		if len(expression) > 500 {
			return
		}
		input := &fortranGDB{t: t}
		d := &Debugger{conn: newConn(input)}
		input.conn, d.values.fortranFunctions = d.conn, new(false)
		at := Place{Thread: 1}
		translated, err := d.translate(at, expression)
		if !strings.ContainsAny(strings.ToLower(expression), "ps*") {
			require.NoError(t, err)
			require.Equal(t, plain(expression), plain(translated))
		}
		quoted := "'" + strings.ReplaceAll(expression, "'", "''") + "'"
		translated, err = d.translate(at, quoted)
		require.NoError(t, err)
		require.Equal(t, quoted, translated)
	})
}
