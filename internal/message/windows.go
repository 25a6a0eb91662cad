package message

// Why a Windows file is not opened.
const (
	ManagedAssembly Key = "pe-managed"
	PEOtherMachine  Key = "pe-other-machine"
	PDBPortable     Key = "pdb-portable"
	PDBFastLink     Key = "pdb-fastlink"
	PDBTooOld       Key = "pdb-too-old"
	PDBOfCompiler   Key = "pdb-of-compiler"
)

// Why a PDB has less than a function and a line for an address.
const (
	PDBNearestPublic Key = "pdb-nearest-public"
	PDBNoLinesHere   Key = "pdb-no-lines-here"
)
