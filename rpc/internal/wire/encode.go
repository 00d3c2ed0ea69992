package wire

import (
	"bytes"
	"encoding/json"
	"strings"
)

// encode returns v on one line, with <, > and & as they are.
func encode(v any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := guard("encoding a message", func() error { return encoder.Encode(v) })
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// encodeRequest returns a notification if id is 0.
func encodeRequest(id uint64, method string, params any) ([]byte, error) {
	return encode(struct {
		Version string `json:"jsonrpc"`
		ID      uint64 `json:"id,omitempty"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
	}{"2.0", id, method, params})
}

// htmlEscapes passes over an escaped backslash, which may be followed by u003c as plain text.
var htmlEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// unescapeHTML undoes json.Marshal's escapes of <, > and &, since people read the shell scripts in replies.
func unescapeHTML(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\u00`)) {
		return text
	}
	return []byte(htmlEscapes.Replace(string(text)))
}
