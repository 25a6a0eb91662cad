package names

import "testing"

func TestAppleNames(t *testing.T) {
	for _, c := range []struct{ symbol, name, bare string }{
		{"-[LRShelf jarAtSlot:row:]", "-[LRShelf jarAtSlot:row:]", "-[LRShelf jarAtSlot:row:]"},
		{"+[NSString(Tides) stringWithDepth:]", "+[NSString(Tides) stringWithDepth:]", "+[NSString(Tides) stringWithDepth:]"},
		{"-[LRShelf restock].cold.1", "-[LRShelf restock].cold.1", "-[LRShelf restock]"},
		{"__19-[LRShelf restock:]_block_invoke_2", "__19-[LRShelf restock:]_block_invoke_2", "__19-[LRShelf restock:]_block_invoke_2"},
		{"$s6Larder9ShelfViewC6reloadyyF", "ShelfView.reload()", "ShelfView.reload"},
		{"_$s6Larder9ShelfViewC6reloadyyFTo", "@objc ShelfView.reload()", "ShelfView.reload"},
		{"$s6Larder3JarV4fill4withySi_tFyycfU_Tf4n_n", "specialized closure #1 in Jar.fill(with:)", "closure #1 in Jar.fill"},
		{"$s6Larder3JarV1loiySbAC_ACtFZ", "static Jar.< infix(_:_:)", "Jar.< infix"},
		{"$s6Larder3JarV4pour4intoyx_tlF", "Jar.pour<A>(into:)", "Jar.pour"},
		{"$sIeg_IeyB_TR", "thunk for @escaping @callee_guaranteed () -> ()", "thunk"},
		{"_TIFFmalloc", "_TIFFmalloc", "_TIFFmalloc"},
	} {
		if name := Demangle(c.symbol); name != c.name || Bare(name) != c.bare || Short(name) != c.name {
			t.Errorf("%s is %q, bare %q and short %q; want %q and bare %q", c.symbol, name, Bare(name), Short(name), c.name, c.bare)
		}
	}
	if Unqualified("-[LRShelf jarAtSlot:]") == Unqualified("-[LRShelf restock:]") {
		t.Error("two methods have one unqualified name")
	}
}
