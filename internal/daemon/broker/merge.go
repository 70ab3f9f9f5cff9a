package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	// heartbeatEvery is how often a consumer with nothing to send says how far it has looked.
	// The other consumers' messages can wait twice this long for that.
	heartbeatEvery = 100 * time.Millisecond
	// pullExpiry is how long a request for messages stays open. After twice that, it is taken to be lost.
	pullExpiry = time.Second
	// deliveryOverhead allows for the two subjects that the server counts in a message's size.
	deliveryOverhead = 8 << 10
)

// A delivery is a message as a consumer sent it.
type delivery struct {
	subject  string
	data     []byte
	stored   time.Time
	sequence uint64 // in the stream
	pending  uint64 // how many follow it
}

// A merge fetches the messages of one or more consumers of a stream, whose filters do not overlap. It yields
// a message once no consumer can still send an earlier one, and so keeps the stream's order.
//
// A consumer shows that by a later message, or by a heartbeat, which has the last sequence number that it
// has looked at. The client library hides heartbeats, so a merge makes its own pull requests. It does so for a
// single consumer too: the library's buffer holds exactly one batch, and so overflows ("slow consumer")
// when the status that ends a batch arrives while the loop is busy.
type merge struct {
	conn     *nats.Conn
	parts    []*part
	byInbox  map[*nats.Subscription]*part
	incoming chan *nats.Msg // from all the consumers
	batch    int
	request  []byte // for a batch
	last     uint64 // the stream's sequence number of the last message
}

// A part is one consumer of a merge.
type part struct {
	subject, inbox string // of its pull requests
	queue          []delivery
	received       uint64
	through        uint64 // it has sent all that it has up to this sequence number of the stream
	pending        uint64 // not yet sent, when last told
	asked          int    // how many messages its open request can still bring
	askedAt        time.Time
}

func (b *Broker) merge(group consumers) (*merge, error) {
	m := &merge{conn: b.conn, byInbox: map[*nats.Subscription]*part{}, batch: prefetchMessages / len(group)}
	m.incoming = make(chan *nats.Msg, 2*m.batch*len(group)) // with room for heartbeats and statuses
	request := server.JSApiConsumerGetNextRequest{
		Batch: m.batch, MaxBytes: max(prefetchBytes/len(group), int(b.conn.MaxPayload())+deliveryOverhead), Expires: pullExpiry,
	}
	if len(group) > 1 {
		request.Heartbeat = heartbeatEvery
	}
	var err error
	m.request, err = json.Marshal(request)
	if err != nil {
		return nil, err
	}
	api := "$JS.API"
	if b.config.Domain != "" {
		api = "$JS." + b.config.Domain + ".API"
	}
	for _, consumer := range group {
		info := consumer.CachedInfo()
		p := &part{subject: api + ".CONSUMER.MSG.NEXT." + info.Stream + "." + info.Name, inbox: b.conn.NewInbox(), pending: info.NumPending}
		inbox, err := b.conn.ChanSubscribe(p.inbox, m.incoming)
		if err != nil {
			m.stop()
			return nil, err
		}
		m.parts, m.byInbox[inbox] = append(m.parts, p), p
	}
	return m, nil
}

func (m *merge) next(ctx context.Context) (delivery, error) {
	for ctx.Err() == nil {
		if p := m.earliest(); p != nil {
			return m.take(p)
		}
		if err := m.pull(ctx); err != nil {
			return delivery{}, err
		}
		select {
		case msg := <-m.incoming:
			if err := m.byInbox[msg.Sub].receive(msg); err != nil {
				return delivery{}, err
			}
		case <-ctx.Done():
		}
	}
	return delivery{}, ctx.Err()
}

// earliest returns the part that holds the stream's next message, or nil if that is not yet known.
func (m *merge) earliest() (first *part) {
	for _, p := range m.parts {
		if len(p.queue) > 0 && (first == nil || p.queue[0].sequence < first.queue[0].sequence) {
			first = p
		}
	}
	for _, p := range m.parts {
		if first != nil && p.through < first.queue[0].sequence-1 {
			return nil
		}
	}
	return first
}

// take removes a part's first message, and counts what follows it in all the parts.
func (m *merge) take(from *part) (delivery, error) {
	d := from.queue[0]
	from.queue = from.queue[1:]
	if d.sequence <= m.last {
		return delivery{}, fmt.Errorf("message %d of the stream came after message %d", d.sequence, m.last)
	}
	m.last, d.pending = d.sequence, 0
	for _, p := range m.parts {
		d.pending += p.pending + uint64(len(p.queue))
	}
	return d, nil
}

// pull sends a request for each part that has neither a message nor an open request.
func (m *merge) pull(ctx context.Context) error {
	for _, p := range m.parts {
		if len(p.queue) > 0 || p.asked > 0 && !m.lostRequest(ctx, p) {
			continue
		}
		p.asked, p.askedAt = m.batch, time.Now()
		if err := m.conn.PublishRequest(p.subject, p.inbox, m.request); err != nil {
			return err
		}
	}
	return nil
}

// lostRequest reports whether a part's request should have ended by now. A round trip to the server first brings
// in what it has sent, which a process that was suspended has yet to read.
func (m *merge) lostRequest(ctx context.Context, p *part) bool {
	overdue := len(m.incoming) == 0 && time.Since(p.askedAt) >= 2*pullExpiry
	return overdue && m.conn.FlushWithContext(ctx) == nil && len(m.incoming) == 0
}

func (m *merge) stop() {
	for inbox := range m.byInbox {
		_ = inbox.Unsubscribe() // fails only if the connection is closed
	}
}

// receive queues a message of the stream, or acts on a status.
func (p *part) receive(msg *nats.Msg) error {
	if msg.Reply == "" {
		return p.receiveStatus(msg.Header)
	}
	meta, err := msg.Metadata()
	if err != nil {
		return err
	}
	p.received++
	if meta.Sequence.Consumer != p.received {
		return errLost
	}
	p.queue = append(p.queue, delivery{subject: msg.Subject, data: msg.Data, stored: meta.Timestamp, sequence: meta.Sequence.Stream})
	p.asked, p.through, p.pending = p.asked-1, meta.Sequence.Stream, meta.NumPending
	return nil
}

// receiveStatus takes a heartbeat or the end of a request. Any other status, as of a deleted consumer, is an error.
func (p *part) receiveStatus(h nats.Header) error {
	if through, err := strconv.ParseUint(h.Get(server.JSLastStreamSeq), 10, 64); err == nil {
		if h.Get(server.JSLastConsumerSeq) != strconv.FormatUint(p.received, 10) {
			return errLost
		}
		p.through, p.pending = through, 0
		return nil
	}
	if unsent, err := strconv.Atoi(h.Get(server.JSPullRequestPendingMsgs)); err == nil {
		p.asked -= unsent
		return nil
	}
	return fmt.Errorf("a request for messages was answered with status %s %s", h.Get("Status"), h.Get("Description"))
}
