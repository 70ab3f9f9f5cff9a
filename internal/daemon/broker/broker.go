// Package broker is ekmcd's side of NATS: the connection, the embedded server, the stream that
// holds a network's messages, and reading and publishing them.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/retry"
)

const (
	reconnectWait = time.Second      // half the client's default, since every network waits meanwhile
	pingEvery     = 10 * time.Second // with the client's default of two minutes, a dead connection would go unnoticed for long
)

// A Broker is a connection to NATS that reconnects for ever. It is safe for concurrent use.
type Broker struct {
	config   config.NATS
	log      *slog.Logger
	conn     *nats.Conn
	js       jetstream.JetStream
	embedded *server.Server

	dialError atomic.Pointer[error] // why the last attempt to connect failed
	binding   sync.Mutex            // networks share the stream that ekmcd creates
	replicas  int                   // that it is to have at least
}

// Open connects to the configured servers without waiting for one to answer.
// If there are none, it starts an embedded server that keeps its streams under dir.
func Open(c config.NATS, dir string, log *slog.Logger) (*Broker, error) {
	if len(c.Servers) > 0 {
		return connect(c, log, nats.RetryOnFailedConnect(true))
	}
	embedded, err := embed(c, dir, log)
	if err != nil {
		return nil, fmt.Errorf("embedded NATS server: %w", err)
	}
	b, err := connect(c, log, nats.InProcessServer(embedded))
	if err != nil {
		embedded.Shutdown()
		return nil, err
	}
	b.embedded = embedded
	return b, nil
}

// Dial connects to the configured servers now, or else to where the embedded one listens.
func Dial(c config.NATS, log *slog.Logger) (*Broker, error) {
	if len(c.Servers) == 0 {
		c.Servers = []config.URL{config.NewURL("nats://" + c.Listen)}
	}
	return connect(c, log)
}

func connect(c config.NATS, log *slog.Logger, options ...nats.Option) (*Broker, error) {
	b := &Broker{config: c, log: log}
	identity, err := identify(c)
	if err != nil {
		return nil, err
	}
	options = append(append(options, identity...),
		nats.Name("ekmcd"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(reconnectWait),
		nats.PingInterval(pingEvery),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { b.dialError.Store(&err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reports an error", "error", err) }),
	)
	urls := make([]string, len(c.Servers))
	for i, url := range c.Servers {
		urls[i] = url.Reveal()
	}
	b.conn, err = nats.Connect(strings.Join(urls, ","), options...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %v: %w", c.Servers, err)
	}
	if timeout := jetstream.WithPublishAsyncTimeout(ackTimeout); c.Domain == "" {
		b.js, err = jetstream.New(b.conn, timeout)
	} else {
		b.js, err = jetstream.NewWithDomain(b.conn, c.Domain, timeout)
	}
	return b, err
}

// identify returns the options for the configured credentials and TLS.
func identify(c config.NATS) ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(c.Username, c.Password.Reveal()), nats.Token(c.Token.Reveal())}
	if c.Credentials != "" {
		options = append(options, nats.UserCredentials(c.Credentials))
	}
	if c.NKeySeed != "" {
		nkey, err := nats.NkeyOptionFromSeed(c.NKeySeed)
		if err != nil {
			return nil, fmt.Errorf("nats.nkey_seed: %w", err)
		}
		options = append(options, nkey)
	}
	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	if c.TLSCert != "" {
		options = append(options, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	return options, nil
}

// URL returns the address of the embedded server, or of the connected one without its credentials.
func (b *Broker) URL() string {
	if b.embedded != nil {
		return b.embedded.ClientURL()
	}
	return config.NewURL(b.conn.ConnectedUrl()).String() // the client's own redaction leaves a token in
}

// Err says why NATS cannot be used, or returns nil if it can.
func (b *Broker) Err() error {
	switch b.conn.Status() {
	case nats.CONNECTED:
		return b.storeErr()
	case nats.CLOSED: // the client gives up only when its credentials are refused twice
		return retry.Fatalf("NATS closed the connection: %w", cmp.Or(b.conn.LastError(), nats.ErrConnectionClosed))
	}
	cause := b.conn.LastError()
	if dial := b.dialError.Load(); cause == nil && dial != nil {
		cause = *dial
	}
	return fmt.Errorf("no connection to NATS: %w", cmp.Or(cause, errors.New("connecting")))
}

// storeErr reports a failed write of the embedded server, whose stream then refuses every message
// until the server is started again.
func (b *Broker) storeErr() error {
	if b.embedded == nil {
		return nil
	}
	if cause := b.embedded.Healthz(nil).Error; strings.Contains(cause, "write error") {
		return retry.Fatalf("the embedded NATS server cannot store messages; is the disk full? %s", cause)
	}
	return nil
}

// Close ends the connection and the embedded server.
func (b *Broker) Close() {
	b.conn.Close()
	if b.embedded != nil {
		b.embedded.Shutdown()
		b.embedded.WaitForShutdown()
	}
}
