package browser

import "path/filepath"

// isSiblings reports whether [WindowOptions.HideSiblings] hides a path whose links are resolved.
func (w *Window) isSiblings(path string) bool {
	parent, missing := filepath.EvalSymlinks(filepath.Dir(w.options.OutputDir))
	within := func(folder string) bool {
		relative, _ := filepath.Rel(folder, path)
		return filepath.IsLocal(relative)
	}
	return w.options.HideSiblings && missing == nil && within(parent) && !within(filepath.Join(parent, filepath.Base(w.options.OutputDir)))
}
