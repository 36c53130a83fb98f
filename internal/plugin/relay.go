package plugin

import (
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
)

// RelayArg is the first argument that makes our binary call Forward.
const RelayArg = "__relay"

// Handler answers one call of a relayed function.
type Handler func(stdin []byte) (stdout []byte, ok bool)

// Relay lets kustomize call back into this process. Kustomize can only start a
// program, so it starts our own binary, which forwards stdin over a private
// socket and prints the answer. The real work stays here, where it can be
// timed, cancelled and explained, and no data touches the disk.
type Relay struct {
	dir      string
	listener net.Listener
	handlers sync.Map // name to Handler
}

type relayCall struct {
	Name  string
	Stdin []byte
}

type relayAnswer struct {
	OK     bool
	Stdout []byte
}

// maxSocketDir keeps a socket's path within what every system allows.
const maxSocketDir = 60

// NewRelay starts a Relay. Close stops it.
func NewRelay() (*Relay, error) {
	parent := os.TempDir()
	if len(parent) > maxSocketDir && filepath.Separator == '/' {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "gitops-build-")
	if err != nil {
		return nil, fmt.Errorf("cannot prepare to run plugins: %w", err)
	}
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot prepare to run plugins: %w", err), os.Remove(dir))
	}
	relay := &Relay{dir: dir, listener: listener}
	go relay.serve()
	return relay, nil
}

// Command returns a program and arguments whose run calls handler.
func (r *Relay) Command(handler Handler) (path string, args []string, err error) {
	if path, err = os.Executable(); err != nil {
		return "", nil, fmt.Errorf("cannot find this program, to run plugins through it: %w", err)
	}
	name := rand.Text()
	r.handlers.Store(name, handler)
	return path, []string{RelayArg, r.listener.Addr().String(), name}, nil
}

// Close stops the Relay and removes its socket.
func (r *Relay) Close() {
	_ = r.listener.Close()
	_ = os.RemoveAll(r.dir)
}

// serve takes one call at a time, as kustomize makes them. A call that goes
// wrong gets no answer, which fails its Forward.
func (r *Relay) serve() {
	for {
		conn, err := r.listener.Accept()
		if err != nil {
			return
		}
		var call relayCall
		if gob.NewDecoder(conn).Decode(&call) == nil {
			var answer relayAnswer
			if handler, ok := r.handlers.Load(call.Name); ok {
				answer.Stdout, answer.OK = handler.(Handler)(call.Stdin)
			}
			_ = gob.NewEncoder(conn).Encode(answer)
		}
		_ = conn.Close()
	}
}

// Forward is the program's side of a Relay. It takes the arguments after RelayArg.
func Forward(args []string, stdin io.Reader, stdout io.Writer) error {
	if len(args) != 2 {
		return errors.New("a relay needs a socket and a name")
	}
	data, err := io.ReadAll(stdin)
	if err != nil {
		return err
	}
	conn, err := net.Dial("unix", args[0])
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := gob.NewEncoder(conn).Encode(relayCall{Name: args[1], Stdin: data}); err != nil {
		return err
	}
	var answer relayAnswer
	if err := gob.NewDecoder(conn).Decode(&answer); err != nil {
		return err
	}
	if !answer.OK {
		return errors.New("the plugin failed")
	}
	_, err = stdout.Write(answer.Stdout)
	return err
}
