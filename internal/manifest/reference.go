package manifest

import (
	"slices"
	"strings"
)

// The kinds of the list items that have names which other fields refer to.
const (
	ContainerKind = "container"
	VolumeKind    = "volume"
	PortKind      = "port"
)

// referenceKinds gives the kind that a field refers to, by its name, or by that and its parent's.
var referenceKinds = map[string]string{
	"serviceAccountName": "ServiceAccount", "claimName": "PersistentVolumeClaim", "serviceName": "Service", "service.name": "Service",
	"secretName": "Secret", "secret.name": "Secret", "secretRef.name": "Secret", "secretKeyRef.name": "Secret", "imagePullSecrets.name": "Secret",
	"configMap.name": "ConfigMap", "configMapRef.name": "ConfigMap", "configMapKeyRef.name": "ConfigMap",
	"priorityClassName": "PriorityClass", "runtimeClassName": "RuntimeClass", "storageClassName": "StorageClass", "volumeName": "PersistentVolume",
	"serviceAccount": "ServiceAccount", "secretProviderClass": "SecretProviderClass",
	"issuerRef.name": "Issuer", "secretStoreRef.name": "SecretStore",
	"volumeMounts.name": VolumeKind, "volumeDevices.name": VolumeKind, "containerName": ContainerKind,
	"targetPort": PortKind, "httpGet.port": PortKind, "tcpSocket.port": PortKind, "endpoints.port": PortKind, "port.name": PortKind,
}

// KindNamedBy returns the kind of thing that a field of a mapping names, or "".
func KindNamedBy(path Path, fields Map) string {
	keys := strings.Split(path.Shape(), ".")
	switch {
	case path.Last() == "name" && GetString(fields, "kind") != "":
		return GetString(fields, "kind")
	case len(keys) > 1 && referenceKinds[path.Last()] == "":
		return referenceKinds[strings.Join(keys[len(keys)-2:], ".")]
	}
	return referenceKinds[path.Last()]
}

// References returns the kind and the name of each thing that a value refers to.
func References(value any) []ID { return appendReferences(nil, nil, value) }

func appendReferences(ids []ID, path Path, value any) []ID {
	switch value := value.(type) {
	case Map:
		for _, key := range Keys(value) {
			field := append(slices.Clip(path), Key(key))
			if name, isText := value[key].(string); isText && KindNamedBy(field, value) != "" {
				ids = append(ids, ID{Kind: KindNamedBy(field, value), Name: name})
			}
			ids = appendReferences(ids, field, value[key])
		}
	case []any:
		for _, item := range value {
			ids = appendReferences(ids, path, item)
		}
	}
	return ids
}
