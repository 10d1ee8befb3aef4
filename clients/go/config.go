package worldgate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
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
	// TokenSource is for tokens that expire. It replaces Token, and is asked for each new connection.
	TokenSource func(context.Context) (string, error)
	// Namespace defaults to WORLDGATE_NAMESPACE, then to "default".
	Namespace string
	// TLS encrypts the connection. An empty tls.Config trusts the system's roots. Default: as
	// WORLDGATE_TLS, WORLDGATE_TLS_CA, WORLDGATE_TLS_CLIENT_CERT and WORLDGATE_TLS_CLIENT_KEY say.
	TLS *tls.Config
	// RetryFor is how long a call is repeated while the gateway is away. Default 30 s, and at most 3 s
	// before the first connection. Workers never give up.
	RetryFor time.Duration
}

func (c *Config) fillIn() (err error) {
	folder, err := filepath.Abs(devFolder)
	if err != nil {
		return fmt.Errorf("worldgate: %w", err)
	}
	c.Address = cmp.Or(strings.TrimSpace(c.Address), setting("ADDRESS"), devFile(folder, "address"), defaultAddress)
	if _, _, err := net.SplitHostPort(c.Address); err != nil || strings.ContainsAny(c.Address, "/@") {
		return errors.New("worldgate: the gateway's address is its gRPC host:port, such as " + defaultAddress)
	}
	c.Token = cmp.Or(c.Token, setting("TOKEN"))
	c.Namespace = cmp.Or(c.Namespace, setting("NAMESPACE"), defaultNamespace)
	c.RetryFor = cmp.Or(max(0, c.RetryFor), 30*time.Second)
	if c.TokenSource == nil {
		// The files are read for each connection, as `worldgate dev` may start later than this program.
		c.TokenSource = func(context.Context) (string, error) {
			if c.Token == "" && strings.Replace(strings.ToLower(c.Address), "localhost:", "127.0.0.1:", 1) == devFile(folder, "address") {
				return devFile(folder, "token"), nil
			}
			return c.Token, nil
		}
	}
	if c.TLS == nil {
		if c.TLS, err = tlsFromEnvironment(); err != nil {
			return fmt.Errorf("worldgate: %w", err)
		}
	}
	return nil
}

func setting(name string) string { return strings.TrimSpace(os.Getenv("WORLDGATE_" + name)) }

func devFile(folder, name string) string {
	data, _ := readText(filepath.Join(folder, name))
	return string(bytes.TrimSpace(data))
}

func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

func tlsFromEnvironment() (*tls.Config, error) {
	ca, cert, key := setting("TLS_CA"), setting("TLS_CLIENT_CERT"), setting("TLS_CLIENT_KEY")
	if ca+cert+key == "" && !slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(setting("TLS"))) {
		return nil, nil
	}
	config := &tls.Config{}
	if ca != "" {
		roots, err := readText(ca)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(roots) {
			return nil, fmt.Errorf("WORLDGATE_TLS_CA: %w", cmp.Or(err, errors.New("the file holds no PEM certificate")))
		}
	}
	if cert+key != "" {
		certPEM, certErr := readText(cert)
		keyPEM, keyErr := readText(key)
		pair, err := tls.X509KeyPair(certPEM, keyPEM)
		if err != nil {
			return nil, fmt.Errorf("WORLDGATE_TLS_CLIENT_CERT and WORLDGATE_TLS_CLIENT_KEY: %w", cmp.Or(certErr, keyErr, err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (c Config) dial() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if c.TLS != nil {
		transport = credentials.NewTLS(c.TLS)
	}
	return grpc.NewClient(c.Address,
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(headers{c.Namespace, c.TokenSource}),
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

type headers struct {
	namespace string
	token     func(context.Context) (string, error)
}

func (h headers) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	token, err := h.token(ctx)
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "cannot get a token: %v", err)
	}
	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token+h.namespace, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, status.Error(codes.Unauthenticated, "the token and the namespace must be printable ASCII")
	}
	values := map[string]string{"worldgate-namespace": h.namespace}
	if token != "" {
		values["authorization"] = "Bearer " + token
	}
	return values, nil
}

func (headers) RequireTransportSecurity() bool { return false }
