package broker

import (
	"context"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// maxFilters is how many filters a reader with one consumer can have. The server compares each filter with
	// each, which takes about 2 s for this many.
	maxFilters = 3000
	// groupFilters is about the most that each of several consumers has. Smaller groups are quicker to check,
	// but the server scans the stream once for each.
	groupFilters = 2000
	// maxConsumers is about where those scans cost as much as sending and decoding every message.
	maxConsumers = 16
	// maxFilterBytes keeps the request that lists them well under the server's default limit of 1 MiB for a message.
	maxFilterBytes = 800 << 10
	// minConsumerLimit is the lowest limit on consumers under which a reader takes several. It is the server's
	// default. Under a lower one, some shards could take all the consumers and leave none for the others.
	minConsumerLimit = 1000
)

const tooFewConsumers = "NATS allows too few consumers"

// Narrow limits the reader to some sensors' subjects, given for each sensor; that takes a new subscription.
// If there are none, the reader takes all of the network's.
func (r *Reader) Narrow(ctx context.Context, filters [][]string) {
	if filters != nil || r.narrowed != nil {
		r.Close(ctx)
	}
	r.narrowed = group(filters)
}

// group divides the sensors' filters among consumers. One sensor's stay together, since only they can overlap.
// Sensors are dealt in turn, so that all the consumers have messages even if publishers keep the list's order.
func group(filters [][]string) [][]string {
	var sensors [][]string
	for _, own := range filters {
		if len(own) > 0 {
			sensors = append(sensors, distinct(own))
		}
	}
	if sensors == nil {
		return nil
	}
	all := slices.Concat(sensors...)
	bytes := len(strings.Join(all, `","`))
	if len(all) <= maxFilters && bytes <= maxFilterBytes {
		return [][]string{all}
	}
	count := 1 + max((len(all)-1)/groupFilters, 2*bytes/maxFilterBytes) // twice the bytes, since ids differ in length
	groups := make([][]string, min(count, len(sensors)))
	for i, own := range sensors {
		groups[i%len(groups)] = append(groups[i%len(groups)], own...)
	}
	return groups
}

// filterGroups returns the filters of each consumer that the reader should have.
func (r *Reader) filterGroups(ctx context.Context) [][]string {
	switch {
	case r.narrowed == nil:
		return [][]string{r.selection.filters()}
	case r.selection.transform != nil:
		return r.readEverything("the stream transforms its subjects")
	case len(r.narrowed) > maxConsumers:
		return r.readEverything("the shard has too many; use more shards")
	case len(r.narrowed) > 1 && r.consumersAreScarce(ctx):
		return r.readEverything(tooFewConsumers)
	}
	return r.narrowed
}

// readEverything returns the filters of one consumer for the whole network, and notes why.
func (r *Reader) readEverything(reason string) [][]string {
	r.NotNarrowed = reason
	r.log.Warn("reading every subject", "reason", reason, "consumers_needed", len(r.narrowed))
	return [][]string{r.selection.filters()}
}

// consumersAreScarce reports whether the stream or the account is known to allow fewer than minConsumerLimit.
func (r *Reader) consumersAreScarce(ctx context.Context) bool {
	limits := []int{r.stream.CachedInfo().Config.MaxConsumers}
	ctx, cancel := context.WithTimeout(ctx, optionalAnswerWait)
	defer cancel()
	account, err := r.broker.js.AccountInfo(ctx)
	if err != nil {
		account = &jetstream.AccountInfo{}
	}
	limits = append(limits, account.Limits.MaxConsumers)
	for _, tier := range account.Tiers {
		limits = append(limits, tier.Limits.MaxConsumers)
	}
	return slices.ContainsFunc(limits, func(limit int) bool { return 0 < limit && limit < minConsumerLimit })
}
