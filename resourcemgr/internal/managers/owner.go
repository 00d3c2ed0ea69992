package managers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sharedlogin"
)

// An event is one of the types below.
type event any

// wantEvent asks for the manager's Connection, which comes on reply once there is one, or the start has failed.
type wantEvent struct {
	config     Config
	definition *definitions.Definition
	why        Occasion
	reply      chan<- outcome
}

// leaveEvent says that the request behind a wantEvent has ended without its reply.
type leaveEvent struct{ want wantEvent }

// promptEvent says that the login is about to ask the user. The prompt is open until ctx ends.
type promptEvent struct{ ctx context.Context }

// outcome is how a start has ended.
type outcome struct {
	connection *Connection
	err        error
	// prompted is whether a login that failed had asked the user something.
	prompted bool
}

// stopEvent is the user's manager/stop. It has the manager as its file describes it now.
type stopEvent struct{ manager Manager }

// healthEvent says whether a Connection's scheduler has answered.
type healthEvent struct {
	connection *Connection
	err        error
}

// envelope carries an event to the owner, which closes handled once the snapshot shows its effect.
type envelope struct {
	event   event
	handled chan struct{}
}

// snapshot is what others may know of a manager without asking its owner.
type snapshot struct {
	phase      phase
	shown      Manager
	connection *Connection
}

// owner is the goroutine that takes one manager through its life.
type owner struct {
	options    *Options
	readConfig func() (Config, *definitions.Definition, error)
	login      *login
	events     chan envelope
	published  atomic.Pointer[snapshot]
	ctx        context.Context
	dismiss    context.CancelFunc

	// Only run touches the rest.
	life       life
	shown      Manager
	connection *Connection
	// While the manager starts, started gets the outcome, which all in waiting share.
	started     chan outcome
	cancelStart context.CancelFunc
	waiting     []wantEvent
	// unasked is whether the owner has begun the start by itself, and prompt is the last that its login has put.
	unasked bool
	prompt  context.Context
	starts  sync.WaitGroup
	retry   <-chan time.Time
	// removed and broken are what the last scan has found of the manager's file.
	removed bool
	broken  error
}

func newOwner(
	ctx context.Context, name string, options *Options, logins *sharedlogin.Logins,
	readConfig func() (Config, *definitions.Definition, error),
) *owner {
	o := &owner{
		options:    options,
		readConfig: readConfig,
		login:      newLogin(options.Hosts, logins),
		events:     make(chan envelope),
		shown:      Manager{Config: Config{Name: name}, State: Stopped},
	}
	o.ctx, o.dismiss = context.WithCancel(ctx)
	o.publish()
	return o
}

func (o *owner) snapshot() snapshot { return *o.published.Load() }

// send returns once the owner has handled an event. It reports false if the owner is gone.
func (o *owner) send(e event) bool {
	handled := make(chan struct{})
	select {
	case o.events <- envelope{e, handled}:
		<-handled
		return true
	case <-o.ctx.Done():
		return false
	}
}

func (o *owner) connect(
	ctx context.Context, config Config, definition *definitions.Definition, why Occasion,
) (*Connection, error) {
	reply := make(chan outcome, 1)
	want := wantEvent{config, definition, why, reply}
	if !o.send(want) {
		return nil, errOvertaken(config.Name)
	}
	select {
	case <-ctx.Done():
		o.send(leaveEvent{want})
		return nil, ctx.Err()
	case result := <-reply:
		return result.connection, result.err
	}
}

func errOvertaken(name string) error {
	return fault.New(fault.Unreachable, "the manager %s was stopped or changed while it started", name)
}

func (o *owner) run() {
	// A start that Close has cut short is no failure to tell clients of.
	for o.ctx.Err() == nil {
		var linkDied <-chan struct{}
		if o.connection != nil && o.connection.link != nil {
			linkDied = o.connection.link.Done()
		}
		select {
		case received := <-o.events:
			o.handle(received.event)
			close(received.handled)
		case result := <-o.started:
			o.finishStart(result)
		case <-linkDied:
			o.loseLink()
		case <-o.retry:
			if o.life.awaitsUser() {
				o.rejoin()
			} else {
				o.retryStart(InPassing)
			}
		case <-o.ctx.Done():
		}
	}
	o.disconnect()
	o.publish()
	o.login.release()
	o.starts.Wait()
}

func (o *owner) handle(e event) {
	switch e := e.(type) {
	case wantEvent:
		o.want(e)
	case leaveEvent:
		o.leave(e.want)
	case promptEvent:
		o.prompt = e.ctx
		o.withdrawUnwantedPrompt()
	case stopEvent:
		o.stop(e.manager)
	case logOutEvent:
		o.logOut(e.manager)
	case editEvent:
		o.edit(e)
	case removeEvent:
		o.remove()
	case healthEvent:
		if e.connection == o.connection && !e.connection.Lost() {
			o.shown.Capabilities = capabilities(e.connection.Definition())
			o.show(Running, e.err)
		}
	}
}

func (o *owner) want(e wantEvent) {
	if o.connection != nil && o.connection.Lost() {
		o.loseLink()
	}
	if o.life.mayStart(e.config, e.why, time.Now()) {
		o.start(e.config, e.definition, e.why)
	}
	switch o.life.phase {
	case connected:
		o.connection.useDefinition(e.definition)
		e.reply <- outcome{connection: o.connection}
	case starting:
		o.waiting = append(o.waiting, e)
	default:
		e.reply <- outcome{err: o.life.err}
	}
}

func (o *owner) start(config Config, definition *definitions.Definition, why Occasion) {
	isRetry := o.life.phase == failed && config.Host != ""
	o.disconnect()
	o.life = o.life.start(config)

	ctx, cancel := context.WithCancel(o.ctx)
	started := make(chan outcome, 1)
	o.started, o.cancelStart = started, cancel
	o.unasked, o.prompt = false, nil
	o.starts.Go(func() {
		result := o.open(ctx, config, definition, why)
		if result.connection != nil {
			result.connection.Reconnected = isRetry
		}
		started <- result
	})

	o.shown.Config, o.shown.Capabilities = config, capabilities(definition)
	if !why.acts() && o.shown.State == InError {
		// Attempts that nobody has asked for do not make the error flicker.
		o.publish()
		return
	}
	o.show(Starting, nil)
}

func (o *owner) finishStart(result outcome) {
	if c := result.connection; c != nil {
		o.life = o.life.succeed()
		c.ctx, c.end = context.WithCancel(o.ctx)
		c.reportHealth = func(err error) { o.send(healthEvent{c, err}) }
		o.connection, o.shown.Login = c, c.login
		o.options.Started(c)
		o.show(Running, nil)
	} else {
		o.life = o.life.fail(result.err, result.prompted, time.Now())
		o.show(InError, o.life.shownError())
		o.planRetry()
	}
	o.answerWaiting(result)
}

// loseLink ends a Connection whose link has died. The monitor of the next one looks into every live job,
// as that of a new process would. No event is handled meanwhile, so the jobs turn stale before they turn fresh.
func (o *owner) loseLink() {
	lost := o.connection
	o.disconnect()
	o.life = o.life.loseLink(lost.link.Err(), lost.prompted, time.Now())
	o.show(InError, o.life.err)
	o.options.Jobs.MarkAllStale(lost.Config.Name)
	o.planRetry()
}

func (o *owner) planRetry() {
	o.retry = nil
	if delay, retry := o.life.retryIn(o.options.Jobs.AnySent(o.shown.Name), time.Now()); retry {
		o.retry = time.After(delay)
	} else if o.life.awaitsUser() && o.options.StartHolder != nil {
		o.retry = time.After(rejoinInterval)
	}
}

func (o *owner) retryStart(why Occasion) {
	config, definition, err := o.readConfig()
	if err != nil {
		// The manager's file may be in the middle of an edit.
		o.planRetry()
		return
	}
	o.start(config, definition, why)
	o.unasked = true
}

func (o *owner) stop(described Manager) {
	wasConnected := o.connection != nil
	o.disconnect()
	o.life = o.life.stop()
	o.shown.Config, o.shown.Capabilities = described.Config, described.Capabilities
	o.show(Stopped, nil)
	o.login.release()
	if wasConnected {
		o.options.Jobs.MarkAllStale(described.Name)
	}
}

// disconnect ends the Connection, the start, or the wait for the next. Commands that are under way finish.
func (o *owner) disconnect() {
	if o.connection != nil {
		o.connection.end()
	}
	o.connection, o.shown.Login, o.retry = nil, nil, nil
	o.answerWaiting(outcome{err: errOvertaken(o.shown.Name)})
}

// answerWaiting ends the start that is under way, if there is one.
func (o *owner) answerWaiting(result outcome) {
	if o.started == nil {
		return
	}
	o.cancelStart()
	for _, want := range o.waiting {
		want.reply <- result
	}
	o.started, o.waiting = nil, nil
}

// show publishes the manager's state, and tells clients if that has changed.
func (o *owner) show(state ManagerState, err error) {
	before := o.shown
	o.shown.setState(state, err)
	o.publish()
	if o.shown.State != before.State || o.shown.Error != before.Error {
		o.tell()
	}
}

func (o *owner) publish() {
	o.published.Store(&snapshot{phase: o.life.phase, shown: o.shown, connection: o.connection})
}
