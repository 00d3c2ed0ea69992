//go:build linux

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// From the program's own reading of the clock, at its start and at its end, to the
// client's job/changed.
func BenchmarkSlurmLatency(b *testing.B) {
	s := slurmtest.NewSite(b, M{"pollInterval": "30s"})
	var starts, ends []float64
	for b.Loop() {
		id := s.Submit(slurmtest.Shell("date +%s%N; sleep 1; date +%s%N")).ID
		arrival := func(state string) time.Time {
			_, at := st.Notified(s.Client, "job/changed", func(job st.Job) bool {
				return job.ID == id && job.State == state
			})
			return at
		}
		running, completed := arrival("running"), arrival("completed")
		var started, ended int64
		_, err := fmt.Sscan(s.Sees(id, "\n"), &started, &ended)
		require.NoError(b, err)
		starts = append(starts, running.Sub(time.Unix(0, started)).Seconds())
		ends = append(ends, completed.Sub(time.Unix(0, ended)).Seconds())
	}
	figure.Value(b, "a Slurm job's start reaches the client", figure.Median(starts), "s", 0.3)
	figure.Value(b, "its end reaches the client", figure.Median(ends), "s", 0.3)
}

// Every run of a command that asks Slurm counts. Eight of the jobs run, and the rest wait.
func BenchmarkSlurmQueries(b *testing.B) {
	const interval = time.Second
	for _, jobs := range []int{0, 1, 500} {
		b.Run(fmt.Sprint(jobs, "jobs"), func(b *testing.B) {
			s := slurmtest.NewSite(b, M{"pollInterval": interval.String()})
			for _, command := range []string{"squeue", "sacct", "scontrol", "sinfo"} {
				s.Wrap(command, `printf . >>queries; exec "$real" "$@"`)
			}
			s.Do("manager/start", M{"name": "slurm"})
			var ids []string
			for range jobs {
				ids = append(ids, s.Submit(slurmtest.Shell("sleep 3600")).ID)
			}
			for _, id := range ids {
				s.Changed(id, func(job st.Job) bool { return job.NativeState != "" })
			}
			// The window opens halfway between two polls, so that none falls on its edge.
			asked := len(s.Read("queries"))
			st.Until(b, "a poll", func() bool { return jobs == 0 || len(s.Read("queries")) > asked })
			time.Sleep(interval / 2)
			asked = len(s.Read("queries"))
			for b.Loop() {
				time.Sleep(interval)
			}
			queries := float64(len(s.Read("queries"))-asked) / float64(b.N)
			what := fmt.Sprintf("a poll interval with %d of the user's jobs", jobs)
			figure.Value(b, what, queries, "queries", float64(min(jobs, 1)))
			s.Cluster.Run("scancel", "--me")
			for _, id := range ids {
				s.Wait(id)
			}
		})
	}
}

// The jobs are held, so that running them takes no time from either side. "serial"
// waits for each reply, as the loop does, and "piped" sends all requests at once.
func BenchmarkSlurmSubmit(b *testing.B) {
	const jobs = 50
	s := slurmtest.NewSite(b, M{"pollInterval": "30s"})
	script, request := s.Write("bare.sh", "#!/bin/sh\ntrue\n"), M{"launch": slurmtest.Shell("true", M{"hold": true})}
	var ids []string
	// A new service learns at once that the jobs are cancelled, so that no round pays for the one before.
	timed := func(submit func()) float64 {
		elapsed := figure.Milliseconds(submit)
		s.Close()
		s.Cluster.Run("scancel", "--me")
		s.Client = s.Serve()
		s.Do("manager/start", M{"name": "slurm"})
		for _, id := range ids {
			s.Wait(id)
		}
		ids = nil
		return elapsed
	}
	var bare, serial, piped []float64
	for b.Loop() {
		bare = append(bare, timed(func() {
			s.Cluster.Run("sh", "-ec", fmt.Sprintf("for i in $(seq %d); do sbatch --parsable --hold %s; done", jobs, script))
		}))
		serial = append(serial, timed(func() {
			for range jobs {
				ids = append(ids, s.Do("job/submit", request).ID)
			}
		}))
		piped = append(piped, timed(func() {
			var requests []int
			for range jobs {
				requests = append(requests, s.Send("job/submit", request))
			}
			for _, id := range requests {
				ids = append(ids, st.Result[st.Job](s.Client, id).ID)
			}
		}))
	}
	figure.Ratio(b, "50 submissions to Slurm, piped", figure.Median(piped), "ms",
		"an `sbatch` loop", figure.Median(bare), 1.5)
	figure.Ratio(b, "50 submissions to Slurm, one by one", figure.Median(serial), "ms",
		"an `sbatch` loop", figure.Median(bare), 1.5)
}

// slurmMachine returns a service whose squeue, sinfo and scontrol print a machine of the given
// size, with ten jobs for each node. A fifth of the jobs run, and a tenth are arrays.
func slurmMachine(b *testing.B, nodes int) *st.Client {
	var squeue, sinfo, scontrol strings.Builder
	for n := range nodes {
		for _, partition := range []string{"batch", "long"} {
			fmt.Fprintf(&sinfo, "n%05d|mixed|96/32/0/128|gpu:a100:4(S:0-1)|gpu:a100:3(IDX:0-2)|%s|none%s\n",
				n, partition, "|@512000|384000|201354|95.80")
		}
		for i := range 10 {
			state := "N/A|PENDING|Priority"
			var where string
			switch i {
			case 0:
				state, where = "N/A|RUNNING|None", fmt.Sprintf("n%05d", n)
			case 1:
				state, where = "N/A|RUNNING|None", fmt.Sprintf("n[%05d-%05d]", n/4*4, n/4*4+3)
				fmt.Fprintf(&scontrol, "JobId=%d JobName=wide\n     Nodes=%s CPU_IDs=0-15 Mem=0\n", 1_000_000+10*n+i, where)
			case 2:
				state = "1-100%10|PENDING|JobArrayTaskLimit"
			}
			fmt.Fprintf(&squeue, "%d|%s|user%d|batch|64|%s|simulation-%d|@1798761600|1798765200|1-00:00:00\n",
				1_000_000+10*n+i, state, n%500, where, n)
		}
	}
	home := st.NewHome(b)
	outputs := map[string]string{"squeue": squeue.String(), "sinfo": sinfo.String(), "scontrol": scontrol.String()}
	for command, output := range outputs {
		home.Write("bin/"+command, "#!/bin/sh\nexec cat "+home.Write(command+".txt", output)+"\n")
	}
	home.Env = []string{"PATH=" + home.Path("bin") + ":" + os.Getenv("PATH")}
	c := home.Serve()
	c.Do("manager/add", M{"name": "slurm", "definition": "slurm"})
	c.Do("manager/start", M{"name": "slurm"})
	return c
}

func BenchmarkSlurmScale(b *testing.B) {
	const nodes = 10_000
	for _, list := range []string{"jobs", "nodes"} {
		perNode := map[string]int{"jobs": 10, "nodes": 1}[list]
		b.Run(list, func(b *testing.B) {
			large, small := slurmMachine(b, nodes), slurmMachine(b, nodes/10)
			read := func(c *st.Client, want int) float64 {
				began := time.Now()
				reply := c.Reply(c.Send("manager/"+list, M{"name": "slurm"}))
				var result map[string][]struct{}
				require.NoError(b, json.Unmarshal(reply.Result, &result), reply.Error)
				require.Equal(b, want, len(result[list]))
				return reply.At.Sub(began).Seconds()
			}
			var whole, tenth []float64
			for b.Loop() {
				whole, tenth = append(whole, read(large, nodes*perNode)), append(tenth, read(small, nodes*perNode/10))
			}
			what := fmt.Sprintf("reading %d,000 %s", nodes*perNode/1000, list)
			figure.Ratio(b, what, figure.Median(whole), "s", "a tenth", figure.Median(tenth), 12)
			figure.Value(b, what+": memory", figure.PeakMB(b, large.Process.Process.Pid), "MB", 300)
		})
	}
}
