package kubeapi

import (
	"slices"
	"testing"
)

func TestAnAPIIsServedFromItsFirstReleaseToItsLast(t *testing.T) {
	i := slices.IndexFunc(All(), func(api API) bool { return api.Version == "batch/v1beta1" })
	for minor, want := range map[int]bool{10: true, 16: true, 24: true, 25: false} {
		if api := All()[i]; api.IsServed(minor) != want || api.Group() != "batch" {
			t.Errorf("%+v in 1.%d: served is %t, want %t", api, minor, !want, want)
		}
	}
}
