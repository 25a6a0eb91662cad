package message

// Why a log was not read, or not all of it.
const (
	LogUnreadable       Key = "log.unreadable"
	LogLineSkipped      Key = "log.line-skipped"
	LogProtobufTooLarge Key = "log.protobuf-too-large"
	LogProtobufDamaged  Key = "log.protobuf-damaged"
)

// Notes on a crash that was read.
const (
	LogHasNoStack     Key = "log.no-stack"
	LogHasOnlyNames   Key = "log.only-names"
	LogHasEmptyFrames Key = "log.empty-frames"
	LogFalseNames     Key = "log.false-names"
	LogProtobufCut    Key = "log.protobuf-cut"
	LogTextCut        Key = "log.text-cut"
	LogLineCut        Key = "log.line-cut"
	LogMessageCut     Key = "log.message-cut"
	LogFramesCut      Key = "log.frames-cut"
	LogStacksCut      Key = "log.stacks-cut"
	LogMappingsCut    Key = "log.mappings-cut"
)
