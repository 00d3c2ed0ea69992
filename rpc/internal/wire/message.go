package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/definitions/fault"
)

// maxBatch bounds a batch's reply: a two-byte member earns a hundred-byte error.
const maxBatch = 100_000

var null = json.RawMessage("null")

// member is a message, or one element of a batch: a request, a notification, an answer, or something that is refused.
type member struct {
	origin
	method  string
	params  json.RawMessage
	answer  answer
	refusal error
}

func refuse(id json.RawMessage, err error) member {
	if id == nil {
		id = null
	}
	return member{origin: origin{id: id}, refusal: err}
}

// parse returns at least one member.
func parse(f frame) []member {
	switch {
	case f.refusal != nil:
		return []member{refuse(nil, f.refusal)}
	case !utf8.Valid(f.body):
		// encoding/json would replace the bytes, and a job would get other arguments than were sent.
		return []member{refuse(nil, fmt.Errorf("%w: the message is not UTF-8", errParse))}
	case bytes.HasPrefix(bytes.TrimLeft(f.body, space), []byte("[")) && json.Valid(f.body):
		return parseBatch(f.body)
	}
	return []member{parseMember(f.body)}
}

// parseBatch takes a valid JSON array, so decoding cannot fail.
func parseBatch(text []byte) []member {
	var members []member
	replies := new(batch)
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, _ = decoder.Token()
	for decoder.More() {
		if len(members) == maxBatch {
			return []member{refuse(nil, fault.New(fault.Limit, "a batch holds at most %d requests; split it", maxBatch))}
		}
		var element json.RawMessage
		_ = decoder.Decode(&element)
		next := parseMember(element)
		if next.id != nil {
			next.batch, next.place = replies, replies.reserve()
		}
		members = append(members, next)
	}
	if members == nil {
		return []member{refuse(nil, fmt.Errorf("%w: the batch is empty", errRequest))}
	}
	return members
}

func parseMember(text []byte) member {
	// A struct would match keys in any letter case.
	var fields map[string]json.RawMessage
	err := json.Unmarshal(text, &fields)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return refuse(nil, fmt.Errorf("%w at byte %d: %s", errParse, syntax.Offset, explain(syntax, text)))
	}
	id := fields["id"]
	version, _ := unquote(fields["jsonrpc"])
	method, named := unquote(fields["method"])
	switch {
	case fields == nil:
		return refuse(nil, fmt.Errorf("%w: a request is a JSON object", errRequest))
	case fields["method"] == nil && (fields["result"] != nil || fields["error"] != nil):
		// Even a bad answer gets no reply, or two peers could trade errors for ever.
		return member{answer: fields}
	case id != nil && bytes.ContainsAny(id[:1], "{[tf"):
		return refuse(nil, fmt.Errorf(`%w: "id" must be a string, a number or null`, errRequest))
	case miscased(fields) != "":
		return refuse(id, fmt.Errorf("%w: write the key %q in lower case", errRequest, miscased(fields)))
	case version != "2.0":
		return refuse(id, fmt.Errorf(`%w: "jsonrpc" must be "2.0"`, errRequest))
	case !named:
		return refuse(id, fmt.Errorf(`%w: "method" must be a string`, errRequest))
	}
	return member{origin: origin{id: id}, method: method, params: fields["params"]}
}

// explain words a syntax error. Of a curly quote or a no-break space, encoding/json would show only the first byte.
func explain(syntax *json.SyntaxError, text []byte) string {
	found, _ := utf8.DecodeRune(text[max(syntax.Offset-1, 0):])
	switch {
	case strings.HasPrefix(syntax.Error(), "unexpected end"):
		return syntax.Error() + "; a message must be on one line, or else have its true Content-Length"
	case found >= utf8.RuneSelf:
		return fmt.Sprintf("invalid character %q; JSON takes only straight quotes and plain spaces", found)
	case strings.HasSuffix(syntax.Error(), "escape code"):
		return syntax.Error() + `; write a backslash as \\`
	}
	return syntax.Error()
}

var requestKeys = []string{"jsonrpc", "id", "method", "params"}

// miscased returns a key such as "Params". Ignoring that key would run the request without its params.
func miscased(fields map[string]json.RawMessage) (found string) {
	for key := range fields {
		lower := strings.ToLower(key)
		if lower != key && fields[lower] == nil && slices.Contains(requestKeys, lower) {
			found = max(found, key)
		}
	}
	return found
}

func unquote(value json.RawMessage) (text string, ok bool) {
	ok = len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil
	return text, ok
}

// sameID compares two ids, and allows for the several spellings of one string.
func sameID(a, b json.RawMessage) bool {
	first, ok := unquote(a)
	if !ok {
		return bytes.Equal(a, b)
	}
	second, ok := unquote(b)
	return ok && first == second
}

// answer holds the fields of the client's reply to [Peer.Ask].
type answer map[string]json.RawMessage

// decode fills in the library's message. An answer that the library cannot read becomes an error reply.
func (a answer) decode(v any) error {
	id, _ := strconv.ParseUint(string(a["id"]), 10, 64) // No request to the client has the id 0.
	key := "error"
	if a[key] == nil || bytes.Equal(a[key], null) {
		key = "result"
	}
	if json.Unmarshal(fmt.Appendf(nil, `{"id":%d,%q:%s}`, id, key, a[key]), v) == nil {
		return nil
	}
	const malformed = `{"id":%d,"error":{"code":%d,"message":"malformed reply"}}`
	return json.Unmarshal(fmt.Appendf(nil, malformed, id, jsonrpc2.CodeInvalidRequest), v)
}
