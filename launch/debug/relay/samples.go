package relay

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

const (
	// sampleSlotSize is a multiple of every size of page. It holds thousands of frames.
	sampleSlotSize = 64 << 10
	// maxPacked leaves room in the slot for the rank.
	maxPacked   = sampleSlotSize - 64
	maxUnpacked = 64 << 20
)

// packSample returns a sample as one word that fits a slot. If need be, the variables, the last threads and the
// outer frames go.
func packSample(sample Sample) (string, error) {
	sample.Stacks = slices.Clone(sample.Stacks)
	for {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		if err := json.NewEncoder(writer).Encode(sample); err != nil {
			return "", err
		}
		if err := writer.Close(); err != nil {
			return "", err
		}
		word := base64.StdEncoding.EncodeToString(packed.Bytes())
		switch stacks := sample.Stacks; {
		case len(word) <= maxPacked:
			return word, nil
		case len(stacks) > 0 && stacks[0].Variables != nil:
			stacks[0].Variables = nil
		case len(stacks) > 1:
			sample.Stacks = stacks[:len(stacks)/2]
		case len(stacks) == 1 && len(stacks[0].Frames) > 1:
			stacks[0].Frames = stacks[0].Frames[:len(stacks[0].Frames)/2]
		default:
			sample = Sample{Rank: sample.Rank, Time: sample.Time, Error: "its stack is too large to record"}
		}
	}
}

// UnpackSample returns the JSON of a Sample in a slot. One that is half written fails its checksum.
func UnpackSample(word string) ([]byte, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(word)))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxUnpacked))
}
