package group

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
)

func TestGroup(t *testing.T) {
	got := Crashes([]*crash.Crash{
		{Signature: "a"},
		{Signature: "b", Device: "heron", OS: "Android", OSVersion: "14", AppVersion: "1.1", Time: "2025-02-01 10:00:00"},
		{Signature: "b", Device: "wren", OS: "Android", OSVersion: "14", AppVersion: "1.0", Time: "2024-12-31 10:00:00"},
		{Signature: "b", Device: "wren", Time: "03-01 10:00:00"},
	})
	want := []crash.Group{{
		Signature: "b", Crashes: []int{1, 2, 3}, Devices: []string{"wren", "heron"}, OSVersions: []string{"Android 14"},
		Builds: []string{"1.0", "1.1"}, First: "2024-12-31 10:00:00", Last: "2025-02-01 10:00:00",
	}, {Signature: "a", Crashes: []int{0}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
