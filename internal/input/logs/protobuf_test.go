package logs

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// encoded encodes pairs of a field number and its value: an int, a string or a message.
func encoded(pairs ...any) (out []byte) {
	for i := 0; i < len(pairs); i += 2 {
		field := protowire.Number(pairs[i].(int))
		switch value := pairs[i+1].(type) {
		case int:
			out = protowire.AppendVarint(protowire.AppendTag(out, field, protowire.VarintType), uint64(value))
		case string:
			out = protowire.AppendString(protowire.AppendTag(out, field, protowire.BytesType), value)
		case []byte:
			out = protowire.AppendBytes(protowire.AppendTag(out, field, protowire.BytesType), value)
		}
	}
	return out
}

// The field numbers are those of debuggerd's tombstone.proto. The threads are a map, and so in any order.
var protobufSample = encoded(
	1, 1, 2, "acme/heron/heron:14/AB1C/1:user/release-keys", 4, "2025-05-19 14:22:08.417375754+0200", 5, 4821, 6, 4860, 7, 10123,
	9, "org.fernway.atlas", 10, encoded(1, 11, 2, "SIGSEGV", 3, 9, 4, "SEGV_MTESERR", 8, 1, 9, 0x7a10), 14, "no tile",
	15, encoded(1, "[MTE]: Use After Free", 2, encoded(1, 1, 2, 1, 3, encoded(
		1, 0x7a00, 2, 32, 3, 4821, 4, encoded(1, 0x100, 6, "/data/libtile.so"), 5, 4860, 6, encoded(1, 0x200, 6, "/data/libtile.so"),
	))),
	16, encoded(1, 4821, 2, encoded(1, 4821, 2, "main", 4, encoded(1, 0x5b6f0, 4, "poll", 5, 8, 6, "/apex/libc.so"))),
	16, encoded(1, 4860, 2, encoded(
		1, 4860, 2, "TileWorker", 3, encoded(1, "x0"), 3, encoded(1, "pc", 2, 0x7b408db98),
		4, encoded(1, 0x8db98, 2, 0x7b408db98, 4, "tile::Cache::evict(bool)", 5, 212, 6, "/data/base.apk!libtile.so", 7, 0x54000, 8, "83CC"),
		4, encoded(1, 0x8dc10, 6, "/data/libtile.so"),
		5, encoded(1, "x0", 3, 0x7a00, 4, "\x01\x02"),
	)),
	17, encoded(1, 0x7b4000000, 2, 0x7b4100000, 3, 0x1000, 4, 1, 6, 1, 7, "/data/libtile.so", 8, "aa55"),
	99, "a field of a later version",
)

func TestProtobuf(t *testing.T) {
	c, err := ReadProtobuf(bytes.NewReader(protobufSample))
	if err != nil {
		t.Fatal(err)
	}
	assertSame(t, "crash", `tombstone-protobuf signal=SIGSEGV code=SEGV_MTESERR fault=0x7a10 abi=arm64 os=Android version=14 device=acme heron `+
		`time=2025-05-19 14:22:08.417 process=org.fernway.atlas pid=4821 uid=10123
  message "no tile"
  cause [MTE]: Use After Free
  stack "TileWorker" crashed=true tid=4860
    registers x0=0x0 pc=0x7b408db98
    - libtile.so 0x8db98 android exact {tile::Cache::evict(bool)+0xd4} absolute=0x7b408db98 offset=0x54000 id=83cc
    - libtile.so 0x8dc10 android call id=aa55
  stack "deallocated by thread 4860" role=deallocation tid=4860
    - libtile.so 0x200 android call id=aa55
  stack "allocated by thread 4821" role=allocation tid=4821
    - libtile.so 0x100 android call id=aa55
  stack "main" tid=4821
    - libc.so 0x5b6f0 android exact {poll+0x8}
  map 0x7b4000000 end=0x7b4100000 offset=0x1000 perms=r-x path=/data/libtile.so id=aa55
  memory 0x7a00 0102
`, describe([]*crash.Crash{c}))
}

func TestProtobufWithNoArchitectureIsARM(t *testing.T) {
	c, err := ReadProtobuf(bytes.NewReader(protobufSample[len(encoded(1, 1)):]))
	if err != nil || c.ABI != arch.ARM {
		t.Errorf("got %+v and the error %v", c, err)
	}
}

func TestProtobufCutShort(t *testing.T) {
	c, err := ReadProtobuf(bytes.NewReader(protobufSample[:len(protobufSample)-1]))
	if err != nil || !hasNote(c, message.LogProtobufCut) || len(c.CrashedStack().Frames) != 2 {
		t.Errorf("cut after its threads: got %+v and the error %v", c, err)
	}
	_, err = ReadProtobuf(bytes.NewReader(protobufSample[:20]))
	assertSays(t, message.LogProtobufDamaged, err)
}

func TestProtobufTooLarge(t *testing.T) {
	_, err := ReadProtobuf(endless(8))
	assertSays(t, message.LogProtobufTooLarge, err)
}

func FuzzProtobuf(f *testing.F) {
	f.Add(protobufSample)
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := ReadProtobuf(bytes.NewReader(data)); err == nil {
			assertSound(t, c)
		} else {
			assertSays(t, message.LogProtobufDamaged, err)
		}
	})
}
