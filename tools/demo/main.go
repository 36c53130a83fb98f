// Command demo takes an example through build, verify, push and pull, against a
// registry that lives in this process.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: demo PROGRAM EXAMPLE")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal("demo: ", err)
	}
}

func run(program, example string) error {
	program, err := filepath.Abs(program)
	if err != nil {
		return err
	}
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	url := "oci://" + server.Listener.Addr().String() + "/shop"

	var built, pulled bytes.Buffer
	for _, step := range []struct {
		stdout io.Writer
		args   []string
	}{
		{io.MultiWriter(os.Stdout, &built), []string{"build"}},
		{os.Stdout, []string{"verify"}},
		{os.Stdout, []string{"push", "--to", url}},
		{os.Stdout, []string{"push", "--to", url}},
		{&pulled, []string{"pull", url}},
	} {
		fmt.Printf("\n%s$ gitops-build %s\n", example, strings.Join(step.args, " "))
		cmd := exec.Command(program, step.args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = example, step.stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	if !bytes.Equal(built.Bytes(), pulled.Bytes()) {
		return errors.New("what came back differs from what was built")
	}
	fmt.Printf("The %d bytes that came back are those that build printed.\n", pulled.Len())
	return nil
}
