package sharedlogin

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"
)

// A message is its length, and then the values of its exported fields in order. It names no types, since both ends
// have the same protocol. JSON would change text that is not UTF-8, and gob would describe its types anew for each
// call, which takes twice as long as all else that a call adds to the host's own time.

const (
	lengthSize = 8
	// readStep is more than most messages have, so that they are never copied.
	readStep = 2 << 20
)

var errMalformed = errors.New("a message of the shared login is malformed")

var timeType = reflect.TypeFor[time.Time]()

// encode returns a message.
func encode(message any) []byte {
	encoded := appendValue(make([]byte, lengthSize, 256), reflect.ValueOf(message))
	binary.BigEndian.PutUint64(encoded, uint64(len(encoded)-lengthSize))
	return encoded
}

func appendValue(out []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.Bool || kind == reflect.Pointer:
		if v.IsZero() {
			return append(out, 0)
		}
		if kind == reflect.Pointer {
			return appendValue(append(out, 1), v.Elem())
		}
		return append(out, 1)
	case v.CanInt():
		return binary.AppendVarint(out, v.Int())
	case kind == reflect.String:
		return append(binary.AppendVarint(out, int64(v.Len())), v.String()...)
	case isBytes(v.Type()):
		return append(binary.AppendVarint(out, int64(v.Len())), v.Bytes()...)
	case kind == reflect.Slice:
		out = binary.AppendVarint(out, int64(v.Len()))
		for i := range v.Len() {
			out = appendValue(out, v.Index(i))
		}
		return out
	case v.Type() == timeType:
		at := v.Interface().(time.Time)
		return binary.AppendVarint(binary.AppendVarint(out, at.Unix()), int64(at.Nanosecond()))
	}
	for i := range v.NumField() {
		if field := v.Field(i); field.CanInterface() {
			out = appendValue(out, field)
		}
	}
	return out
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// decode reads one message, and nothing after it. An empty slice comes as nil.
func decode[T any](from io.Reader) (message T, err error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(from, length[:]); err != nil {
		return message, err
	}
	body, err := readBody(from, binary.BigEndian.Uint64(length[:]))
	if err != nil {
		return message, err
	}
	rest := values{data: body}
	var read T
	rest.take(reflect.ValueOf(&read).Elem())
	if rest.malformed {
		return message, errMalformed
	}
	return read, nil
}

// readBody takes memory as the bytes come, so that a wrong size costs little.
func readBody(from io.Reader, size uint64) (body []byte, err error) {
	for size > 0 && err == nil {
		start, step := len(body), int(min(size, readStep))
		body = slices.Grow(body, step)[:start+step]
		_, err = io.ReadFull(from, body[start:])
		size -= uint64(step)
	}
	return body, err
}

// values is the part of a message that is yet to be read. Once that is malformed, it gives only zeros.
type values struct {
	data      []byte
	malformed bool
}

func (rest *values) number() int64 {
	number, size := binary.Varint(rest.data)
	if size <= 0 {
		*rest = values{malformed: true}
		return 0
	}
	rest.data = rest.data[size:]
	return number
}

// length reads that of a text or a list, each item of which takes at least a byte.
func (rest *values) length() int {
	length := rest.number()
	if length < 0 || length > int64(len(rest.data)) {
		*rest = values{malformed: true}
		return 0
	}
	return int(length)
}

func (rest *values) flag() bool {
	if len(rest.data) == 0 {
		rest.malformed = true
		return false
	}
	return rest.bytes(1)[0] == 1
}

func (rest *values) bytes(count int) (taken []byte) {
	taken, rest.data = rest.data[:count:count], rest.data[count:]
	return taken
}

func (rest *values) take(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(rest.flag())
	case kind == reflect.Pointer:
		if rest.flag() {
			v.Set(reflect.New(v.Type().Elem()))
			rest.take(v.Elem())
		}
	case v.CanInt():
		v.SetInt(rest.number())
	case kind == reflect.String:
		v.SetString(string(rest.bytes(rest.length())))
	case kind == reflect.Slice:
		rest.takeSlice(v, rest.length())
	case v.Type() == timeType:
		// The zero time must stay equal to time.Time{}.
		if at := time.Unix(rest.number(), rest.number()); !at.IsZero() {
			v.Set(reflect.ValueOf(at))
		}
	default:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				rest.take(field)
			}
		}
	}
}

func (rest *values) takeSlice(v reflect.Value, length int) {
	switch {
	case length == 0:
	case isBytes(v.Type()):
		v.SetBytes(rest.bytes(length))
	default:
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range v.Len() {
			rest.take(v.Index(i))
		}
	}
}

// describe writes the form of a message. It panics at a type that cannot be sent, which every test of a login shows.
func describe(to io.Writer, t reflect.Type) {
	fmt.Fprintf(to, "%s(", t.Kind())
	switch kind := t.Kind(); {
	case kind == reflect.Bool, kind == reflect.String, reflect.Zero(t).CanInt():
	case t == timeType, isBytes(t):
		fmt.Fprint(to, "whole")
	case kind == reflect.Pointer, kind == reflect.Slice:
		describe(to, t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				fmt.Fprintf(to, "%s ", field.Name)
				describe(to, field.Type)
			}
		}
	default:
		panic("a message cannot hold a " + t.String())
	}
	fmt.Fprint(to, ")")
}
