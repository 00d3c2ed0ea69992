package managers

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/definitions/fault"
)

var (
	epoch   = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	remote1 = Config{Name: "hpc", Host: "forge"}
	remote2 = Config{Name: "hpc", Host: "anvil"}
	here    = Config{Name: "hpc"}

	errDown    = fault.New(fault.Unreachable, "no route")
	errRefused = fault.New(fault.Auth, "wrong password")
	errBroken  = fault.New(fault.Invalid, "no such directory")
)

func failedWith(config Config, err error, prompted bool) life {
	return life{}.start(config).fail(err, prompted, epoch)
}

func TestWhichOccasionsStartAManager(t *testing.T) {
	running := life{}.start(remote1).succeed()
	never := []Occasion(nil)
	always := []Occasion{InPassing, OnRequest, ByName}
	for _, row := range []struct {
		name   string
		life   life
		config Config
		after  time.Duration
		starts []Occasion
	}{
		{"idle", life{}, remote1, 0, always},
		{"paused", running.stop(), remote1, 0, always},
		{"starting", life{}.start(remote1), remote1, time.Hour, never},
		{"starting with other settings", life{}.start(remote1), remote2, 0, always},
		{"connected", running, remote1, time.Hour, never},
		{"connected with other settings", running, remote2, 0, always},
		{"out of reach just now", failedWith(remote1, errDown, false), remote1, 0, []Occasion{OnRequest, ByName}},
		{"out of reach a pause ago", failedWith(remote1, errDown, false), remote1, shortestPause, always},
		{"refused just now", failedWith(remote1, errRefused, false), remote1, requestBurst, []Occasion{ByName}},
		{"refused long ago", failedWith(remote1, errRefused, false), remote1, time.Hour, []Occasion{OnRequest, ByName}},
		{"cut off after a prompt", failedWith(remote1, errDown, true), remote1, time.Hour, []Occasion{OnRequest, ByName}},
		{"refused with other settings", failedWith(remote1, errRefused, false), remote2, 0, always},
		{"failed on this machine", failedWith(here, errBroken, false), here, 0, always},
		{"link lost just now", running.loseLink(errDown, true, epoch), remote1, 0, []Occasion{OnRequest, ByName}},
	} {
		var starts []Occasion
		for _, why := range always {
			if row.life.mayStart(row.config, why, epoch.Add(row.after)) {
				starts = append(starts, why)
			}
		}
		assert.Equal(t, row.starts, starts, row.name)
	}
}

func TestWhenALoginIsRepeatedUnasked(t *testing.T) {
	running := life{}.start(remote1).succeed()
	lost := running.loseLink(errDown, false, epoch)
	for _, row := range []struct {
		name                  string
		life                  life
		withJobs, withoutJobs bool
	}{
		{"connected", running, false, false},
		{"stopped", lost.stop(), false, false},
		{"link lost", lost, true, true},
		{"link lost, and its login needed the user", running.loseLink(errDown, true, epoch), true, false},
		{"still out of reach", lost.start(remote1).fail(errDown, false, epoch), true, true},
		{"another host is out of reach", lost.start(remote2).fail(errDown, false, epoch), true, false},
		{"never reached", failedWith(remote1, errDown, false), true, false},
		{"refused", failedWith(remote1, errRefused, false), false, false},
		{"cut off after a prompt", failedWith(remote1, errDown, true), false, false},
		{"wrong settings", failedWith(remote1, errBroken, false), false, false},
		{"this machine", failedWith(here, errDown, false), false, false},
	} {
		_, withJobs := row.life.retryIn(true, epoch)
		_, withoutJobs := row.life.retryIn(false, epoch)
		assert.Equal(t, []bool{row.withJobs, row.withoutJobs}, []bool{withJobs, withoutJobs}, row.name)
	}
}

func TestPausesDoubleUntilAStartSucceeds(t *testing.T) {
	l := life{}.start(remote1).succeed().loseLink(errDown, false, epoch)
	var seconds []float64
	for range 9 {
		delay, _ := l.retryIn(true, epoch)
		seconds = append(seconds, delay.Seconds())
		l = l.start(remote1).fail(errDown, false, epoch)
	}
	assert.Equal(t, []float64{0.25, 0.5, 1, 2, 4, 8, 16, 30, 30}, seconds)
	assert.Equal(t, shortestPause, l.start(remote1).succeed().start(remote2).pause)
}

func TestAFailureAfterAPromptShowsThatTheUserIsNeeded(t *testing.T) {
	assert.True(t, fault.Is(failedWith(remote1, errDown, true).shownError(), fault.Auth))
	assert.True(t, fault.Is(failedWith(remote1, errDown, false).shownError(), fault.Unreachable))
}
