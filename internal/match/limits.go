package match

const (

	// Among up to fewFiles files, any may be a renamed library, so every SONAME is read.
	// Among up to maxGuessedFiles, that is done for the user's modules that no file is named for.
	fewFiles = 8
	// maxGuessedFiles is also how many files are tried on frames that name no module.
	maxGuessedFiles = 128
	// maxListedFiles is how many unused files the report lists for one module.
	maxListedFiles = 50

	// maxScannedFunction is the size of the largest function that is searched for tail calls.
	maxScannedFunction = 64 << 10
	// maxTailCalls is how many functions are followed in search of a frame's callee.
	maxTailCalls = 32

	// maxInlineDepth is how many printed frames can share one address.
	maxInlineDepth = 64
	// maxSuggestingFrames is how many named frames suggest load addresses for one library.
	maxSuggestingFrames = 16
	// maxNamesakes is how many functions of one name may each suggest a load address.
	maxNamesakes = 1024
	// maxSearchedCode is the most code that is searched page by page for a load address.
	maxSearchedCode = 64 << 20
	// maxSearchedPages bounds that search for one crash, over all files.
	maxSearchedPages = 1 << 18
)
