package connect

import (
	"errors"
	"net"
)

const brokersSetting = "--brokers, brokers in the config file, or bootstrap.servers in client.properties"

// Remedy returns the next step after err has kept every address from answering.
func (s *Settings) Remedy(err error) string {
	_, unresolved := errors.AsType[*net.DNSError](err)
	operation, isOperation := errors.AsType[*net.OpError](err)
	undialled := isOperation && operation.Op == "dial"
	switch {
	case IsAuthFailure(err):
		return "Correct the cluster's sasl settings or its client.properties, as the error describes. A secret that is kept in its own file is read again without a restart."
	case IsThrottled(err):
		return "Raise request_percentage for Rackpulse's user or its client id, " + ClientID + ", or raise the interval."
	case s.proven.Load() && (undialled || timedOut(err) || closedByPeer(err)):
		return "These settings worked before. Check that the brokers are running, and that this host can still reach them."
	case unresolved:
		return "Correct the host name in " + brokersSetting + ", and restart Rackpulse. If it is right, check this host's DNS."
	case undialled:
		return "Correct the host and port in " + brokersSetting + ", and restart Rackpulse. " +
			"If they are right, check that Kafka is running and that no firewall is in the way. In a container, localhost is the container itself."
	}
	return "Check that the port in " + brokersSetting + " is a broker's listener for clients, and that the cluster's tls and sasl settings match it. " +
		"Restart Rackpulse after a change."
}
