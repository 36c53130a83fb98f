package secret

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/cmd/sops/common"
	"github.com/getsops/sops/v3/cmd/sops/formats"
	"github.com/getsops/sops/v3/config"

	"gitops-build/internal/fault"
	"gitops-build/internal/memo"
)

// Keys finds data keys through SOPS' usual key sources, asking once for each
// file of a run. The zero value is ready to use.
type Keys struct {
	dataKeys memo.Map[string, []byte]
}

var errBadMAC = errors.New("its MAC does not match, so it was changed without sops")

func storeFor(format formats.Format) common.Store {
	return common.StoreForFormat(format, config.NewStoresConfig())
}

// load parses an encrypted file. Git on Windows may have changed its line ends.
func load(format formats.Format, data []byte) (sops.Tree, error) {
	tree, err := storeFor(format).LoadEncryptedFile(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	if err != nil {
		return tree, fault.Errorf("its SOPS metadata is not usable: %w", err).WithFix("encrypt the file again with sops")
	}
	return tree, nil
}

// decrypt decrypts tree in place. If only the MAC is wrong, the tree is whole
// and the error wraps errBadMAC. The library's errors are dropped, because they
// quote values and hashes of them.
func (k *Keys) decrypt(tree *sops.Tree, cipher sops.Cipher) error {
	wanted := strings.Join(recipients(tree.Metadata), ", ")
	key, err := k.dataKey(tree.Metadata)
	if err != nil {
		return fault.Errorf("no key at hand opens it; it is encrypted for %s", wanted).
			WithFix("provide one of those keys as sops would find it, such as in SOPS_AGE_KEY or SOPS_AGE_KEY_FILE; " +
				"without keys, verify and diff can run with --no-decrypt")
	}
	const fix = "restore the file from Git, and edit it with sops"
	mac, err := tree.Decrypt(key, cipher)
	if err != nil {
		return fault.Errorf("a value was added, moved or changed without sops, which breaks its MAC; it is encrypted for %s", wanted).WithFix(fix)
	}
	stored, err := aes.NewCipher().Decrypt(tree.Metadata.MessageAuthenticationCode, key, tree.Metadata.LastModified.Format(time.RFC3339))
	if err != nil || stored != mac {
		return fault.Errorf("%w; it is encrypted for %s", errBadMAC, wanted).WithFix(fix)
	}
	return nil
}

func recipients(metadata sops.Metadata) []string {
	var names []string
	for _, key := range slices.Concat(metadata.KeyGroups...) {
		names = append(names, key.ToString())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func emit(format formats.Format, tree sops.Tree) ([]byte, error) {
	data, err := storeFor(format).EmitPlainFile(tree.Branches)
	if err != nil {
		return nil, fmt.Errorf("its content does not fit the format it is used as")
	}
	return data, nil
}

// dataKey returns the key that encrypts a file's values.
func (k *Keys) dataKey(metadata sops.Metadata) ([]byte, error) {
	var id strings.Builder
	for _, key := range slices.Concat(metadata.KeyGroups...) {
		id.Write(key.EncryptedDataKey())
	}
	return k.dataKeys.Do(id.String(), metadata.GetDataKey)
}
