package main

import "path/filepath"

// compareWithRelease times a first start beside that of an earlier release.
func (b *bench) compareWithRelease() {
	s := size{b.sensors, b.history, usualDarkEvery}
	if b.firstStart == 0 {
		b.printf("%s", s)
		b.firstStart = b.timeFirstStart(s)
	}
	b.printf("the same, with release %s", b.release)
	released := *b
	released.ekmcd = b.buildRelease()
	b.printf("  first start %.2f of the release's time", b.firstStart/released.timeFirstStart(s))
}

func (b *bench) timeFirstStart(s size) float64 {
	r, end := b.newComparison(s)
	defer end()
	return r.firstRun()
}

// buildRelease takes the release from the git repository of the working directory, and returns its program.
func (b *bench) buildRelease() string {
	dir := b.TempDir()
	archive, program := filepath.Join(dir, "release.tar"), filepath.Join(dir, "ekmcd")
	b.command("git", "-C", b.command("git", "rev-parse", "--show-toplevel"), "archive", "--output", archive, b.release)
	b.command("tar", "-x", "-f", archive, "-C", dir)
	b.command("go", "build", "-C", dir, "-o", program, "./cmd/ekmcd")
	return program
}
