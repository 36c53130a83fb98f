package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
)

// blobsOf returns the files of some entries, which Git does not convert. mayDiffer is as in Export.
//
// Most blobs are in the work tree too, where they are quickest to read, and their hash proves it. Those that a change
// has touched are fetched together.
func (r Repo) blobsOf(ctx context.Context, entries []entry, mayDiffer func(string) bool) map[string]disk.Unwritten {
	changed := sync.OnceValues(func() (map[string][]byte, error) {
		var objects []string
		for _, e := range entries {
			if mayDiffer != nil && isLikelyRead(e.name) && mayDiffer(filepath.Join(r.Top, e.name)) {
				objects = append(objects, e.object)
			}
		}
		return r.readBlobs(ctx, objects)
	})
	files := make(map[string]disk.Unwritten, len(entries))
	for _, e := range entries {
		read := func() ([]byte, error) {
			if data, isSame := r.inWorkTree(e); isSame {
				return data, nil
			}
			blobs, err := changed()
			if _, isRead := blobs[e.object]; err == nil && !isRead {
				blobs, err = r.readBlobs(ctx, []string{e.object})
			}
			if err != nil {
				return nil, err
			}
			return disk.ReadAll(bytes.NewReader(blobs[e.object]))
		}
		files[e.name] = disk.Unwritten{IsExecutable: e.mode == executableMode, Read: read}
	}
	return files
}

// inWorkTree returns the work tree's file of an entry, and whether that is the entry's blob.
func (r Repo) inWorkTree(e entry) (data []byte, isSame bool) {
	path := filepath.Join(r.Top, e.name)
	// To open a pipe would block.
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	data, err := disk.ReadFile(path)
	hash := sha256.New()
	if len(e.object) == 2*sha1.Size {
		hash = sha1.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return data, err == nil && hex.EncodeToString(hash.Sum(nil)) == e.object
}

// readBlobs returns the content of each object.
func (r Repo) readBlobs(ctx context.Context, objects []string) (map[string][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	r.stdin = strings.Join(objects, "\n") + "\n"
	output, err := r.output(ctx, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, fault.Mark(err, fault.ErrEnvironment)
	}
	blobs := map[string][]byte{}
	for _, object := range objects {
		header, rest, _ := bytes.Cut(output, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fault.Errorf("this clone lacks the object %s", object).OfKind(fault.ErrEnvironment).
				WithFix("run git fsck")
		}
		blobs[object] = rest[:size]
		output = rest[size+1:]
	}
	return blobs, nil
}
