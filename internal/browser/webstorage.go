package browser

import "context"

// StorageItem is an entry of local or session storage.
type StorageItem struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// StorageRequest is one use of the current page's storage.
type StorageRequest struct {
	// Op is list, get, set, delete or clear.
	Op      string `json:"op"`
	Key     string `json:"key"`
	Value   string `json:"value"`
	Session bool   `json:"session"`
}

// Storage carries out a request, and returns the items that it concerned as they were before.
func (w *Window) Storage(ctx context.Context, request StorageRequest) (items []StorageItem, err error) {
	d, _, err := w.scopeOf(ctx, nil)
	if err != nil {
		return nil, err
	}
	// The tab may have moved on since the policies were asked. This document cannot.
	origin, err := d.origin(ctx)
	if err == nil {
		err = w.mayScript(origin.Href)
	}
	if err == nil {
		err = d.call(ctx, "useStorage", request, &items)
	}
	return items, err
}
