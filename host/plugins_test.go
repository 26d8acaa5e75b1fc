package host_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/pluginbuild"
	"github.com/bridle/bridle/internal/wasmtest"
)

func guestModule(name string) []byte {
	module, err := pluginbuild.Build(context.Background(), "testdata/"+name, io.Discard)
	if err != nil {
		panic(err)
	}
	return module
}

var subjectModule = sync.OnceValue(func() []byte { return guestModule("subject") })

func subject(grant actionabi.Grant) host.Option {
	return host.WithPlugins(host.Plugin{Module: subjectModule(), Grant: grant})
}

func how(word string) args { return args{"how": word} }

// verdictOn has the subject's policy obey an order.
func verdictOn(word string) args { return args{"message": word, "success": true} }

func TestAGoGuestThatMisbehaves(t *testing.T) {
	v := visit(t, newHost(t, subject(actionabi.Grant{}))).open(working)
	for word, want := range map[string]string{
		"recurse": "stack|memory", "grow": "out of memory; its limit is 256 MiB", "huge": "the limit is 16777216",
		"panic": "panic: on purpose", "exit": "exited with status 0", "flood": "logged more than 64 KiB",
	} {
		v.fails(actionabi.PluginFailed, "obey", how(word)).shows("The plugin subject ").matches(want).do("obey", how("well"))
	}
	for word, want := range map[string]string{"loop": "limit of 1s", "sleep": "limit of 1s", "panic": "on purpose", "exit": "exited", "act": "Only a plugin's actions"} {
		v.fails(actionabi.Denied, "done", verdictOn(word)).shows(want).do("done", verdictOn("well"))
	}
	v.fails(actionabi.PluginFailed, "obey", how("loop")).shows("limit of 10s")
	v.do("obey", how("long")).shows("cut from 1048576 characters").do("obey", how("reach")).shows("true true 0 true").click("Go").shows("Works")
}

func TestAHandMadeGuestThatMisbehaves(t *testing.T) {
	constant, forever := wasmtest.Constant, wasmtest.Forever
	const drop = 0x1a
	// Two calls a level and 60 levels: no loop and no deep stack, but for ever all the same.
	halve := slices.Concat([]byte{0x20, 0}, constant(1), []byte{0x6b, 0x10, wasmtest.Helper})
	largeMemory := append([]byte{1, 0}, wasmtest.Number(2000)...)
	for name, each := range map[string]struct {
		guest wasmtest.Guest
		want  string
	}{
		"an empty loop":          {wasmtest.Guest{Body: forever()}, "limit of 1s"},
		"recursion with no loop": {wasmtest.Guest{Body: append(constant(60), 0x10, wasmtest.Helper), Helper: slices.Concat([]byte{0x20, 0, 0x04, 0x40}, halve, halve, []byte{0x0b})}, "limit of 1s"},
		"recursion with no end":  {wasmtest.Guest{Body: append(constant(0), 0x10, wasmtest.Helper), Helper: halve}, "overflowed its stack|limit of 1s"}, // whichever comes first
		"long fills":             {wasmtest.Guest{Memories: largeMemory, Body: bytes.Repeat(slices.Concat(constant(99), constant(0), constant(120<<20), []byte{0xfc, 11, 0}), 3000)}, "limit of 1s"},
		"long calls to WASI":     {wasmtest.Guest{Memories: largeMemory, Body: forever(constant(99), constant(20<<20), []byte{0x10, wasmtest.RandomGet, drop})}, "limit of 1s"},
		"a growing table":        {wasmtest.Guest{Tables: []byte{1, 0x70, 0, 0}, Body: slices.Concat([]byte{0xd0, 0x70}, constant(100_000_000), []byte{0xfc, 15, 0}, constant(-1), []byte{0x46, 0x04, 0x40, 0x00, 0x0b})}, "unreachable"},
		"a bad pointer":          {wasmtest.Guest{Body: slices.Concat(constant(-8), constant(100), []byte{0x10, wasmtest.Write})}, "bad pointer"},
		"a wild load":            {wasmtest.Guest{Body: append(constant(-8), 0x28, 0, 0, drop)}, "out of bounds"},
		"endless host calls":     {wasmtest.Guest{Body: forever(constant(0), constant(2), []byte{0x10, wasmtest.Call, drop})}, "more than 2000 times"},
		"a malformed host call":  {wasmtest.Guest{Body: slices.Concat(constant(1), constant(2), []byte{0x10, wasmtest.Call, drop})}, "malformed message"},
		"a malformed response":   {wasmtest.Guest{Response: `{"answer": [`}, "malformed message"},
		"an empty response":      {wasmtest.Guest{Response: `{}`}, "without an answer"},
		"a blank verdict":        {wasmtest.Guest{Response: `{"answer": {}}`}, `the verdict ""`},
		"a response of nothings": {wasmtest.Guest{Memories: largeMemory, Response: `{"turn":{"message":{"results":[` + strings.Repeat("{},", 300_000) + `{}]}}}`}, "more than 200000 values"},
	} {
		t.Run(name, func(t *testing.T) {
			// A collection must be able to stop the world while the guest spins.
			collecting := time.AfterFunc(50*time.Millisecond, runtime.GC)
			defer collecting.Stop()
			visit(t, newHost(t, host.WithPlugins(host.Plugin{Module: each.guest.Bytes()}))).fails(actionabi.Denied, "work", nil).shows("plugin tiny").matches(each.want)
		})
	}
	visit(t, newHost(t, host.WithPlugins(host.Plugin{Module: wasmtest.Guest{}.Bytes()}))).do("work", nil).shows("Acted.")
}

func TestAPluginThatKeepsCrashingRests(t *testing.T) {
	v := visit(t, newHost(t, host.WithPlugins(host.Plugin{Module: wasmtest.Guest{Body: []byte{0}}.Bytes()})))
	for range 5 {
		v.fails(actionabi.Denied, "work", nil).lacks("resting")
	}
	v.fails(actionabi.Denied, "work", nil).shows("resting", "unreachable")
}

func TestPluginsThatDoNotLoad(t *testing.T) {
	good := wasmtest.Guest{}.Bytes()
	manifest := func(old, replacement string) host.Plugin {
		return host.Plugin{Module: wasmtest.Guest{Manifest: strings.Replace(wasmtest.Manifest, old, replacement, 1)}.Bytes()}
	}
	guest := func(g wasmtest.Guest) host.Plugin { return host.Plugin{Module: g.Bytes()} }
	for want, each := range map[string]host.Plugin{
		"not a WebAssembly module": {Module: []byte("<!doctype html>")},
		"cut short":                {Module: subjectModule()[:len(subjectModule())/2]},
		"larger than 32 MiB":       {Module: make([]byte, 33<<20)},
		"has changed since":        {Module: good, SHA256: plugin.Digest(good[1:])},
		"built for ABI version 2, and this host speaks ver": guest(wasmtest.Guest{Export: "bridle_abi_v2", Start: wasmtest.Forever()}),
		"not a bridle plugin":                               guest(wasmtest.Guest{Export: "main"}),
		"100000000 table entries":                           guest(wasmtest.Guest{Tables: append([]byte{1, 0x70, 0}, wasmtest.Number(100_000_000)...)}),
		"65536 pages of memory":                             guest(wasmtest.Guest{Memories: append([]byte{1, 0}, wasmtest.Number(65536)...)}),
		"1000000000 locals":                                 guest(wasmtest.Guest{Locals: slices.Concat([]byte{1}, wasmtest.Number(1_000_000_000), []byte{0x7f})}),
		"too many variables and branches":                   guest(wasmtest.Guest{Locals: slices.Concat([]byte{1}, wasmtest.Number(9000), []byte{0x7f}), Body: bytes.Repeat([]byte{0x02, 0x40, 0x0b}, 9000)}),
		"refers to global 1":                                guest(wasmtest.Guest{Body: append(wasmtest.Constant(0), 0x24, 1)}),
		`from "env"`:                                        guest(wasmtest.Guest{ImportFrom: "env"}),
		"not valid WebAssembly":                             guest(wasmtest.Guest{Body: []byte{0x6a}}),
		"limit of 5s":                                       guest(wasmtest.Guest{Start: wasmtest.Forever()}),
		"manifest is malformed":                             manifest("{", "["),
		"manifest is for ABI version 7":                     manifest(`"abi":1`, `"abi":7`),
		`"click" has the name of a built-in`:                manifest(`"work"`, `"click"`),
		`"chat" has the name of a built-in`:                 manifest(`"actions"`, `"providers":[{"name":"chat"}],"actions"`),
		"lower-case letters":                                manifest(`"tiny"`, `"../tiny"`),
		"not that of an object":                             manifest(`"object"`, `"string"`),
		"unknown question":                                  manifest(`["action"]`, `["weather"]`),
		`has no setting "colour"`:                           {Module: subjectModule(), Settings: json.RawMessage(`{"colour": "red"}`)},
		"11 is greater than 10":                             {Module: subjectModule(), Settings: json.RawMessage(`{"limit": "11"}`)},
		"refused its settings: not today":                   {Module: subjectModule(), Settings: json.RawMessage(`{"refuse": true}`)},
		"In the grant":                                      {Module: good, Grant: actionabi.Grant{HTTP: []string{"shop.*"}}},
	} {
		_, err := host.New(host.WithPlugins(each))
		if failure := actionabi.AsError(err, ""); !actionabi.IsType(err, actionabi.InvalidSettings) || !strings.Contains(failure.Message, want) || failure.Fix == "" {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := host.New(host.WithPlugins(host.Plugin{Module: good}, host.Plugin{Module: good})); !actionabi.IsType(err, actionabi.InvalidSettings) {
		t.Errorf("a plugin loaded twice: %v", err)
	}
}

func TestABuiltInActionsNameIsReservedOrGivesWay(t *testing.T) {
	later := strings.Fields("drop mock console network cookies storage storage-state pdf tracing video")
	for _, spec := range newHost(t).Actions() {
		module := wasmtest.Guest{Manifest: strings.Replace(wasmtest.Manifest, `"work"`, `"`+spec.Name+`"`, 1)}.Bytes()
		if _, err := plugin.Inspect(module); (err == nil) != slices.Contains(later, spec.Name) {
			t.Errorf("a plugin named %s gives %v", spec.Name, err)
		} else if err == nil && slices.ContainsFunc(newHost(t, host.WithPlugins(host.Plugin{Module: module})).Actions(), func(kept actionabi.ActionSpec) bool { return kept.Description == spec.Description }) {
			t.Errorf("%s does not give way to a plugin's", spec.Name)
		}
	}
}

func TestNoStatePassesBetweenSessions(t *testing.T) {
	var log bytes.Buffer
	h := newHost(t, host.WithLogger(slog.New(slog.NewTextHandler(&log, nil))),
		host.WithPlugins(host.Plugin{Module: subjectModule(), SHA256: strings.ToUpper(plugin.Digest(subjectModule())), Settings: json.RawMessage(`{"limit": "7"}`)}))
	first := visit(t, h).do("obey", how("count")).shows("1 of 7").do("obey", how("count")).shows("2 of 7")
	visit(t, h).do("obey", how("count")).shows("1 of 7")
	_ = first.session.Close()
	visit(t, h).do("obey", how("count")).shows("1 of 7").do("obey", how("log"))
	if !strings.Contains(log.String(), `plugin=subject text="hello from inside"`) {
		t.Errorf("the log has %q", log.String())
	}
}

func TestCancellingStopsAGuestAtOnce(t *testing.T) {
	h := newHost(t, subject(actionabi.Grant{}))
	v := visit(t, h)
	for _, word := range []string{"loop", "sleep"} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(200*time.Millisecond, cancel)
		if _, err := v.session.Do(ctx, "obey", how(word)); !actionabi.IsType(err, actionabi.Cancelled) {
			t.Errorf("%s gave %v", word, err)
		}
	}
	time.AfterFunc(200*time.Millisecond, func() { _ = h.Close() })
	v.fails(actionabi.Cancelled, "obey", how("loop"))
}

func TestManyCallsLeaveMemoryFlat(t *testing.T) {
	h := newHost(t, subject(actionabi.Grant{}))
	v := visit(t, h)
	heapAfter := func(calls int) int64 {
		for index := range calls {
			session := v.session
			if index%200 == 0 {
				session = h.NewSession()
			}
			if _, err := session.Do(t.Context(), "obey", how("count")); err != nil {
				t.Fatal(err)
			}
			if session != v.session {
				_ = session.Close()
			}
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	// The guest's own heap takes a few thousand calls to reach its steady size.
	if before, after := heapAfter(3000), heapAfter(10000); after-before > 4<<20 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	} else {
		t.Logf("the heap went from %d to %d bytes", before, after)
	}
}
