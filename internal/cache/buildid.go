package cache

import (
	"crypto/rand"
	"crypto/sha256"
	"io"
	"os"
	"regexp"
	"sync"
)

// The Go linker puts an ID near the start of a program, and its last part is a
// hash of all the rest.
const buildIDReach = 32 << 10

// BuildID tells this program from every other build of it, wherever it is installed.
var BuildID = sync.OnceValue(func() string {
	id, err := readBuildID()
	if err != nil {
		return rand.Text() // No entry is then ever found.
	}
	return id
})

func readBuildID() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	start := make([]byte, buildIDReach)
	if _, err := io.ReadFull(program, start); err != nil {
		return "", err
	}
	if id := regexp.MustCompile(`(?:Go\x00\x00|Go build ID: ")(?:[\w-]{20}/){3}[\w-]{20}`).Find(start); id != nil {
		return string(id), nil
	}
	hash := sha256.New()
	hash.Write(start)
	_, err = io.Copy(hash, program)
	return string(hash.Sum(nil)), err
}
