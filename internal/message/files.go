package message

// Inputs that could not be read.
const (
	FileMissing    Key = "file-missing"
	FileUnreadable Key = "file-unreadable"
	FileVanished   Key = "file-vanished"
	FileChanged    Key = "file-changed"
	FileSpecial    Key = "file-special"
	FileDeadLink   Key = "file-dead-link"
	FolderEmpty    Key = "folder-empty"
	FolderLoop     Key = "folder-loop"
)

// Inputs that are neither logs nor symbols.
const (
	FileEmpty    Key = "file-empty"
	FileZeros    Key = "file-zeros"
	FilePicture  Key = "file-picture"
	FileDocument Key = "file-document"
	FileUnknown  Key = "file-unknown"
)

// Formats that are recognised and not read.
const (
	FileStaticLibrary Key = "file-static-library"
	FilePacked        Key = "file-packed"
)

// Archives and compressed files.
const (
	ArchiveEmpty       Key = "archive-empty"
	ArchiveEncrypted   Key = "archive-encrypted"
	ArchiveNoDirectory Key = "archive-no-directory"
	ArchiveOverlaps    Key = "archive-overlaps"
	ArchiveMethod      Key = "archive-method"
	ArchiveSparse      Key = "archive-sparse"
	FileCutShort       Key = "file-cut-short"
	FileChecksum       Key = "file-checksum"
	FileDamaged        Key = "file-damaged"
)

// Limits on inputs.
const (
	LimitDepth     Key = "limit-depth"
	LimitEntries   Key = "limit-entries"
	LimitSize      Key = "limit-size"
	LimitSizeInAll Key = "limit-size-in-all"
	LimitRatio     Key = "limit-ratio"
	LimitPipe      Key = "limit-pipe"
	LimitZeros     Key = "limit-zeros"
)
