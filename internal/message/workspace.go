package message

// Why an input was not used.
const (
	InputProblem     Key = "input-problem"
	InputEmptyFolder Key = "input-empty-folder"
	InputNoCrash     Key = "input-no-crash"
	InputPlainText   Key = "input-plain-text"
	InputRepeat      Key = "input-repeat"
	InputAwaitsLog   Key = "input-awaits-log"
	InputNotNamed    Key = "input-not-named"

	InputUnread          Key = "input-unread"
	InputNoRoom          Key = "input-no-room"
	InputNoRoomToCompare Key = "input-no-room-to-compare"
	MemoryFull           Key = "memory-full"
)

// What the workspace is doing.
const (
	ProgressListing    Key = "progress-listing"
	ProgressRest       Key = "progress-rest"
	ProgressReading    Key = "progress-reading"
	ProgressResolving  Key = "progress-resolving"
	ProgressExplaining Key = "progress-explaining"
)
