package debug

import (
	"context"
	"io"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/launch/debug/relay"
)

// Sampler has each relay that arrives take its rank's stacks, and leave.
type Sampler struct {
	Targets map[int]relay.Target
	// Variables asks for those of the user's innermost frame too.
	Variables bool
	samples   sync.Map
}

type ignoreEvents struct{}

func (ignoreEvents) Handle(context.Context, *jsonrpc2.Conn, *jsonrpc2.Request) {}

// Arrived is for HubOptions.
func (s *Sampler) Arrived(hello relay.Hello, stream io.ReadWriteCloser) {
	conn := relay.Connect(stream, ignoreEvents{})
	target := s.Targets[hello.Rank]
	target.Variables = s.Variables
	taken := relay.TakeSample.Send(conn, target)
	go func() {
		defer conn.Close()
		sample, err := taken(context.Background())
		if err != nil {
			sample = relay.Sample{Rank: hello.Rank, Error: err.Error()}
		}
		s.samples.Store(hello.Rank, sample)
	}()
}

// Sample returns what a rank has given, if it has.
func (s *Sampler) Sample(rank int) (relay.Sample, bool) {
	stored, _ := s.samples.Load(rank)
	sample, known := stored.(relay.Sample)
	return sample, known
}
