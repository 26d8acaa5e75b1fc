package report

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

const mostPictureBytes = 12 << 20

// album keeps each picture once. When it is full, the one that was shown longest ago goes.
type album struct {
	byName map[string][]byte
	order  []string
	size   int
}

func (a *album) add(picture []byte) (name string) {
	sum := sha256.Sum256(picture)
	name = hex.EncodeToString(sum[:8])
	if a.byName == nil {
		a.byName = map[string][]byte{}
	}
	if at := slices.Index(a.order, name); at >= 0 {
		a.order = slices.Delete(a.order, at, at+1)
	} else {
		a.byName[name], a.size = picture, a.size+len(picture)
	}
	for a.order = append(a.order, name); a.size > mostPictureBytes; a.order = a.order[1:] {
		a.size -= len(a.byName[a.order[0]])
		delete(a.byName, a.order[0])
	}
	return name
}
