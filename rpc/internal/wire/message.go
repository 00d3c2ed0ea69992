package wire

import (
	"bytes"
	"context"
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

// member is a message, or one element of a batch: a call, or else an answer.
type member struct {
	call   *Call
	answer answer
}

func refuse(id json.RawMessage, err error) member {
	if id == nil {
		id = null
	}
	return member{call: &Call{id: id, refusal: err}}
}

// parse returns at least one member. Rubbish becomes a call that is refused.
func parse(f frame) []member {
	switch {
	case f.refusal != nil:
		return []member{refuse(nil, f.refusal)}
	case !utf8.Valid(f.body):
		// encoding/json would replace the bytes, and a job would get other arguments than were sent.
		return []member{refuse(nil, fmt.Errorf("%w: the message is not UTF-8", errParse))}
	case !bytes.HasPrefix(bytes.TrimLeft(f.body, space), []byte("[")) || !json.Valid(f.body):
		return []member{parseMember(f.body)}
	}
	var members []member
	replies := new(batch)
	decoder := json.NewDecoder(bytes.NewReader(f.body))
	// The text is valid JSON, so decoding cannot fail.
	for _, _ = decoder.Token(); decoder.More(); {
		if len(members) == maxBatch {
			return []member{refuse(nil, fault.New(fault.Limit, "a batch holds at most %d requests; split it", maxBatch))}
		}
		var text json.RawMessage
		_ = decoder.Decode(&text)
		next := parseMember(text)
		if call := next.call; call != nil && call.id != nil {
			call.batch, call.place = replies, replies.missing
			replies.missing++
		}
		members = append(members, next)
	}
	if members == nil {
		return []member{refuse(nil, fmt.Errorf("%w: the batch is empty", errRequest))}
	}
	replies.replies = make([][]byte, replies.missing)
	return members
}

func parseMember(text []byte) member {
	// A struct would match keys in any letter case.
	var fields map[string]json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &fields)); ok {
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
	call := &Call{Method: method, id: id}
	if params := fields["params"]; !bytes.Equal(params, null) {
		call.Params = params
	}
	call.takeToken()
	return member{call: call}
}

// explain puts right what encoding/json says of a curly quote or a no-break space, of which it shows the first byte.
func explain(syntax *json.SyntaxError, text []byte) string {
	switch found, _ := utf8.DecodeRune(text[max(syntax.Offset-1, 0):]); {
	case strings.HasPrefix(syntax.Error(), "unexpected end"):
		return syntax.Error() + "; a message must be on one line, or else have its true Content-Length"
	case found >= utf8.RuneSelf:
		return fmt.Sprintf("invalid character %q; JSON takes only straight quotes and plain spaces", found)
	case strings.HasSuffix(syntax.Error(), "escape code"):
		return syntax.Error() + `; write a backslash as \\`
	}
	return syntax.Error()
}

// miscased returns a key such as "Params". To pass it over would run the request without them.
func miscased(fields map[string]json.RawMessage) (found string) {
	for key := range fields {
		if lower := strings.ToLower(key); lower != key && fields[lower] == nil && slices.Contains([]string{"jsonrpc", "id", "method", "params"}, lower) {
			found = max(found, key)
		}
	}
	return found
}

// takeToken moves workDoneToken out of the params. Client libraries keep a request's id to
// themselves, so their users name their own token for its progress, as with a language server.
func (c *Call) takeToken() {
	const key = "workDoneToken"
	var params map[string]json.RawMessage
	if c.token = c.id; !bytes.Contains(c.Params, []byte(key)) || json.Unmarshal(c.Params, &params) != nil || params[key] == nil {
		return
	}
	if !bytes.Equal(params[key], null) {
		c.token = params[key]
	}
	delete(params, key)
	// What has just been read can be written.
	c.Params, _ = json.Marshal(params)
}

func unquote(value json.RawMessage) (text string, ok bool) {
	ok = len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil
	return text, ok
}

// sameID allows for the several spellings of one string.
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

// decode fills in the library's message, in a form that the library accepts.
func (a answer) decode(v any) error {
	id, _ := strconv.ParseUint(string(a["id"]), 10, 64) // no question has the id 0
	key := "error"
	if a[key] == nil || bytes.Equal(a[key], null) {
		key = "result"
	}
	if json.Unmarshal(fmt.Appendf(nil, `{"id":%d,%q:%s}`, id, key, a[key]), v) == nil {
		return nil
	}
	return json.Unmarshal(fmt.Appendf(nil, `{"id":%d,"error":{"code":%d,"message":"malformed reply"}}`,
		id, jsonrpc2.CodeInvalidRequest), v)
}

// batch gathers replies in the order of their requests. The library's send lock guards it.
type batch struct {
	replies [][]byte
	missing int
	after   []func(context.Context)
}

// add returns the whole reply, and what is to run after it, once the last part is in.
func (b *batch) add(place int, reply []byte, after []func(context.Context)) ([]byte, []func(context.Context)) {
	b.replies[place] = reply
	b.after = append(b.after, after...)
	if b.missing--; b.missing > 0 {
		return nil, nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.replies, []byte(",")), []byte("]")), b.after
}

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

func encodeReply(id json.RawMessage, response *jsonrpc2.Response) []byte {
	const opening = `{"jsonrpc":"2.0","id":`
	if response.Error == nil {
		return slices.Concat([]byte(opening), id, []byte(`,"result":`), *response.Result, []byte("}"))
	}
	failure, _ := encode(response.Error) // its data is already JSON
	return slices.Concat([]byte(opening), id, []byte(`,"error":`), failure, []byte("}"))
}
