package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/sys"

	"github.com/bridle/bridle/internal/wasmscan"
)

const (
	// These are for one call.
	mostHostCalls = 2000
	mostLogBytes  = 64 << 10
	startLimit    = 5 * time.Second
)

// Limits bound one call into a guest.
type Limits struct {
	// Time is the guest's own, without what it spends waiting on the host.
	Time time.Duration
	// Sleep is how long it may sleep besides. Where that is zero, sleep counts as Time.
	Sleep time.Duration
	// Message is the most bytes of each message, in either direction.
	Message int
}

// Instance is a module's code with a memory of its own. It serves one call at a time, and
// must be closed after any error.
type Instance struct {
	module   *Module
	guest    api.Module
	entry    api.Function
	stopFlag api.MutableGlobal

	stopOnce sync.Once
	// stopped is closed once cause is set.
	stopped chan struct{}
	cause   error

	call *call
}

// call is the state of one call into the guest.
type call struct {
	// inbox is what the guest's next read gets, and response what it has written.
	inbox, response []byte
	serve           func([]byte) ([]byte, error)
	limits          Limits
	hostCalls       int
	log             []byte
	// The clock runs only while the guest does.
	clock       *time.Timer
	used, slept time.Duration
	resumed     time.Time
}

type instanceKey struct{}

func runningIn(ctx context.Context) *Instance { return ctx.Value(instanceKey{}).(*Instance) }

// Instantiate makes an instance, and runs its start-up code.
func (m *Module) Instantiate(ctx context.Context) (_ *Instance, err error) {
	i := &Instance{module: m, stopped: make(chan struct{})}
	i.guest, err = m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().
		WithName("").WithStartFunctions().WithStdout(logWriter{i}).WithStderr(logWriter{i}).
		WithSysWalltime().WithSysNanotime().WithRandSource(rand.Reader).WithNanosleep(i.sleep))
	if err != nil {
		return nil, fmt.Errorf("could not be started: %.200w", err)
	}
	i.entry, i.stopFlag = i.guest.ExportedFunction(entry), i.guest.ExportedGlobal(wasmscan.StopExport).(api.MutableGlobal)
	for _, name := range []string{wasmscan.StartExport, "_initialize"} {
		if function := i.guest.ExportedFunction(name); function != nil && err == nil {
			err = i.run(ctx, function, &call{limits: Limits{Time: startLimit}})
		}
	}
	if err != nil {
		i.Close()
		return nil, err
	}
	return i, nil
}

// Call gives the guest a request and returns its response. serve answers its calls to the host,
// and an error from it ends the call. Unless it is the context's, an error completes "The plugin …".
func (i *Instance) Call(ctx context.Context, request []byte, limits Limits, serve func([]byte) ([]byte, error)) ([]byte, error) {
	if len(request) > limits.Message {
		return nil, fmt.Errorf("could not be sent a request of %d bytes; the limit is %d", len(request), limits.Message)
	}
	c := &call{inbox: request, serve: serve, limits: limits}
	if err := i.run(ctx, i.entry, c, uint64(len(request))); err != nil {
		return nil, err
	}
	if c.response == nil {
		return nil, errors.New("returned without a response")
	}
	return c.response, nil
}

func (i *Instance) run(ctx context.Context, function api.Function, c *call, parameters ...uint64) error {
	limit := c.limits.Time
	i.call, c.resumed = c, time.Now()
	c.clock = time.AfterFunc(limit, func() { i.stop(fmt.Errorf("ran for longer than its limit of %s", limit)) })
	unwatch := context.AfterFunc(ctx, func() { i.stop(ctx.Err()) })
	_, err := function.Call(context.WithValue(ctx, instanceKey{}, i), parameters...)
	// A stop that is already on its way must not meet the next call.
	if inTime, wanted := c.clock.Stop(), unwatch(); err == nil && (!inTime || !wanted) {
		<-i.stopped
	}
	i.call = nil

	err = i.explain(err, string(c.log))
	i.flushLog(c.log, err != nil)
	return err
}

// stop may be called from any goroutine.
func (i *Instance) stop(cause error) {
	i.stopOnce.Do(func() {
		i.cause = cause
		close(i.stopped)
		i.stopFlag.Set(1)
	})
}

func (i *Instance) stopCause() error {
	select {
	case <-i.stopped:
		return i.cause
	default:
		return nil
	}
}

// unwindIfStopped is for host functions. wazero turns their panic into the call's error.
func (i *Instance) unwindIfStopped() {
	if cause := i.stopCause(); cause != nil {
		panic(cause)
	}
}

func (i *Instance) abort(format string, args ...any) {
	i.stop(fmt.Errorf(format, args...))
	i.unwindIfStopped()
}

// offTheClock does not count a wait as the guest's own time, and returns how long it took.
func (i *Instance) offTheClock(wait func()) time.Duration {
	c := i.call
	if !c.clock.Stop() {
		<-i.stopped
		i.unwindIfStopped()
	}
	paused := time.Now()
	c.used += paused.Sub(c.resumed)
	wait()
	c.resumed = time.Now()
	c.clock.Reset(c.limits.Time - c.used)
	return c.resumed.Sub(paused)
}

func (i *Instance) sleep(nanoseconds int64) {
	c, duration := i.call, time.Duration(nanoseconds)
	wait := func() {
		select {
		case <-time.After(duration):
		case <-i.stopped:
		}
	}
	switch {
	case c.limits.Sleep == 0:
		wait()
	case duration > c.limits.Sleep-c.slept:
		i.abort("would sleep for longer than its limit of %s", c.limits.Sleep)
	default:
		c.slept += i.offTheClock(wait)
	}
}

// explain says why a call failed, with the guest's own last words where it left any.
func (i *Instance) explain(err error, log string) error {
	if cause := i.stopCause(); cause != nil || err == nil {
		return cause
	}
	trap, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "wasm error: "), "\n")
	words := lastWords(log)
	var exit *sys.ExitError
	switch {
	case strings.Contains(words, "out of memory"), i.guest.Memory().Size() > wasmscan.MemoryPages<<16/8*7:
		return fmt.Errorf("ran out of memory; its limit is %d MiB", wasmscan.MemoryPages>>4)
	case strings.Contains(trap, "stack overflow"), strings.Contains(words, "stack overflow"):
		return errors.New("overflowed its stack, as endless recursion does")
	case words != "":
		return fmt.Errorf("crashed: %.300q", words)
	case errors.As(err, &exit):
		return fmt.Errorf("exited with status %d", exit.ExitCode())
	}
	return fmt.Errorf("crashed: %.300s", trap)
}

// Close frees the instance's memory.
func (i *Instance) Close() { _ = i.guest.Close(context.Background()) }
