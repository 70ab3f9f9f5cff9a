package testserver

import (
	"io"
	"log"
	"net"
	"net/netip"
	"os"
	"os/exec"

	"github.com/nats-io/nats-server/v2/server"
)

// natsAddress is the variable that turns a test binary into a NATS server.
const natsAddress = "EKMCD_TEST_NATS_ADDRESS"

// A NATSProcess is a JetStream server with default settings, in a process that can be killed.
type NATSProcess struct {
	URL string

	t            T
	address, dir string
	process      *exec.Cmd
}

// StartNATSProcess runs the test binary again as a server. Its TestMain must call [ServeNATSIfAsked].
func StartNATSProcess(t T) *NATSProcess {
	t.Helper()
	address := FreeAddress(t)
	n := &NATSProcess{URL: "nats://" + address, t: t, address: address, dir: t.TempDir()}
	n.Start()
	t.Cleanup(n.Kill)
	return n
}

// Start starts the server again after Kill, with the same address and data.
func (n *NATSProcess) Start() {
	n.t.Helper()
	self, err := os.Executable()
	must(n.t, err)
	n.process = exec.CommandContext(n.t.Context(), self)
	n.process.Dir, n.process.Env = n.dir, append(os.Environ(), natsAddress+"="+n.address)
	_, err = n.process.StdinPipe() // the server ends when this does
	must(n.t, err)
	must(n.t, n.process.Start())
	Eventually(n.t, "NATS answers", func() bool {
		conn, err := new(net.Dialer).DialContext(n.t.Context(), "tcp", n.address)
		return err == nil && conn.Close() == nil
	})
}

// Kill ends the server without warning.
func (n *NATSProcess) Kill() {
	_ = n.process.Process.Kill() // it may have ended already
	_ = n.process.Wait()
}

// ServeNATSIfAsked never returns in a process that [StartNATSProcess] started.
func ServeNATSIfAsked() {
	address, err := netip.ParseAddrPort(os.Getenv(natsAddress))
	if err != nil {
		return
	}
	s, err := server.NewServer(&server.Options{Host: address.Addr().String(), Port: int(address.Port()), JetStream: true, StoreDir: ".", NoLog: true})
	if err != nil {
		log.Fatal(err)
	}
	s.Start()
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}
