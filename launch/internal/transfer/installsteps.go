package transfer

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// checks returns the calls with which install.sh makes sure, after an upload that may
// have taken long, that the files to be replaced, removed or touched are still as they were found.
func (u *upload) checks() string {
	names := slices.Concat(u.remove, u.touchedInPlace())
	for _, e := range u.send {
		// What lies beyond a link is not in the destination, and a folder's contents have checks of their own.
		above := parent(e.name)
		if (above == "." || u.host.status(above).kind == kindFolder) && u.host.status(e.name).kind != kindFolder {
			names = append(names, e.name)
		}
	}
	overwritten := map[string]bool{}
	for _, name := range u.conflicts {
		overwritten[name] = true
	}
	names = slices.DeleteFunc(names, func(name string) bool { return overwritten[name] })
	var code strings.Builder
	for _, part := range batches(names) {
		var expected []string
		for _, name := range part {
			if there := u.host.status(name[len("./"):]); there.kind != 0 {
				expected = append(expected, there.line+"//")
			}
		}
		code.WriteString(command("expect", slices.Insert(part, 0, strings.Join(expected, "\n"))...))
	}
	return code.String()
}

// steps returns the calls that install.sh makes once all has arrived.
func (u *upload) steps() string {
	var code strings.Builder
	code.WriteString(commands("remove_files", u.remove))
	code.WriteString(commands("remove_empty_folders", u.prune))
	code.WriteString(commands("expect_gone", u.mustBeGone))
	code.WriteString(commands("make_folders", u.makeFolders))
	for mode, names := range u.modes {
		code.WriteString(commands("set_mode", names, symbolic(mode)))
	}
	for _, folder := range slices.Sorted(maps.Keys(u.sent)) {
		code.WriteString(commands("put", u.sent[folder], "./"+folder))
	}
	return code.String()
}

// symbolic spells a mode so that chmod clears no setgid bit, which a folder may have from the one above it.
func symbolic(mode fs.FileMode) string {
	var clauses []string
	for i, permission := range strings.TrimPrefix(fs.ModePerm.String(), "-") {
		change := '-'
		if mode&(0o400>>i) != 0 {
			change = '+'
		}
		clauses = append(clauses, fmt.Sprintf("%c%c%c", "ugo"[i/3], change, permission))
	}
	if mode&fs.ModeSetgid != 0 {
		clauses = append(clauses, "g+s")
	}
	return strings.Join(clauses, ",")
}
