package definitions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
)

func TestWalltimeAndMemory(t *testing.T) {
	const unclear = "means different things"
	for key, cases := range map[string]map[any]any{
		"walltime": {
			"90m": 5400, "1H 30M": 5400, "1.5h": 5400, "1:30:00": 5400, "2-00:00:00": 172800, "120:00:01": 432001,
			"1d12h": 129600, "2d": 172800,
			"10000-00:00:00": 864000000, "1500ms": 2,
			"1:30": unclear, "90": unclear, int64(90): unclear, "2-12": unclear, "0s": "longer than zero",
			"-5m":     "longer than zero",
			"1:60:00": "a time such as", "1 30m": "a time such as", "": "a time such as", true: "a time such as",
			"1\u00a030m": "a time such as", "1\u202f30m": "a time such as", "1\v30m": "a time such as",
		},
		"memory": {
			"4GB": 4 << 30, "4g": 4 << 30, "4 GiB": 4 << 30, "1.5k": 1536, "100B": 100, "1tb": 1 << 40,
			"4": unclear, int64(4): unclear, "0G": "more than zero", "2000P": "at most", "4 5G": "an amount",
			"-1G": "an amount", "4X": "an amount",
		},
	} {
		for written, want := range cases {
			var resources definitions.Resources
			err := document.Decode(settingsMap{key: written}, &resources).Err()
			if words, refused := want.(string); refused {
				assert.ErrorContains(t, err, words, "%v", written)
			} else if assert.NoError(t, err, "%v", written) {
				assert.EqualValues(t, want, resources.Given()[key], "%v", written)
			}
		}
	}
}

func TestLayoutAndContradictions(t *testing.T) {
	counts := func(c [3]int) (r definitions.Resources) {
		for i, field := range []**int{&r.Ranks, &r.Nodes, &r.RanksPerNode} {
			if c[i] != 0 {
				*field = &c[i]
			}
		}
		return r
	}
	for given, want := range map[[3]int][3]int{
		{}: {1, 0, 0}, {8, 0, 0}: {8, 0, 0}, {0, 2, 0}: {2, 2, 1}, {0, 0, 4}: {4, 1, 4}, {0, 2, 4}: {8, 2, 4},
		{9, 2, 0}: {9, 2, 5}, {9, 0, 4}: {9, 3, 4},
	} {
		ranks, nodes, perNode := counts(given).Layout()
		assert.Equal(t, want, [3]int{ranks, nodes, perNode}, given)
		assert.Empty(t, counts(given).Check(), given)
	}
	for given, want := range map[[3]int]string{{-1, 0, 0}: "must be from 1", {2, 3, 0}: "cannot fill",
		{9, 2, 4}: "do not fit"} {
		assert.ErrorContains(t, counts(given).Check().Err(), want)
	}
	assert.EqualError(t, definitions.Resources{Queue: "a\n", Account: "b\r"}.Check().Err(),
		"queue: must be a single line\naccount: must be a single line")
}

func TestZeroGPUsOverridesADefault(t *testing.T) {
	merged := definitions.Resources{GPUs: new(0),
		Queue: "own"}.Or(definitions.Resources{GPUs: new(2), Queue: "q", Account: "a"})
	assert.Equal(t, settingsMap{"queue": "own", "account": "a"}, merged.Given())
}

func TestArrays(t *testing.T) {
	d := toyWith(t,
		`env.A = '{{join "," .array.spans}}{{with .array.limit}}%{{.}}{{end}} {{.array.first}} {{.array.last}} {{.array.count}}'`)
	for text, want := range map[string]string{
		"0": "0 0 0 1", "1-100%10": "1-100%10 1 100 100", "1, 5-10:2": "1-5:4,7-9:2 1 9 4", "3,1-3,9": "1-3,9 1 9 4",
		"1-100000": "1-100000 1 100000 100000",
	} {
		array, err := definitions.ParseArray(text)
		require.NoError(t, err, text)
		scope, err := d.Scope(definitions.Variables{Array: array})
		require.NoError(t, err)
		env, err := scope.Env()
		require.NoError(t, err)
		require.Len(t, env, 1)
		assert.Equal(t, want, env[0].Value.Text())
	}
	const malformed = "must be indices"
	for text, want := range map[string]string{
		"": malformed, "1,": malformed, "1 5": malformed, "-1": malformed, "1-5:0": malformed, "1-5%0": malformed,
		"5-1": "backwards", "0-100000": "limit",
	} {
		_, err := definitions.ParseArray(text)
		assert.ErrorContains(t, err, want, text)
	}
}
