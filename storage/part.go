package storage

import "io"

// A Part is one piece of a checkpoint.
//
// A part that has the name and the non-zero revision of one in the previous checkpoint has the
// same content, and is not written again. Revision 0 is always written.
type Part struct {
	Name     string // lower-case letters, digits and hyphens
	Revision uint64
	Write    func(io.Writer) error
}
