package window

// Follow closes the next step, unless that is after last. It takes the place of Close in a window that
// has no time of its own, and whose readings are all added without a stored time. It passes over a run
// of empty steps that is longer than the revisable ones, so a jump of any length takes little work.
func (w *Window) Follow(last int64) (Step, bool) {
	if !w.usable() || w.Started && w.Next > last {
		return Step{}, false
	}
	next := last
	if first, ok := w.firstReported(); ok {
		next = min(first, last)
	}
	if !w.Started || next-w.Next > int64(w.config.Horizon) {
		w.forgetThrough(w.Next - 1)
		w.Begin(next)
	}
	w.CloseThrough(w.Next)
	return w.Close()
}
