package template_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

var data = template.Data{
	"s": "Ab c", "n": int64(7), "zero": int64(0), "ratio": 1.5, "tiny": 0.00001, "yes": true, "no": false,
	"empty": "", "none": []any{}, "l": []any{"x", "y"}, "nested": template.Data{"k": "v"}, "nul": "\x00$HOME\x00",
	"path": shell.Path("/Ab/${Var}/Cd"), "bar": shell.Path("${A}|${B}"), "query": shell.Path("${A}?${B}"),
}

// render returns each word of a command line in angle brackets.
func render(entries ...any) (string, error) {
	var argv template.Argv
	if err := argv.Decode(entries); err != nil {
		return "", err
	}
	words, err := argv.Render(data)
	var out strings.Builder
	for _, word := range words {
		out.WriteString("<" + word.Text() + ">")
	}
	return out.String(), err
}

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{`plain $x`, "<plain $x>"}, {`-a={{.s}}`, "<-a=Ab c>"}, {`{{.nested.k}}`, "<v>"}, {`{{.l}}`, "<x><y>"},
		{`{{.zero}}`, "<0>"}, {`{{.no}}`, "<false>"}, {`{{.tiny}}`, "<0.00001>"},
		{`-a={{.absent}}`, ""}, {`-a={{.empty}}`, ""}, {`-a={{.none}}`, ""}, {`-a={{.absent.k}}`, ""},
		{`a{{.absent | lower | upper}}`, ""},
		{`a{{with .absent}}:{{.}}{{end}}`, "<a>"}, {`{{or .absent "d"}}`, "<d>"},
		{`{{range .l}}{{.}}{{$.n}}{{end}}`, "<x7y7>"},
		{`{{$v := .n}}{{$v}}`, "<7>"}, {`{{eq .absent "x"}}`, "<false>"}, {`{{eq (lower .s) "ab c"}}`, "<true>"},
		{`{{.bar}}`, "<${A}|${B}>"}, {`{{.query}}`, "<${A}?${B}>"}, {`{{list .bar .path}}`, "<${A}|${B}></Ab/${Var}/Cd>"},

		{`{{when .yes}}-h`, "<-h>"}, {`{{when .no}}-h`, ""}, {`{{when .absent}}-h`, ""},
		{`{{set .zero}} {{set .empty}}`, "<true false>"}, {`{{list .absent .l .n}}`, "<x><y><7>"},
		{`{{count .l}}{{count .s}}{{count .absent}}`, "<210>"},
		{`{{join "," .l}}`, "<x,y>"}, {`{{join "" .l}}`, "<xy>"}, {`a{{join "," .none}}`, ""},
		{`{{printf "%03d" .n}}`, "<007>"}, {`{{printf "%d" .absent}}`, ""},
		{`{{print .path "/" .n}}`, "</Ab/${Var}/Cd/7>"}, {`{{print .absent}}`, ""},
		{`{{env "HOME"}}/x`, "<${HOME}/x>"}, {`{{verbatim .l}}`, "<x><y>"}, {`{{base .path}}`, "<Cd>"},
		{`{{lower .path}}`, "</ab/${Var}/cd>"}, {`{{upper .path}}`, "</AB/${Var}/CD>"},
		{`{{prefix "-" .l}}`, "<-x><-y>"}, {`{{suffix ":" .l}}`, "<x:><y:>"}, {`{{prefix .empty .l}}`, ""},
		{`{{first 2 "日本語"}}`, "<日本>"}, {`{{first 9 .s}}`, "<Ab c>"}, {`{{first 8 .path}}`, "</Ab/>"},
		{`{{match "(x)|(b) " .s}}`, "<b>"}, {`a{{match "z" .s}}`, ""}, {`{{matchAll "[a-z]" .s}}`, "<b><c>"},
		{`{{match "^/Ab/(.*)" .path}}`, "<${Var}/Cd>"},
		{`{{replace "(b) " "${1}_" .s}}`, "<Ab_c>"}, {`{{.s | replace " " ""}}`, "<Abc>"},
		{`{{replace " " .absent .s}}`, ""},
		{`{{hostlist "n[08-10,3],gpu1"}}`, "<n08><n09><n10><n3><gpu1>"},
		{`{{hostlist "a,r[1-2]n[1-2],z"}}`, "<a><r1n1><r1n2><r2n1><r2n2><z>"},
		{`{{add .n 2}} {{sub .n 2}} {{mul .n "2"}} {{div .n 2}} {{divUp .n 2}} {{mod .n 2}}`, "<9 5 14 3 4 1>"},
		{`{{add "unlimited" 1}}`, ""},
		{`{{gt .n 7}} {{ge .n 7}} {{lt .n "10"}} {{le .n 6}} {{lt .absent 1}}`, "<false true true false false>"},
		{`{{gt .ratio 1}} {{lt .n 7.5}}`, "<true true>"},
		{`{{sum (list 1 "2" "x")}}`, "<3>"}, {`{{hms 360061}}`, "<100:01:01>"}, {`{{size "mb" 1048577}}`, "<2>"},
		{`{{seconds "100:01:01"}} {{seconds "2:03"}} {{seconds 90}}`, "<360061 123 90>"},
		{`{{seconds "1-00:00:08"}} {{seconds "1:00:00:09"}}`, "<86408 86409>"},
		{`{{seconds "INFINITY"}}`, ""},
	} {
		got, err := render(c[0])
		assert.NoError(t, err, c[0])
		assert.Equal(t, c[1], got, c[0])
	}
}

func TestGroupsStandOrFallTogether(t *testing.T) {
	got, err := render("run", []any{"-q", "{{.absent}}"}, []any{"-x", "{{.l}}", "{{.n}}"}, []any{"-e", ""}, []any{},
		"{{.empty}}")
	require.NoError(t, err)
	assert.Equal(t, "<run><-x><x><7><-x><y><7><-e><>", got)
	lines, err := template.Group{}.Render(data)
	require.NoError(t, err)
	assert.Empty(t, lines)
	_, err = render([]any{"{{.l}}", "{{.l}}"})
	assert.ErrorContains(t, err, "two lists")
}

func TestMistakesFoundOnLoading(t *testing.T) {
	for source, want := range map[any]string{
		3: "a template in quotes", "a\x00": "NUL", `{{.s`: "unclosed action", `{{lowr .s}}`: `"lowr" not defined`,
		`{{.s | join}}`: "join takes 2 arguments, not 1", `{{lower upper}}`: "upper takes 1 arguments, not 0",
		`{{template "x"}}`: "not supported", `{{.s | match "("}}`: "missing closing )",
	} {
		assert.ErrorContains(t, new(template.Template).Decode(source), want, source)
	}
}

func TestMistakesFoundOnRendering(t *testing.T) {
	for source, want := range map[string]string{
		`{{.nul}}`: "NUL", `{{.nul | lower}}`: "NUL", `{{join "," (list .nul)}}`: "NUL",
		`{{div 1 .zero}}`: "divide by zero", `{{env .s}}`: "not the name of a variable",
		`{{hms .s}}`: "not a number", `{{size "x" 1}}`: "cannot give", `{{replace "a" "b" .path}}`: "name of a variable",
		`{{hostlist "n[1-3"}}`: "not a list of hosts", `{{hostlist "n[3-1]"}}`: "not a list of hosts",
		`{{hostlist "n[1-9999999]"}}`: "not a list of hosts",
	} {
		_, err := render(source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestNames(t *testing.T) {
	var source template.Template
	require.NoError(t,
		source.Decode(`{{if .a.b}}{{lower (or .c)}}{{end}}{{with .d}}{{.inner}}{{$.e}}{{else}}{{.f}}{{end}}{{(or .g).h}}`))
	assert.Equal(t, []string{"a.b", "c", "d", "e", "f", "g"}, source.Names())
}

func TestEmptyTableIsUnset(t *testing.T) {
	for _, text := range []string{"{{.array}}", "{{and .array true}}", "{{set .array}}"} {
		var source template.Template
		require.NoError(t, source.Decode(text))
		holds, err := source.Holds(template.Data{"array": template.Data(nil)})
		require.NoError(t, err)
		assert.False(t, holds, text)
	}
}

func TestHolds(t *testing.T) {
	for text, want := range map[string]bool{"{{.yes}}": true, "{{.s}}": true, " {{.no}}\n": false, "{{.zero}}": false,
		"x{{.absent}}": false, "": false} {
		var source template.Template
		require.NoError(t, source.Decode(text))
		got, err := source.Holds(data)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}

func TestAwkwardTextSurvivesARealShell(t *testing.T) {
	var argv template.Argv
	var code template.Code
	require.NoError(t, argv.Decode([]any{"printf", "[%s]", "a={{.v}}", "{{list .v .v}}"}))
	require.NoError(t, code.Decode(`{{when .v}} printf '[%s]' a={{.v}} {{list .v .v}}`))
	for _, text := range []string{`'"\`, "$(echo x) `echo y` $HOME *", "a\n#PBS -q b\n", "é 日本", "{{.v}}", "|", "?"} {
		words, err := argv.Render(template.Data{"v": text})
		require.NoError(t, err)
		rendered, err := code.Render(template.Data{"v": text})
		require.NoError(t, err)
		for _, line := range []string{shell.Line(words), rendered} {
			out, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", "slipway_nl='\n'\n"+line).Output()
			require.NoError(t, err, line)
			assert.Equal(t, "[a="+text+"]["+text+"]["+text+"]", string(out))
		}
	}
	rendered, err := code.Render(nil)
	require.NoError(t, err)
	assert.Empty(t, rendered)
}
