package template

import (
	"errors"
	"strings"

	"slipway/definitions/document"
)

// Table is one of a definition's named tables. Templates read it as .tables.NAME.
type Table = document.Table[string]

const tablesPrefix = "tables."

// IsTableName reports whether a dotted name that a template reads is that of a table.
func IsTableName(name string) bool { return strings.HasPrefix(name, tablesPrefix) }

// TableData returns the tables in the form that Data holds under "tables".
func TableData(tables *document.Table[Table]) Data {
	data := Data{}
	for name, table := range tables.All() {
		data[name] = table
	}
	return data
}

var errNoTable = errors.New("needs a table as its first argument, such as .tables.NAME")

// lookup gives a table's entry for a key. It is unset if there is none.
func lookup(args []any) (any, error) {
	table, ok := args[0].(*Table)
	if !ok {
		return nil, errNoTable
	}
	if entry := table.Get(text(args[1])); entry != nil {
		return *entry, nil
	}
	return nil, nil
}

// rewrite calls replace for each entry of a table, from top to bottom, with the entry's key as the pattern.
func rewrite(args []any) (any, error) {
	table, ok := args[0].(*Table)
	if !ok {
		return nil, errNoTable
	}
	value := args[1]
	for pattern, replacement := range table.All() {
		var err error
		value, err = replace.apply(pattern, *replacement, value)
		if err != nil {
			return nil, err
		}
	}
	return value, nil
}
