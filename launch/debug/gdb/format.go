package gdb

import "context"

// Format says what a request wants of the values that it gives. It goes with the request's context, since it
// applies alike to every request that gives any.
type Format struct {
	// Hex writes integers in hexadecimal.
	Hex bool `json:"hex,omitempty"`
	// Addresses fills in Variable.Address, which takes a further command for each structure and array.
	Addresses bool `json:"addresses,omitempty"`
}

type formatKey struct{}

// WithFormat returns a context whose requests use a format.
func WithFormat(ctx context.Context, format Format) context.Context {
	return context.WithValue(ctx, formatKey{}, format)
}

// FormatOf returns the format of a request.
func FormatOf(ctx context.Context) Format {
	format, _ := ctx.Value(formatKey{}).(Format)
	return format
}

// useFormat applies a request's format, and returns what ends that.
func (d *Debugger) useFormat(ctx context.Context) (end func()) {
	d.format = FormatOf(ctx)
	restore := func() {}
	if d.format.Hex {
		restore = d.changeSetting("output-radix", "16")
	}
	return func() {
		restore()
		d.format = Format{}
	}
}
