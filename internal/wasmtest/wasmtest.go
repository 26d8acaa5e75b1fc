// Package wasmtest assembles small plugins byte by byte, for tests of what no compiler would emit.
package wasmtest

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// The indices of a guest's functions.
const (
	Write byte = iota
	Call
	RandomGet
	// Helper takes an i32.
	Helper
	entry
)

// Manifest provides the action "work" and the policy "judge", which is asked about actions.
const Manifest = `{"name":"tiny","version":"1","abi":1,"actions":[{"name":"work","description":"","schema":{"type":"object"}}],"policies":[{"name":"judge","questions":["action"]}]}`

// Guest is a plugin that accepts its settings, and then runs Body for each request. The
// zero value of each field gives a valid module.
type Guest struct {
	// Body runs once Response has been written. Helper is the body of the function [Helper].
	Body, Helper []byte
	// Response defaults to one that allows, and that is an action's outcome too.
	Response string
	// Locals is the count and the groups of Body's locals.
	Locals []byte
	// Tables and Memories are whole sections, and Start the body of a start function.
	Tables, Memories, Start []byte
	Export, Manifest        string
	// ImportFrom replaces the module of the first import.
	ImportFrom string
}

// Number is an unsigned LEB128.
func Number(value int) []byte { return binary.AppendUvarint(nil, uint64(value)) }

// Constant pushes an i32.
func Constant(value int32) []byte {
	out := []byte{0x41}
	for ; value >= 0x40 || value < -0x40; value >>= 7 {
		out = append(out, byte(value)|0x80)
	}
	return append(out, byte(value)&0x7f)
}

// Forever is a loop around some code.
func Forever(code ...[]byte) []byte {
	return slices.Concat([]byte{0x03, 0x40}, slices.Concat(code...), []byte{0x0c, 0, 0x0b})
}

func sized[Text string | []byte](content Text) []byte {
	return append(Number(len(content)), content...)
}

func list(entries ...[]byte) []byte {
	return append(Number(len(entries)), slices.Concat(entries...)...)
}

func section(id byte, content []byte) []byte {
	if content == nil {
		return nil
	}
	return append([]byte{id}, sized(content)...)
}

func or(value []byte, fallback ...byte) []byte {
	if value == nil {
		return fallback
	}
	return value
}

// Bytes returns the module.
func (g Guest) Bytes() []byte {
	const i32, end = 0x7f, 0x0b
	response := cmp.Or(g.Response, `{"answer":{"verdict":"allow"},"outcome":{"text":"Acted."}}`)
	write := func(at, length int) []byte {
		return slices.Concat(Constant(int32(at)), Constant(int32(length)), []byte{0x10, Write})
	}
	// Global 0 is set once the first request, which is configure, has been answered.
	body := slices.Concat(or(g.Locals, 0),
		[]byte{0x23, 0, 0x45, 0x04, 0x40}, Constant(1), []byte{0x24, 0}, write(0, 2), []byte{0x0f, end},
		write(2, len(response)), g.Body, []byte{end})
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		section(1, list([]byte{0x60, 2, i32, i32, 0}, []byte{0x60, 2, i32, i32, 1, i32}, []byte{0x60, 1, i32, 0}, []byte{0x60, 0, 0})),
		section(2, list(
			slices.Concat(sized(cmp.Or(g.ImportFrom, "bridle")), sized("write"), []byte{0, 0}),
			slices.Concat(sized("bridle"), sized("call"), []byte{0, 1}),
			slices.Concat(sized("wasi_snapshot_preview1"), sized("random_get"), []byte{0, 1}))),
		section(3, []byte{3, 2, 2, 3}),
		section(4, g.Tables),
		section(5, or(g.Memories, 1, 0, 1)),
		section(6, []byte{1, i32, 1, 0x41, 0, end}),
		section(7, list(append(sized(cmp.Or(g.Export, "bridle_abi_v1")), 0, entry), append(sized("memory"), 2, 0))),
		section(8, map[bool][]byte{true: {entry + 1}}[g.Start != nil]),
		section(10, list(sized(slices.Concat([]byte{0}, g.Helper, []byte{end})), sized(body), sized(slices.Concat([]byte{0}, g.Start, []byte{end})))),
		section(11, list(slices.Concat([]byte{0, 0x41, 0, end}, sized("{}"+response)))),
		section(0, append(sized("bridle.manifest"), cmp.Or(g.Manifest, Manifest)...)),
	)
}
