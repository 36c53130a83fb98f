package secret

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/cmd/sops/common"
	"github.com/getsops/sops/v3/cmd/sops/formats"
	"github.com/getsops/sops/v3/config"

	"gitops-build/internal/fault"
)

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
	if tree.Metadata.EncryptedCommentRegex+tree.Metadata.UnencryptedCommentRegex != "" {
		selectByCiphertext(&tree)
	}
	return tree, nil
}

// selectByCiphertext lets SOPS open an object that has lost the comments which said what was encrypted, as Flux does
// since 2.10. The keys that hold ciphertext take their place.
func selectByCiphertext(tree *sops.Tree) {
	var keys []string
	hasComment := false
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case sops.Comment:
			hasComment = true
		case sops.TreeBranch:
			for _, item := range value {
				visit("", item.Key)
				visit(fmt.Sprint(item.Key), item.Value)
			}
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case string:
			if IsCiphertext(value) {
				keys = append(keys, regexp.QuoteMeta(key))
			}
		}
	}
	for _, branch := range tree.Branches {
		visit("", branch)
	}
	if !hasComment {
		tree.Metadata.EncryptedCommentRegex = ""
		tree.Metadata.UnencryptedCommentRegex = ""
		tree.Metadata.EncryptedRegex = "^(" + strings.Join(keys, "|") + ")$"
	}
}

// decrypt decrypts tree in place. If only the MAC is wrong, the tree is whole
// and the error wraps errBadMAC. The library's errors are dropped, because they
// quote values and hashes of them.
func (k *Keys) decrypt(tree *sops.Tree, cipher sops.Cipher) error {
	wanted := strings.Join(recipients(tree.Metadata), ", ")
	key, err := k.dataKey(tree.Metadata)
	if err != nil {
		return err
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

func emit(format formats.Format, tree sops.Tree) ([]byte, error) {
	data, err := storeFor(format).EmitPlainFile(tree.Branches)
	if err != nil {
		return nil, fmt.Errorf("its content does not fit the format it is used as")
	}
	return data, nil
}
