package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/cmd/host/quick"
)

const largestQuickCall = 4 << 20

// answerQuickCalls does, in the host, what the command would have done for the calls that package quick passes on.
func answerQuickCalls(ctx context.Context, listener net.Listener, server http.Handler, hostFlags []string) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer connection.Close()
			var size uint32
			if binary.Read(connection, binary.BigEndian, &size) != nil || size > largestQuickCall {
				return
			}
			call := make([]byte, size)
			if _, err := io.ReadFull(connection, call); err != nil {
				return
			}
			ctx, hungUp := context.WithCancel(ctx)
			go func() {
				defer hungUp()
				_, _ = connection.Read(make([]byte, 1))
			}()
			_, _ = connection.Write(answerQuickCall(ctx, strings.Split(strings.TrimSuffix(string(call), "\x00"), "\x00"), server, hostFlags))
		}()
	}
}

type closingBuffer struct{ bytes.Buffer }

func (*closingBuffer) Close() error { return nil }

// answerQuickCall declines whatever needs the caller's own working folder or settings.
func answerQuickCall(ctx context.Context, fields []string, server http.Handler, hostFlags []string) []byte {
	declined, gap := []byte{quick.Declined}, slices.Index(fields, "")
	if gap < 1 {
		return declined
	}
	var stdout, stderr closingBuffer
	sh, named := &shell{app: &app{stdout: &stdout, console: newConsole(&stderr)}}, ""
	own := sh.ownFlags()
	line, err := splitDoLine(fields[gap+1:], own, own, builtInSpec)
	session, lost := findShellSession(fields[0])
	if err != nil || lost != nil {
		return declined
	}
	for _, variable := range fields[1:gap] {
		name, value, _ := strings.Cut(variable, "=")
		if name == "BRIDLE_SESSION" {
			named = value
		} else if !slices.Contains(session.Variables, variable) && slices.ContainsFunc(hostFlags, func(flag string) bool { return variableFor(flag) == name }) {
			return declined
		}
	}
	spec := builtInSpec(line.action)
	args, err := line.arguments(spec)
	if err != nil || spec.Name == "" || args["paths"] != nil || slices.Contains(line.words, "-h") || cmp.Or(sh.sessionName, named, "default") != session.name {
		return declined
	}

	session.transport = inProcess{server}
	reply, err := sh.perform(ctx, session, spec, args)
	if hasEnded(err) {
		return declined
	}
	status := exitSucceeded
	if failure := actionabi.AsError(sh.show(reply, actionabi.AsError(err, actionabi.ActionFailed)), actionabi.ActionFailed); failure != nil {
		status = statusOf(failure)
		fmt.Fprintln(sh.console, failure)
	}
	return slices.Concat([]byte{byte(status)}, stdout.Bytes(), []byte{0}, stderr.Bytes())
}

// inProcess takes requests straight to a handler.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	p.ServeHTTP(response, request)
	return response.Result(), nil
}
