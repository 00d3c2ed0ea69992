package document

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
)

// Table holds named entries in the order of their file. An entry that is decoded
// again keeps its place, which is how a child definition overrides its parent.
type Table[T any] struct {
	keys    []string
	entries map[string]*T
}

type table interface {
	Keys() []string
	Has(key string) bool
	entry(key string) reflect.Value
	Delete(key string) bool
	entryType() reflect.Type
}

// Keys returns the names of the entries.
func (t *Table[T]) Keys() []string { return t.keys }

// Has reports whether there is an entry of that name.
func (t *Table[T]) Has(key string) bool { return t.entries[key] != nil }

// Get returns the named entry, or nil.
func (t *Table[T]) Get(key string) *T { return t.entries[key] }

// All iterates over the entries.
func (t *Table[T]) All() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		for _, key := range t.keys {
			if !yield(key, t.entries[key]) {
				return
			}
		}
	}
}

// IsZero lets an empty table be left out of JSON.
func (t Table[T]) IsZero() bool { return len(t.keys) == 0 }

// MarshalJSON writes an object with the entries in order.
func (t Table[T]) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, key := range t.keys {
		pair, err := json.Marshal(map[string]*T{key: t.entries[key]})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, pair[1:len(pair)-1]...)
	}
	return append(out, '}'), nil
}

// Put sets an entry. A new one goes to the end.
func (t *Table[T]) Put(key string, entry *T) {
	if t.entries == nil {
		t.entries = map[string]*T{}
	}
	if !t.Has(key) {
		t.keys = append(t.keys, key)
	}
	t.entries[key] = entry
}

// entry returns the named entry to decode into, and adds it if it is new.
func (t *Table[T]) entry(key string) reflect.Value {
	if !t.Has(key) {
		t.Put(key, new(T))
	}
	return reflect.ValueOf(t.entries[key]).Elem()
}

// Delete drops an entry, and reports whether there was one.
func (t *Table[T]) Delete(key string) bool {
	found := t.Has(key)
	delete(t.entries, key)
	t.keys = slices.DeleteFunc(t.keys, func(other string) bool { return other == key })
	return found
}

func (t *Table[T]) entryType() reflect.Type { return reflect.TypeFor[T]() }
