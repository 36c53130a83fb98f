package validate

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	psapi "k8s.io/pod-security-admission/api"

	"gitops-build/internal/finding"
	"gitops-build/internal/secret"
)

// requiredKeys lists the keys that each type of Secret must have.
var requiredKeys = map[corev1.SecretType][]string{
	corev1.SecretTypeTLS:              {"tls.crt", "tls.key"},
	corev1.SecretTypeDockerConfigJson: {".dockerconfigjson"},
	corev1.SecretTypeDockercfg:        {".dockercfg"},
	corev1.SecretTypeSSHAuth:          {"ssh-privatekey"},
}

func coreRules() []rule {
	return []rule{
		on(func(a at, c *corev1.ConfigMap) {
			size := checkData(a.in("data"), c.Data) + checkData(a.in("binaryData"), c.BinaryData)
			a.refuse(size > corev1.MaxSecretSize, "data", "is larger than the limit of 1 MiB")
			for _, key := range sortedKeys(c.BinaryData) {
				_, isTaken := c.Data[key]
				a.in("binaryData").key(key).refuse(isTaken, "", "is also a key of data")
			}
		}),
		on(checkSecret),
		on(func(a at, _ *corev1.Namespace) {
			// The typed object has lost its labels by now. One that is not a string is reported as that.
			labels, _, _ := unstructured.NestedStringMap(a.fields, "metadata", "labels")
			_, errs := psapi.PolicyToEvaluate(labels, psapi.Policy{})
			a.addErrors(errs)
		}),
	}
}

// checkData checks the keys of a ConfigMap or Secret, whatever is known of their values. It returns the size of those.
func checkData[V string | []byte](a at, data map[string]V) (size int) {
	for _, key := range sortedKeys(data) {
		if complaints := dataKey(key); len(complaints) > 0 && !a.settings.isUnknown(key) {
			a.add(Problem{Code: finding.InvalidObject, Field: a.key(key).path.String(),
				Text: "is not a valid key, which may have only letters, digits, -, _ and ."})
		}
		size += len(data[key])
	}
	return size
}

func checkSecret(a at, s *corev1.Secret) {
	// A key of stringData replaces that of data.
	for key := range s.StringData {
		delete(s.Data, key)
	}
	a.refuse(checkData(a.in("data"), s.Data)+checkData(a.in("stringData"), s.StringData) > corev1.MaxSecretSize, "data", "is larger than the limit of 1 MiB")
	keys := slices.Concat(sortedKeys(s.Data), sortedKeys(s.StringData))
	for _, key := range requiredKeys[s.Type] {
		a.in("data").key(key).refuse(!slices.Contains(keys, key), "", "is required in a Secret of this type")
	}
	switch s.Type {
	case corev1.SecretTypeDockerConfigJson:
		field, config := "data", s.Data[".dockerconfigjson"]
		if text, ok := s.StringData[".dockerconfigjson"]; ok {
			field, config = "stringData", []byte(text)
		}
		isUsable := json.Valid(config) || secret.IsEncrypted(config) || a.settings.isUnknown(string(config))
		a.in(field).key(".dockerconfigjson").refuse(slices.Contains(keys, ".dockerconfigjson") && !isUsable, "", "must be JSON")
	case corev1.SecretTypeBasicAuth:
		a.refuse(!slices.Contains(keys, "username") && !slices.Contains(keys, "password"), "data", "needs username or password in a Secret of this type")
	case corev1.SecretTypeServiceAccountToken:
		a.in("metadata.annotations").key(corev1.ServiceAccountNameKey).require(s.Annotations[corev1.ServiceAccountNameKey] != "", "")
	}
}
