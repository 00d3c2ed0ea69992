package sharedlogin

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"time"
)

// A message is its length, and then the values of its exported fields in order. It names no types, since both ends
// have the same protocol. JSON would change text that is not UTF-8, and gob would describe its types anew for each
// call, which takes twice as long as all else that a call adds to the host's own time.

const lengthSize = 8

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
	rest := make(values, binary.BigEndian.Uint64(length[:]))
	if _, err := io.ReadFull(from, rest); err != nil {
		return message, err
	}
	rest.take(reflect.ValueOf(&message).Elem())
	return message, nil
}

// values is the part of a message that is yet to be read.
type values []byte

func (rest *values) number() int64 {
	number, size := binary.Varint(*rest)
	*rest = (*rest)[size:]
	return number
}

func (rest *values) bytes(count int64) (taken []byte) {
	taken, *rest = (*rest)[:count:count], (*rest)[count:]
	return taken
}

func (rest *values) take(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(rest.bytes(1)[0] == 1)
	case kind == reflect.Pointer:
		if rest.bytes(1)[0] == 1 {
			v.Set(reflect.New(v.Type().Elem()))
			rest.take(v.Elem())
		}
	case v.CanInt():
		v.SetInt(rest.number())
	case kind == reflect.String:
		v.SetString(string(rest.bytes(rest.number())))
	case kind == reflect.Slice:
		rest.takeSlice(v, rest.number())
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

func (rest *values) takeSlice(v reflect.Value, length int64) {
	switch {
	case length == 0:
	case isBytes(v.Type()):
		v.SetBytes(rest.bytes(length))
	default:
		v.Set(reflect.MakeSlice(v.Type(), int(length), int(length)))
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
