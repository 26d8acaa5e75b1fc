package sandbox

import (
	"bytes"
	"context"

	"github.com/tetratelabs/wazero/api"
)

// hostFunction is an import of the module "bridle". Each takes a buffer in the guest's memory.
type hostFunction struct {
	results int
	// run must not keep the buffer, which is a view of memory that the guest goes on to change.
	run func(i *Instance, buffer []byte) (length int)
}

var hostFunctions = map[string]hostFunction{
	"read":  {1, (*Instance).read},
	"write": {0, (*Instance).write},
	"call":  {1, (*Instance).callHost},
	"log":   {0, (*Instance).logLine},
}

func (f hostFunction) bind(ctx context.Context, guest api.Module, stack []uint64) {
	i := runningIn(ctx)
	i.unwindIfStopped()
	pointer, length := api.DecodeU32(stack[0]), api.DecodeU32(stack[1])
	buffer, inside := guest.Memory().Read(pointer, length)
	if !inside {
		i.abort("passed a bad pointer: %d bytes at %d are outside its memory", length, pointer)
	}
	stack[0] = uint64(f.run(i, buffer))
}

func (i *Instance) read(buffer []byte) int {
	if len(i.call.inbox) <= len(buffer) {
		copy(buffer, i.call.inbox)
	}
	return len(i.call.inbox)
}

func (i *Instance) checkSize(message []byte) {
	if limit := i.call.limits.Message; len(message) > limit {
		i.abort("sent a message of %d bytes; the limit is %d", len(message), limit)
	}
}

func (i *Instance) write(message []byte) int {
	i.checkSize(message)
	i.call.response = append([]byte{}, message...)
	return 0
}

func (i *Instance) callHost(message []byte) int {
	c := i.call
	if c.hostCalls++; c.serve == nil {
		i.abort("called the host while it was starting")
	} else if c.hostCalls > mostHostCalls {
		i.abort("called the host more than %d times for one request", mostHostCalls)
	}
	i.checkSize(message)
	var err error
	i.offTheClock(func() { c.inbox, err = c.serve(bytes.Clone(message)) })
	if err != nil {
		i.abort("%w", err)
	}
	i.unwindIfStopped()
	return len(c.inbox)
}
