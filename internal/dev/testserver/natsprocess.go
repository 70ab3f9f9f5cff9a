package testserver

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// natsFlags is the variable that turns a test binary into a NATS server, with nats-server's flags.
const natsFlags = "EKMCD_TEST_NATS_FLAGS"

// A NATSProcess is a JetStream server with default settings, in a process that can be killed.
type NATSProcess struct {
	URL string

	t            T
	address, dir string
	program      string // empty for the test binary
	flags        string
	process      *exec.Cmd
}

// StartNATSProcess runs the test binary again as a server. Its TestMain must call [ServeNATSIfAsked].
func StartNATSProcess(t T) *NATSProcess {
	t.Helper()
	return startNATSProcess(t, "", "")
}

// StartDebianNATS runs the nats-server on the PATH, which is to be Debian's.
func StartDebianNATS(t T) *NATSProcess {
	t.Helper()
	return startNATSProcess(t, "nats-server", "")
}

// StartNATSCluster starts three such servers as a cluster.
func StartNATSCluster(t T) (nodes []*NATSProcess) {
	t.Helper()
	routes := []string{"nats://" + FreeAddress(t), "nats://" + FreeAddress(t), "nats://" + FreeAddress(t)}
	for i, route := range routes {
		nodes = append(nodes, startNATSProcess(t, "", fmt.Sprintf("-name node%d -cluster_name test -cluster %s -routes %s", i, route, strings.Join(routes, ","))))
	}
	return nodes
}

func startNATSProcess(t T, program, flags string) *NATSProcess {
	t.Helper()
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	n := &NATSProcess{URL: "nats://" + address, t: t, program: program, address: address, dir: t.TempDir(), flags: fmt.Sprintf("-js -sd . -a %s -p %s %s", host, port, flags)}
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
	if n.program != "" {
		n.process = exec.CommandContext(n.t.Context(), n.program, strings.Fields(n.flags)...)
	}
	n.process.Dir, n.process.Env = n.dir, append(os.Environ(), natsFlags+"="+n.flags)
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
	flags := strings.Fields(os.Getenv(natsFlags))
	if len(flags) == 0 {
		return
	}
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), flags, nil, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	s.Start()
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}
