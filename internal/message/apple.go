package message

// Why a Mach-O file cannot be opened.
const (
	MachOBadHeader Key = "mach-o-bad-header"
	MachOBigEndian Key = "mach-o-big-endian"
	MachOCore      Key = "mach-o-core"
)
