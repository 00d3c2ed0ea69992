package main

import (
	"strings"
	"testing"
)

func TestFindings(t *testing.T) {
	long := strings.Repeat("x", maxColumns)
	for _, test := range []struct{ code, want string }{
		{"if err := f(); err != nil {}", ""},
		{"if n, err = f(); err != nil {}", ""},
		{"if cursor = page.Next; err != nil || cursor == \"\" {}", crowdedHeader},
		{"if a := f(); b {}", crowdedHeader},
		{"if f(); b {}", crowdedHeader},
		{"if n++; n > 1 {}", crowdedHeader},
		{"switch n := f(); {}", ""},
		{"switch n = f(); {}", crowdedHeader},
		{"_ = cmp.Or(err, f())", eagerOr},
		{"_ = cmp.Or(err, problems.Err())", ""},
		{"_ = cmp.Or(name, f())", ""},
		{"_ = \"" + long + "\"", "131 columns; keep to about 120"},
		{"_ = `" + long + "`", ""},
	} {
		findings, err := check("f.go", []byte("package p\nfunc _() {\n"+test.code+"\n}\n"))
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, found := range findings {
			got += found.message
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.code, got, test.want)
		}
	}
}
