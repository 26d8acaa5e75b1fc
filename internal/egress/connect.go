package egress

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
)

const (
	// networkTimeout bounds a lookup, and all the dials for one connection together.
	networkTimeout = 30 * time.Second
	// headStart is how long an address is tried alone before the next joins it (RFC 8305).
	headStart = 150 * time.Millisecond
)

func (d destination) failure(err error) *Failure {
	return &Failure{Host: d.host, Port: d.port, Err: err}
}

func (p *Proxy) check(ctx context.Context, to destination, address string) *Failure {
	if err := p.options.Check(ctx, actionabi.ConnectionQuestion{Host: to.host, Port: to.port, Address: address}); err != nil {
		return &Failure{Host: to.host, Port: to.port, Refused: true, Err: err}
	}
	return nil
}

// Connect is the proxy's way to a server, for a client in this process, which has checked
// the host by name: it dials only those of its addresses that pass the check, or opens a
// tunnel through the upstream proxy.
func Connect(ctx context.Context, options Options, host string, port int) (net.Conn, error) {
	server, _, failure := (&Proxy{options: options.withDefaults()}).connect(ctx, destination{host, port}, true)
	if failure != nil {
		return nil, failure.Err
	}
	return server, nil
}

// Check is the proxy's verdict alone, for a client that dials for itself. That may be given other
// addresses for the name than were checked here.
func Check(ctx context.Context, check func(context.Context, actionabi.ConnectionQuestion) error, host string, port int) *Failure {
	p, to := &Proxy{options: Options{Check: check}.withDefaults()}, destination{host, port}
	if failure := p.check(ctx, to, ""); failure != nil {
		return failure
	}
	return p.checkAllAddresses(ctx, to)
}

// connect returns a connection to the server, or to the upstream proxy that it also returns,
// which is then to be sent plain requests.
func (p *Proxy) connect(ctx context.Context, to destination, tunnel bool) (net.Conn, *upstream, *Failure) {
	scheme := "http"
	if tunnel {
		scheme = "https"
	}
	address := p.options.Upstream(scheme, to.host, to.port)
	if address == nil {
		server, failure := p.connectDirect(ctx, to)
		return server, nil, failure
	}
	if failure := p.checkAllAddresses(ctx, to); failure != nil {
		return nil, nil, failure
	}
	via := &upstream{address}
	server, err := p.dialUpstream(ctx, via)
	if err == nil && tunnel {
		server, err = via.tunnel(ctx, server, to)
		via = nil
	}
	if err != nil {
		return nil, nil, to.failure(err)
	}
	return server, via, nil
}

// connectDirect looks the host up once, and dials only those of its addresses that pass the check.
func (p *Proxy) connectDirect(ctx context.Context, to destination) (net.Conn, *Failure) {
	addresses, err := p.lookUp(ctx, to.host)
	if err != nil {
		return nil, to.failure(err)
	}
	var allowed []string
	var refusal *Failure
	for _, address := range addresses {
		if failure := p.check(ctx, to, address.String()); failure != nil {
			refusal = failure
			continue
		}
		allowed = append(allowed, netip.AddrPortFrom(address, uint16(to.port)).String())
	}
	if len(allowed) == 0 {
		return nil, refusal
	}
	server, err := p.dialFirst(ctx, allowed)
	if err != nil {
		return nil, to.failure(err)
	}
	return server, nil
}

// lookUp returns at least one address, in the order to try them.
func (p *Proxy) lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if strings.HasSuffix("."+host, ".localhost") {
		return []netip.Addr{netip.IPv6Loopback(), netip.AddrFrom4([4]byte{127, 0, 0, 1})}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	addresses, err := p.options.Resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if len(addresses) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return alternateFamilies(addresses), nil
}

// alternateFamilies keeps a broken IPv6 or IPv4 route from costing more than one head
// start. It also unmaps, because net.Resolver may give an IPv4 address in IPv6 form.
func alternateFamilies(addresses []netip.Addr) []netip.Addr {
	var preferred, others []netip.Addr
	for _, address := range addresses {
		if address = address.Unmap(); address.Is4() == addresses[0].Unmap().Is4() {
			preferred = append(preferred, address)
		} else {
			others = append(others, address)
		}
	}
	ordered := make([]netip.Addr, 0, len(addresses))
	for i := range addresses {
		if i < len(preferred) {
			ordered = append(ordered, preferred[i])
		}
		if i < len(others) {
			ordered = append(ordered, others[i])
		}
	}
	return ordered
}

// dialFirst returns the first connection made, or the last error.
func (p *Proxy) dialFirst(ctx context.Context, addresses []string) (net.Conn, error) {
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts := make(chan attempt)
	decided := make(chan struct{})
	defer close(decided)
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()

	for started, failed := 0, 0; ; {
		var nextTurn <-chan time.Time
		if started < len(addresses) {
			address := addresses[started]
			started++
			nextTurn = time.After(headStart)
			p.running.Go(func() {
				conn, err := p.options.Dial(ctx, "tcp", address)
				select {
				case attempts <- attempt{conn, err}:
				case <-decided:
					if err == nil {
						_ = conn.Close()
					}
				}
			})
		}
		select {
		case <-nextTurn:
		case result := <-attempts:
			if failed++; result.err == nil || failed == len(addresses) {
				return result.conn, result.err
			}
		}
	}
}
