package compact

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

type leaf struct {
	Name  string
	Small int8
}

func (*leaf) IsOwned() {}

type node struct {
	Flag   bool
	Number int64
	Name   string
	Pair   [2]uint16
	Words  []string
	Bytes  []byte
	Leaves []leaf
	Own    *leaf
	Shared *int
	Table  map[string]int
}

func TestAnyValueComesBackEqual(t *testing.T) {
	nodes := rapid.Make[node]()
	rapid.Check(t, func(t *rapid.T) {
		pool := append(rapid.SliceOfN(nodes, 1, 2).Draw(t, "pool"), node{})
		value := rapid.SliceOfN(rapid.SampledFrom(pool), 0, 6).Draw(t, "value")
		got := *Pack(&value).Unpack()
		if !reflect.DeepEqual(got, value) {
			t.Fatalf("got %+v", got)
		}
		for i, n := range got {
			if n.Shared != value[i].Shared || i > 0 && (n.Own != nil && n.Own == got[i-1].Own || len(n.Words) > 0 && len(got[i-1].Words) > 0 && &n.Words[0] == &got[i-1].Words[0]) {
				t.Fatalf("element %d shares the wrong things", i)
			}
		}
	})
}

func TestInterfacesAndUnexportedFields(t *testing.T) {
	type hidden struct {
		held   any
		number float64
	}
	value := []hidden{{"a", 1.5}, {nil, 0}, {3, -1}}
	if got := *Pack(&value).Unpack(); !reflect.DeepEqual(got, value) {
		t.Errorf("got %+v", got)
	}
}
