package document_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

type table = map[string]any

var target = []string{"launch", "a"}

func TestSet(t *testing.T) {
	one := table{"n": 1}
	for name, c := range map[string]struct {
		before string
		value  any
		after  string
	}{
		"empty file":       {"", settings{Name: "x", Args: []string{"1"}}, "[launch.a]\nname = \"x\"\nargs = [\"1\"]\n"},
		"no final newline": {"[launch.b]\nn = 2", one, "[launch.b]\nn = 2\n\n[launch.a]\nn = 1\n"},
		"comments and other launches": {
			"# top\n[launch.a] # mine\n  n = 0 # why\nold = 1 # gone\n\n# next\n[launch.b]\nn=0x2\n",
			table{"n": 1, "z": true},
			"# top\n[launch.a] # mine\n  n = 1 # why\n# gone\nz = true\n\n# next\n[launch.b]\nn=0x2\n",
		},
		"inline table":  {"[launch]\na = {n = 0} # c\nb = {n=0}\n", one, "[launch]\na = {n = 1} # c\nb = {n=0}\n"},
		"inline parent": {"launch = {b = {}}\n", one, "launch = {b = {}, a = { n = 1 }}\n"},
		"dotted keys":   {"launch.a.n = 1\n[x]\n", table{"n": 1, "z": 2}, "launch.a.n = 1\nlaunch.a.z = 2\n[x]\n"},
		"sub-tables": {
			"[launch.a]\n[launch.a.env]\nA = '1'\n[launch.a.old]\nx = 1\n",
			table{"n": 1, "env": table{"A": "1", "B": "2"}},
			"[launch.a]\nn = 1\n[launch.a.env]\nA = '1'\nB = \"2\"\n",
		},
		"only a sub-table": {"[launch.a.env]\n", table{"n": 1, "env": table{}}, "[launch.a.env]\n\n[launch.a]\nn = 1\n"},
		"multi-line strings": {
			"[launch.a]\ns = '''\n[launch.b]\n# kept'''\nn = \"\"\"\nx\"\"\"\" # c\n",
			table{"n": 1, "s": "[launch.b]\n# kept"},
			"[launch.a]\ns = '''\n[launch.b]\n# kept'''\nn = 1 # c\n",
		},
		"same array of tables": {
			"[launch.a]\n[[launch.a.after]]\nid = 'x'\n", table{"n": 1, "after": []any{table{"id": "x"}}},
			"[launch.a]\nn = 1\n[[launch.a.after]]\nid = 'x'\n",
		},
		"other array of tables": {"[launch.a]\n[[launch.a.after]]\nid = 'x'\n", table{"after": []any{one}},
			"[launch.a]\nafter = [{ n = 1 }]\n"},
		"an item changed, removed and added": {
			"[launch.a]\nl = [ # all\n  # first\n  'a', # one\n  'b', # two\n  'c', # three\n  'd' # four\n]\n",
			table{"l": []any{"x", "b", "d", "e"}},
			"[launch.a]\nl = [ # all\n  # first\n  \"x\", # one\n  'b', # two\n  # three\n  'd', # four\n  \"e\"\n]\n",
		},
		"items reordered": {
			"[launch.a]\nl = [\n\t1, # one\n\t2, # two\n]\nm = [1, 2, 3]\n", table{"l": []any{2, 1}, "m": []any{3, 1, 4, 5}},
			"[launch.a]\nl = [\n\t2, # two\n\t1, # one\n]\nm = [3, 1, 4, 5]\n",
		},
		"a list removed or replaced": {
			"[launch.a]\nl = [\n'#', # one\n] # end\n  n = [\n2, # two\n]\n", one,
			"[launch.a]\n# one\n# end\n  # two\n  n = 1\n",
		},
		"a script stays a block": {
			"[launch.a]\ns = '''\na\n'''\n", table{"s": "a\n\"b\"\n"}, "[launch.a]\ns = '''\na\n\"b\"\n'''\n",
		},
		"other letter case": {"[Launch.a]\nN = 0\n[Launch.A]\n", one, "[Launch.a]\nn = 1\n[Launch.A]\n"},
	} {
		got, err := document.Set("f", []byte(c.before), target, c.value)
		assert.NoError(t, err, name)
		assert.Equal(t, c.after, string(got), name)
		if c.before == "" {
			continue
		}

		// A file from Windows keeps its line ends, and its encoding.
		before, after := strings.ReplaceAll(c.before, "\n", "\r\n"), strings.ReplaceAll(c.after, "\n", "\r\n")
		wide := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
		for _, as := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, wide} {
			encoded, _ := as.NewEncoder().Bytes([]byte(before))
			want, _ := as.NewEncoder().String(after)
			got, err := document.Set("f", encoded, target, c.value)
			assert.NoError(t, err, name)
			assert.Equal(t, want, string(got), name)
		}
	}
}

func TestSetRefusesToLoseSettings(t *testing.T) {
	for before, want := range map[string]fault.Kind{
		"[[launch]]\nn = 1\n": fault.Conflict, "launch = 3\n": fault.Conflict, "[launch": fault.Invalid,
		strings.Repeat("#", document.MaxSize-5): fault.Limit,
	} {
		_, err := document.Set("f", []byte(before), target, table{"n": 1})
		assert.True(t, fault.Is(err, want), "%.20q: %v", before, err)
	}
}

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func randomTable(r *rand.Rand, depth int) table {
	entries := table{}
	for range r.IntN(4) {
		value := pick[any](r, int64(1), 2.5, true, "", "a\r\n#\"'\\ é\x7f", "[x]", []any{}, []any{"a", "]"},
			[]any{"]", "b", "a"}, []any{[]any{"a"}, []any{"c"}}, []any{[]any{"c", "a"}})
		if depth > 0 && r.IntN(2) == 0 {
			value = pick[any](r, randomTable(r, depth-1), randomTable(r, depth-1), []any{table{"x": int64(r.IntN(2))}})
		}
		entries[pick(r, "x", "y", "X", "a.b", `q"=#`)] = value
	}
	return entries
}

// inline writes a value with comments wherever its brackets allow them, by chance.
func inline(r *rand.Rand, value any) string {
	gap := func() string { return pick(r, "", "", " ", "\n", " # note\n", "\n# note\n  ") }
	var parts []string
	switch typed := value.(type) {
	case table:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			parts = append(parts, gap()+toml.Key{key}.String()+"="+inline(r, typed[key]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []any:
		for _, item := range typed {
			parts = append(parts, gap()+inline(r, item)+gap())
		}
		return "[" + strings.Join(parts, ",") + gap() + "]"
	}
	line, _ := toml.Marshal(table{"v": value})
	return strings.TrimSpace(string(line[len("v = "):]))
}

// layOut writes each table inline, with dotted keys or under a header, by chance.
func layOut(r *rand.Rand, header, dotted toml.Key, entries table) (keys, sections string) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		path := slices.Concat(dotted, toml.Key{key})
		full := slices.Concat(header, path)
		below, _ := entries[key].(table)
		list, _ := entries[key].([]any)
		switch style := r.IntN(4); {
		case below != nil && style > 1:
			own, deeper := layOut(r, full, nil, below)
			if own != "" || deeper == "" || style == 2 {
				sections += fmt.Sprintf("[%s] # note\n", full)
			}
			sections += own + deeper
		case len(below) > 0 && style == 1:
			own, deeper := layOut(r, header, path, below)
			keys, sections = keys+own, sections+deeper
		case len(list) == 1 && style > 0 && reflect.TypeOf(list[0]).Kind() == reflect.Map:
			own, _ := layOut(r, full, nil, list[0].(table))
			sections += fmt.Sprintf("[[%s]] # note\n%s", full, own)
		default:
			keys += fmt.Sprintf("%s = %s # note\n", path, inline(r, entries[key]))
		}
	}
	return keys, sections
}

func TestSetGivesExactlyTheWantedValuesInAnyLayout(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		launches := table{pick(r, "a", "a", "c"): randomTable(r, 2), "b": randomTable(r, 1)}
		values := table{"launch": launches, "other": randomTable(r, 1)}
		keys, sections := layOut(r, nil, nil, values)
		before, wanted := keys+sections, randomTable(r, 2)
		launches["a"] = wanted

		after, err := document.Set("f", []byte(before), target, wanted)
		require.NoError(t, err, "seed %d: %v into\n%s", seed, wanted, before)
		file, err := document.Parse("f", after)
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, values, file.Values, "seed %d", seed)
		require.Equal(t, strings.Count(before, "# note"), strings.Count(string(after), "# note"), "seed %d", seed)
		again, err := document.Set("f", after, target, wanted)
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, string(after), string(again), "seed %d", seed)
	}
}

func TestRenameAndDeleteTouchNothingElse(t *testing.T) {
	for before, after := range map[string]struct{ renamed, deleted string }{
		"# top\r\n\r\n[ launch.a ] # mine\r\nn = 1\r\n\r\n[[launch.a.after]]\r\n\r\n# next\r\n[launch.b]\r\n": {
			"# top\r\n\r\n[ launch.\"c d\" ] # mine\r\nn = 1\r\n\r\n" +
				"[[launch.\"c d\".after]]\r\n\r\n# next\r\n[launch.b]\r\n",
			"# top\r\n\r\n# next\r\n[launch.b]\r\n",
		},
		"[Launch]\n  'a'.n = 1\nab = {}": {"[Launch]\n  \"c d\".n = 1\nab = {}", "[Launch]\nab = {}"},
		"launch.a = {n = 1}\n":           {"launch.\"c d\" = {n = 1}\n", ""},
	} {
		renamed, err := document.Rename("f", []byte(before), target, "c d")
		assert.NoError(t, err, before)
		assert.Equal(t, after.renamed, string(renamed))
		deleted, err := document.Delete("f", []byte(before), target)
		assert.NoError(t, err, before)
		assert.Equal(t, after.deleted, string(deleted))
	}
	_, err := document.Delete("f", []byte("launch = {a = {}, b = {}}"), target)
	assert.True(t, fault.Is(err, fault.Conflict), err)
}
