package broker

import (
	"context"
	"time"
)

// A gap is a run of sequence numbers that a reader was not sent. Either they are on other subjects,
// or the stream no longer had them.
type gap struct{ from, to uint64 }

// pass notes that the reader will be sent nothing more up to a sequence number.
func (r *Reader) pass(sequence uint64) {
	p := &r.Position
	if known := max(p.Sequence, p.Passed); sequence > known {
		r.gaps, p.Passed = append(r.gaps, gap{known + 1, sequence}), sequence
	}
}

// checkGaps asks the server where the stream begins, if there are gaps to explain.
func (r *Reader) checkGaps(ctx context.Context) {
	if r.Err != nil || len(r.gaps) == 0 {
		return
	}
	info, err := r.stream.Info(ctx)
	r.Err = err
	if err == nil {
		r.reportGaps(info.State.FirstSeq)
	}
}

// reportGaps reports what the gaps hold from before the stream's first message, and forgets them.
func (r *Reader) reportGaps(first uint64) {
	var missed, last uint64
	for _, g := range r.gaps {
		if g.from < first {
			last = min(g.to, first-1)
			missed += last - g.from + 1
		}
	}
	if missed > 0 {
		r.log.Error("the stream dropped messages before they were read; any on this network's subjects are lost",
			"messages", missed, "from", r.gaps[0].from, "to", last, "last_read", r.Position.Stored)
		r.Missed(missed)
	}
	r.gaps = r.gaps[:0]
}

// Dropped returns a stored time after which the subjects' stream has dropped no message, or the zero time if it has dropped none.
func (b *Broker) Dropped(ctx context.Context, subjects []string) (time.Time, error) {
	stream, err := b.Bind(ctx, subjects)
	if err != nil {
		return time.Time{}, err
	}
	switch state := stream.CachedInfo().State; {
	case state.FirstSeq <= 1:
		return time.Time{}, nil
	case state.Msgs == 0:
		return state.LastTime, nil
	default:
		return state.FirstTime, nil
	}
}
