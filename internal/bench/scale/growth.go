package main

import "slices"

// growth compares a network with one of ten times the sensors. Both have half the usual history, and a fifth of the
// usual share dark, so that the larger one's models are within the default max_models.
func (b *bench) growth() {
	small := size{b.sensors, b.history / 2, 5 * usualDarkEvery}
	large := size{10 * small.sensors, small.history, small.darkEvery}
	smallStep, smallPeak := b.stepAndMemory(small)
	largeStep, largePeak := b.stepAndMemory(large)
	b.printf("growth from %d to %d sensors", small.sensors, large.sensors)
	b.printf("  time per step %.1f, CPU per step %.1f, memory %.1f", largeStep.wall/smallStep.wall, largeStep.cpu/smallStep.cpu, largePeak/smallPeak)
}

// stepAndMemory returns the cost of a step after a first start, and the peak of memory in MiB.
func (b *bench) stepAndMemory(s size) (step cost, peak float64) {
	b.printf("%s", s)
	r, end := b.newComparison(s)
	defer end()
	r.firstRun()
	r.joinRelay()
	step = r.report("all steps", slices.Concat(r.timeSteps(b.steps)))
	peak = r.daemon.stop()
	b.printf("  memory      %.0f MiB at most", peak)
	return step, peak
}
