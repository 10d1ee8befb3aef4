package worldgate_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"worldgate.invalid/worldgate"
)

func connect(t *testing.T, config worldgate.Config) *worldgate.Client {
	client := must(worldgate.NewClient(config))
	t.Cleanup(func() { check(client.Close()) })
	return client
}

// A relay passes connections on to the gateway.
type relay struct {
	// Replies are dropped while this is set, and their connections are cut once it is cleared.
	deaf atomic.Bool
}

func (r *relay) serve(t *testing.T, listener net.Listener, config worldgate.Config) worldgate.Config {
	t.Cleanup(func() { _ = listener.Close() })
	target := config.Address
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far := must(net.Dial("tcp", target))
			go func() {
				_, _ = io.Copy(far, near)
				_ = far.Close()
			}()
			go func() {
				_, _ = io.Copy(relayed{r, near}, far)
				_ = near.Close()
			}()
		}
	}()
	config.Address = listener.Addr().String()
	return config
}

type relayed struct {
	*relay
	to io.Writer
}

func (r relayed) Write(data []byte) (int, error) {
	if !r.deaf.Load() {
		return r.to.Write(data)
	}
	for r.deaf.Load() {
		time.Sleep(time.Millisecond)
	}
	return 0, io.ErrClosedPipe
}

func listen() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func TestACallWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	env, wire, queue := gateway.Env(t), &relay{}, worldgate.NewQueue[int]("numbers")
	client := connect(t, wire.serve(t, listen(), env.Config))
	must(queue.Send(t.Context(), client, 1))
	wire.deaf.Store(true)
	sent := make(chan error)
	go func() { sent <- errorOf(queue.Send(t.Context(), client, 2)) }()
	eventually(t, func() bool { return depth(env).Ready == 2 })
	wire.deaf.Store(false)
	check(next(t, sent))
	equal(t, depth(env).Ready, 2)
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(http.NotFoundHandler())
	certified.Close()
	listener := tls.NewListener(listen(), &tls.Config{Certificates: certified.TLS.Certificates, NextProtos: []string{"h2"}})
	config := new(relay).serve(t, listener, gateway.Env(t, shout).Config)

	config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	config.RetryFor = time.Millisecond
	_, err := shout.Execute(t.Context(), connect(t, config), "hello")
	is(t, err, worldgate.ErrUnavailable)
	mentions(t, err, config.Address, "certificate")

	roots := filepath.Join(t.TempDir(), "roots.pem")
	t.Setenv("WORLDGATE_TLS_CA", roots)
	config.TLS = nil
	mentions(t, errorOf(worldgate.NewClient(config)), "WORLDGATE_TLS_CA", roots)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})
	check(os.WriteFile(roots, []byte("\uFEFF"+strings.ReplaceAll(string(certificate), "\n", "\r\n")), 0o600))
	config.RetryFor = 0
	equal(t, must(shout.Execute(t.Context(), connect(t, config), "hello")), "hello!")
}

func TestTheDevTokenIsFoundAndGoesOnlyToItsOwnGateway(t *testing.T) {
	env := gateway.Env(t, shout)
	t.Chdir(t.TempDir())
	t.Setenv("WORLDGATE_ADDRESS", "")
	t.Setenv("WORLDGATE_TOKEN", "")
	t.Setenv("WORLDGATE_NAMESPACE", env.Config.Namespace)
	check(os.Mkdir(".worldgate", 0o700))
	check(os.WriteFile(".worldgate/token", []byte("\uFEFF"+env.Config.Token+" \r\n"), 0o600))
	try := func(address string) error {
		return errorOf(shout.Execute(t.Context(), connect(t, worldgate.Config{Address: address}), "hello"))
	}
	is(t, try(env.Config.Address), worldgate.ErrUnauthenticated)
	check(os.WriteFile(".worldgate/address", []byte("\uFEFF"+env.Config.Address+"\r\n"), 0o600))
	check(try(""))
	check(try(env.Config.Address))

	// The same gateway, which would accept the token, under another address.
	other := new(relay).serve(t, listen(), env.Config).Address
	is(t, try(other), worldgate.ErrUnauthenticated)
	t.Setenv("WORLDGATE_ADDRESS", other)
	is(t, try(""), worldgate.ErrUnauthenticated)
	mentions(t, errorOf(worldgate.NewClient(worldgate.Config{Address: "http://" + other})), "host:port")
}

func TestAWaitOutlivesItsToken(t *testing.T) {
	env, encode := gateway.Env(t), base64.RawURLEncoding.EncodeToString
	var minted atomic.Int32
	config := env.Config
	config.TokenSource = func(context.Context) (string, error) {
		// A connection asks twice. Those after the first get lasting tokens.
		lifetime := time.Hour
		if minted.Add(1) == 2 {
			lifetime = 2 * time.Second
		}
		claims := fmt.Appendf(nil, `{"scope": "admin", "namespaces": ["*"], "exp": %d}`, time.Now().Add(lifetime).Unix())
		signed := encode([]byte(`{"alg": "HS256"}`)) + "." + encode(claims)
		mac := hmac.New(sha256.New, []byte(jwtSecret))
		mac.Write([]byte(signed))
		return signed + "." + encode(mac.Sum(nil)), nil
	}
	client, result := connect(t, config), make(chan error, 1)
	go func() { result <- errorOf(shout.Execute(t.Context(), client, "hello")) }()
	eventually(t, func() bool { return minted.Load() > 2 || len(result) > 0 })
	env.Work(worldgate.WorkerConfig{}, shout)
	check(next(t, result))
}

func TestRefusalsAreErrorValues(t *testing.T) {
	env, ctx := gateway.Env(t, shout), t.Context()
	is(t, errorOf(env.Client.Run("nobody").Result(ctx)), worldgate.ErrRunNotFound)
	is(t, env.Client.ResumeHook(ctx, "unknown", 1), worldgate.ErrHookNotFound)
	must(shout.Execute(ctx, env.Client, "hello", worldgate.ID("done")))
	is(t, env.Client.Run("done").SendEvent(ctx, "late", nil), worldgate.ErrRunFinished)

	big := worldgate.Outgoing[string]{Body: strings.Repeat("x", 3<<20)}
	_, err := worldgate.NewQueue[string]("big").SendBatch(ctx, env.Client, []worldgate.Outgoing[string]{big, big, big})
	is(t, err, worldgate.ErrLimitExceeded)
	mentions(t, err, "8388608")

	client := must(worldgate.NewClient(env.Config))
	check(client.Close())
	is(t, errorOf(client.Run("done").Status(ctx)), worldgate.ErrClosed)
}

func TestFiftyStartsWithOneIDAreOneRun(t *testing.T) {
	var bodies atomic.Int32
	workflow := worldgate.NewWorkflow("once", func(step *worldgate.Step, _ map[string]int) (int32, error) {
		return worldgate.Do(step, "count", func(context.Context) (int32, error) { return bodies.Add(1), nil })
	})
	env := gateway.Env(t, workflow)
	clients, results := []*worldgate.Client{env.Client, connect(t, env.Config)}, make([]int32, 51)
	start := func(i int) {
		results[i] = must(workflow.Execute(t.Context(), clients[i%2], map[string]int{"a": 1, "b": 2}, worldgate.ID("order")))
	}
	var starts sync.WaitGroup
	for i := range 50 {
		starts.Go(func() { start(i) })
	}
	starts.Wait()
	start(50)
	for _, result := range results {
		equal(t, result, 1)
	}
	is(t, errorOf(workflow.Start(t.Context(), env.Client, nil, worldgate.ID("order"))), worldgate.ErrRunConflict)
}

func TestCancelledCallsDoNotMixUpAnswers(t *testing.T) {
	env := gateway.Env(t, shout)
	var calls sync.WaitGroup
	for i := range 60 {
		calls.Go(func() {
			text := fmt.Sprint(i)
			hasty, cancel := context.WithTimeout(t.Context(), time.Duration(i)*time.Millisecond)
			defer cancel()
			got, err := shout.Execute(hasty, env.Client, text, worldgate.ID(text))
			if err != nil {
				got = must(shout.Execute(t.Context(), env.Client, text, worldgate.ID(text)))
			}
			if got != text+"!" {
				t.Errorf("the run %s gave %s", text, got)
			}
		})
	}
	calls.Wait()
}

func TestReadersBeforeDuringAndAfterGetTheWholeStream(t *testing.T) {
	halfway, want := make(chan struct{}, 1), ""
	for i := range 100 {
		want += fmt.Sprint(i, ",")
	}
	workflow := flow(func(step *worldgate.Step) (any, error) {
		check(step.Run("write", func(ctx context.Context) error {
			stream := worldgate.StreamWriter(ctx, "out")
			for i := range 100 {
				must(fmt.Fprint(stream, i))
				if i == 50 {
					halfway <- struct{}{}
				}
			}
			return stream.Close()
		}))
		return worldgate.WaitForEvent[any](step, "never")
	})
	env, texts := gateway.Env(t), make(chan string)
	run := must(workflow.Start(t.Context(), env.Client, nil))
	read := func(start int64) {
		text := ""
		for chunk, err := range run.Stream(t.Context(), "out", start) {
			text += string(must(chunk, err)) + ","
		}
		texts <- text
	}
	go read(0)
	env.Work(worldgate.WorkerConfig{}, workflow)
	next(t, halfway)
	go read(0)
	equal(t, []string{next(t, texts), next(t, texts)}, []string{want, want})
	go read(0)
	equal(t, next(t, texts), want)
	go read(-2)
	equal(t, next(t, texts), "98,99,")
}
