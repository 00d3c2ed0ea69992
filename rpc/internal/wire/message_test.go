package wire

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

var messages = []struct{ name, input, want string }{
	{"params pass through", request("1", "echo", `{"b":"<&>","a":1e999}`), `1 = {"a":1e999,"b":"<&>"}`},
	{"text that looks like an escape", request("1", "echo", `"\\u003c\\<"`), `1 = "\\u003c\\<"`},
	{"keys that the library knows", `{"jsonrpc":"2.0","id":1,"method":"echo","result":1e999,"meta":7}`, "1 = null"},
	{"empty method", request("1", "", ""), "1 -32601 notFound"},
	{"params not an object", request("1", "echo", "7"), "1 = 7"},
	{"params null", request("1", "absent", "null"), "1 = true"},
	{"params absent", request("1", "absent", ""), "1 = true"},
	{"unknown method", request("1", "nope", ""), "1 -32601 notFound"},
	{"unknown $/ request", request("1", "$/nope", ""), "1 -32601 notFound"},
	{"notification", request("", "echo", ""), ""},
	{"failing notification", request("", "nope", ""), ""},
	{"cancel an unknown id", request("1", "$/cancelRequest", `{"id":9}`), "1 = null"},
	{"cancel nothing", request("", "$/cancelRequest", `[]`), ""},
	{"stray answer", `{"jsonrpc":"2.0","id":"x","result":1e999}`, ""},
	{"stray error", `{"jsonrpc":"2.0","id":null,"error":7}`, ""},

	{"not UTF-8", request("1", "echo", "\"\xff\""), badJSON},
	{"too deep", strings.Repeat("[", 20000), badJSON},
	{"not an object", "7", badRequest},
	{"null", "null", badRequest},
	{"no version", `{"id":1,"method":"echo"}`, "1 -32600 invalid"},
	{"numeric version", `{"jsonrpc":2.0,"id":1,"method":"echo"}`, "1 -32600 invalid"},
	{"null method", `{"jsonrpc":"2.0","method":null}`, badRequest},
	{"key in the wrong case", `{"jsonrpc":"2.0","id":1,"Method":"echo"}`, "1 -32600 invalid"},
	{"params in the wrong case", `{"jsonrpc":"2.0","id":1,"method":"echo","Params":7}`, "1 -32600 invalid"},
	{"object as id", request("{}", "echo", ""), badRequest},

	{"batch", batchOf(two, request("", "echo", ""), "1", batchOf(one), one),
		batchOf("2 = null", badRequest, badRequest, "1 = null")},
	{"same id twice", batchOf(request("1", "echo", "1"), request("1", "echo", "2")), "[1 = 1,1 = 2]"},
	{"batch of notifications", batchOf(request("", "echo", ""), request("", "nope", "")), ""},
	{"empty batch", "[ ]", badRequest},
	{"broken batch", "[" + one, badJSON},

	{"panic in dispatch", request("1", "panic/dispatch", ""), "1 -32603 internal"},
	{"panic in work", request("1", "panic/work", ""), "1 -32603 internal"},
	{"panic in result", request("1", "panic/result", ""), "1 -32603 internal"},
	{"panic in error", request("1", "panic/error", ""), "1 -32603 internal"},
	{"panic after reply", request("1", "panic/after", ""), "1 = null"},
	{"unencodable result", request("1", "unencodable", ""), "1 -32603 internal"},
}

func TestMessages(t *testing.T) {
	for _, test := range messages {
		t.Run(test.name, func(t *testing.T) {
			want := []string{"0 = null"}
			if test.want != "" {
				want = append(want, test.want)
			}
			assert.ElementsMatch(t, want, exchange(t, strings.NewReader(test.input+"\n"+request("0", "echo", "")), lines))
		})
	}
}

func TestBatchLimit(t *testing.T) {
	input := "[" + strings.Repeat("1,", maxBatch) + "1]"
	assert.Equal(t, []string{tooLarge}, exchange(t, strings.NewReader(input), lines))
}

func TestIDsAreEchoed(t *testing.T) {
	for _, id := range []string{`0`, `-1`, `1.50`, `1e999`, `123456789012345678901234567890`, `null`, `""`, `"\u0041<é"`} {
		assert.Equal(t, []string{id + " = null"}, exchange(t, strings.NewReader(request(id, "echo", "")), lines))
	}
}

func TestErrorReplies(t *testing.T) {
	rejected := &fault.Error{Kind: fault.Rejected, Message: "no", Job: "j"}
	advised := fault.New(fault.NotFound, "no").Advise(fault.ListJobs, "look")
	for want, err := range map[string]error{
		`{"code":-32602,"message":"a: <b>","data":{"kind":"invalid","problems":[{"key":"a","message":"<b>"}]}}`: fault.At("a", "<b>"),

		`{"code":-32005,"message":"pbs: no","data":{"kind":"rejected","job":"j"}}`: fmt.Errorf("pbs: %w", rejected),

		`{"code":-32001,"message":"no; look","data":{"kind":"notFound","advice":{"step":"listJobs","cause":"no"}}}`: advised,

		`{"code":-32603,"message":"odd","data":{"kind":"internal"}}`: errors.New("odd"),
	} {
		session(t, func(c *client) {
			c.custom = func(context.Context, *Call) (any, error) { return "ignored", err }
			c.send(request("1", "custom", ""))
			require.Equal(c, `{"jsonrpc":"2.0","id":1,"error":`+want+"}", c.receive())
		})
	}
}

// Clients rely on these names and numbers.
func TestEveryKindOfErrorKeepsItsCode(t *testing.T) {
	for want, kind := range map[string]fault.Kind{
		"invalid -32602": fault.Invalid, "notFound -32001": fault.NotFound, "conflict -32002": fault.Conflict,
		"unreachable -32003": fault.Unreachable, "auth -32004": fault.Auth, "rejected -32005": fault.Rejected,
		"unsupported -32006": fault.Unsupported, "limit -32007": fault.Limit, "cancelled -32800": fault.Cancelled,
		"internal -32603": fault.Internal,
	} {
		assert.Equal(t, want, fmt.Sprint(kind, " ", describe(fault.New(kind, "")).Code))
	}
}

func TestPanicLogsTheStackButNotTheValue(t *testing.T) {
	var logged strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	exchange(t, strings.NewReader(request("1", "panic/work", `"secret"`)), lines)
	assert.Contains(t, logged.String(), "client_test.go")
	assert.NotContains(t, logged.String(), "secret")
}
