package testserver

import (
	"net"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// NATS is a JetStream server in the test's process.
type NATS struct {
	URL string

	t       T
	options *server.Options
	server  *server.Server
}

// StartNATS starts a server, after the edits have changed its options.
func StartNATS(t T, edits ...func(*server.Options)) *NATS {
	t.Helper()
	n := &NATS{t: t, options: &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true,
	}}
	for _, edit := range edits {
		edit(n.options)
	}
	n.Start()
	t.Cleanup(n.Stop)
	n.URL, n.options.Port = n.server.ClientURL(), n.server.Addr().(*net.TCPAddr).Port
	return n
}

// StartLimitedNATS starts a server whose account, like a hosted one, requires a size limit on every stream.
func StartLimitedNATS(t T) *NATS {
	t.Helper()
	return StartNATS(t, func(o *server.Options) {
		must(t, o.ProcessConfigString(`
			accounts: {hosted: {users: [{user: u}], jetstream: {max_file: 1G, max_bytes_required: true}}}
			no_auth_user: u`))
	})
}

// Start starts the server again after Stop, with the same address and data.
func (n *NATS) Start() {
	n.t.Helper()
	var err error
	n.server, err = server.NewServer(n.options.Clone())
	must(n.t, err)
	n.server.Start()
	if !n.server.ReadyForConnections(time.Minute) {
		n.t.Fatal("NATS did not start")
	}
}

// Stop shuts the server down.
func (n *NATS) Stop() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
}

// JetStream returns a client that lasts for the test.
func JetStream(t T, url string, options ...nats.Option) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url, options...)
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return js
}
