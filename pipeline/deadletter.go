package pipeline

import "ekmcd/internal/daemon/broker"

// sendDeadLetter passes on the message in hand, if any of it was refused. A failure stops nothing.
func (n *network) sendDeadLetter(m broker.Message) {
	if n.letter.Refused == 0 {
		return
	}
	if err := n.daemon.broker.SendDeadLetter(n.name, m, n.reader.Position.Sequence, n.letter); err != nil {
		n.metrics.deadLetterFailures.Inc()
		if n.logged.due("dead letter") {
			n.log.Warn("a dead letter was not sent", "sequence", n.reader.Position.Sequence, "error", err)
		}
	}
	n.letter = broker.DeadLetter{}
}
