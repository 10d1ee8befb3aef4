package worldgate

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

const (
	defaultAddress   = "127.0.0.1:7410"
	defaultNamespace = "default"
	devFolder        = ".worldgate"
)

// Config says which gateway a [Client] talks to.
type Config struct {
	// Address is host:port. Default: WORLDGATE_ADDRESS, then .worldgate/address, then 127.0.0.1:7410.
	Address string
	// Token defaults to WORLDGATE_TOKEN, then to .worldgate/token if the address is the one beside it.
	Token string
	// Namespace defaults to WORLDGATE_NAMESPACE, then to "default".
	Namespace string
	// TLS encrypts the connection. An empty tls.Config trusts the system's roots.
	TLS *tls.Config
	// RetryFor is how long a call is repeated while the gateway is away. Default 30 s, and at most 3 s
	// before the first connection. Workers never give up.
	RetryFor time.Duration
}

func (c Config) resolved() (Config, error) {
	c.Address = cmp.Or(c.Address, variable("WORLDGATE_ADDRESS"))
	c.Token = cmp.Or(strings.TrimSpace(c.Token), variable("WORLDGATE_TOKEN"))
	c.Namespace = cmp.Or(c.Namespace, variable("WORLDGATE_NAMESPACE"), defaultNamespace)
	c.RetryFor = cmp.Or(max(0, c.RetryFor), 30*time.Second)
	if c.Address == "" || c.Token == "" {
		local, err := devFile("address")
		if err != nil {
			return c, err
		}
		c.Address = cmp.Or(c.Address, local, defaultAddress)
		if c.Token == "" && c.Address == local {
			if c.Token, err = devFile("token"); err != nil {
				return c, err
			}
		}
	}
	if _, _, err := net.SplitHostPort(c.Address); err != nil || strings.ContainsAny(c.Address, "/@") {
		return c, errors.New("worldgate: the address must be host:port, such as " + defaultAddress)
	}
	if c.Token == "" {
		return c, fmt.Errorf("worldgate: no token for %s: set WORLDGATE_TOKEN, or run `worldgate dev` in this folder", c.Address)
	}
	if strings.ContainsFunc(c.Token+c.Namespace, func(r rune) bool { return r < ' ' || r > '~' }) {
		return c, errors.New("worldgate: the token and the namespace must be printable ASCII")
	}
	return c, nil
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func devFile(name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(devFolder, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("worldgate: %w", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF")), nil
}

func (c Config) dial() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if c.TLS != nil {
		transport = credentials.NewTLS(c.TLS)
	}
	return grpc.NewClient(c.Address,
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(headers{"authorization": "Bearer " + c.Token, "worldgate-namespace": c.Namespace}),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		// A worker has two seconds to come back before its leases are given away.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
	)
}

type headers map[string]string

func (h headers) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return h, nil
}

func (headers) RequireTransportSecurity() bool { return false }
