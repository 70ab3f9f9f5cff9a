package broker

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"ekmcd/internal/config"
	"ekmcd/internal/input/payload"
)

// embed starts a JetStream server, which asks its NATS and MQTT clients for the configured password or token.
func embed(c config.NATS, dir string, log *slog.Logger) (_ *server.Server, err error) {
	o := server.Options{
		Username:      c.Username,
		Password:      c.Password.Reveal(),
		Authorization: c.Token.Reveal(),
		MaxPayload:    payload.MaxSize,
		JetStream:     true,
		StoreDir:      dir,
		SyncInterval:  2 * time.Second, // what a power cut can cost; the default is two minutes
		NoSigs:        true,
	}
	o.Host, o.Port, err = hostPort(c.Listen)
	if err == nil && c.MQTT {
		o.MQTT.Host, o.MQTT.Port, err = hostPort(c.MQTTListen)
	}
	if err != nil {
		return nil, err
	}
	s, err := server.NewServer(&o)
	if err != nil {
		return nil, err
	}

	fatal := make(chan error, 1)
	s.SetLogger(serverLog{log.With("server", "nats"), fatal}, false, false)
	s.Start()
	for len(fatal) == 0 {
		if s.ReadyForConnections(100 * time.Millisecond) { // a short wait, so that a fatal error is soon seen
			return s, nil
		}
	}
	s.Shutdown()
	return nil, <-fatal
}

// hostPort splits an address as the server's options have it.
func hostPort(address string) (host string, port int, err error) {
	host, service, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.Atoi(service)
	}
	return host, cmp.Or(port, server.RANDOM_PORT), err
}

// serverLog passes the server's log to slog, and its first fatal error to a channel.
type serverLog struct {
	log   *slog.Logger
	fatal chan<- error
}

func (l serverLog) Tracef(string, ...any)           {}
func (l serverLog) Debugf(string, ...any)           {}
func (l serverLog) Noticef(format string, v ...any) { l.log.Debug(fmt.Sprintf(format, v...)) }
func (l serverLog) Warnf(format string, v ...any)   { l.log.Warn(fmt.Sprintf(format, v...)) }
func (l serverLog) Errorf(format string, v ...any)  { l.log.Error(fmt.Sprintf(format, v...)) }

func (l serverLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
		l.Errorf(format, v...)
	}
}
