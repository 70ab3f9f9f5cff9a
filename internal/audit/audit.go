// Package audit keeps the figures by which a network knows how wrong it is now.
//
// A trial estimates a reporting sensor as though it had been dark for a while, and compares the estimate with the reading.
// The engine makes the trials. This package says how old their gaps are, how much they may cost, what their outcomes
// add up to, and how those correct the intervals.
package audit

import (
	"fmt"
	"math"

	"ekmcd/imputer"
)

// An Age is a class of gaps, by how many steps they have lasted.
type Age int

// Ages is how many classes there are.
const Ages = len(oldest)

// longest is the class of the gaps that have no end to their length.
const longest = Age(Ages - 1)

// oldest is the longest gap of each class. Beyond its reach a model sees none of the sensor's readings, so all longer gaps are alike.
var oldest = [...]int64{1, 10, imputer.Reach, imputer.Reach + 1}

// AgeOf returns the class of a gap that has lasted so many steps.
func AgeOf(steps int64) Age {
	age := Age(0)
	for age < longest && steps > oldest[age] {
		age++
	}
	return age
}

func (a Age) youngest() int64 {
	if a == 0 {
		return 1
	}
	return oldest[a-1] + 1
}

// String returns "1", "2-10", "11-100" or "101+". Users rely on these.
func (a Age) String() string {
	switch {
	case a == longest:
		return fmt.Sprintf("%d+", a.youngest())
	case a.youngest() == oldest[a]:
		return fmt.Sprint(oldest[a])
	}
	return fmt.Sprintf("%d-%d", a.youngest(), oldest[a])
}

// Gap returns how many steps the gap of a sensor's nth trial has lasted. The classes take turns, and each is covered evenly.
func Gap(n uint64) int64 {
	age := Age(n % uint64(Ages))
	return age.youngest() + int64(Spread(n/uint64(Ages))*float64(oldest[age]-age.youngest()+1))
}

// Spread returns the nth of a sequence in [0, 1) that starts in the middle, and covers it evenly however early it is cut off.
func Spread(n uint64) float64 {
	return math.Mod(0.5+float64(n)*(math.Phi-1), 1)
}
