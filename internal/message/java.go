package message

// What is wrong with a mapping file.
const (
	MappingTooLarge    Key = "mapping-too-large"
	MappingLineTooLong Key = "mapping-line-too-long"
	MappingCutShort    Key = "mapping-cut-short"
	MappingBadLine     Key = "mapping-bad-line"
)

// Why a mapping is used, or is not.
const (
	MappingHasID         Key = "mapping-has-id"
	MappingFits          Key = "mapping-fits"
	MappingForced        Key = "mapping-forced"
	MappingIsCopy        Key = "mapping-is-copy"
	MappingFitsToo       Key = "mapping-fits-too"
	MappingFitsLess      Key = "mapping-fits-less"
	MappingNotChosen     Key = "mapping-not-chosen"
	MappingHasOtherID    Key = "mapping-has-other-id"
	MappingLacksAll      Key = "mapping-lacks-all"
	MappingLacksClass    Key = "mapping-lacks-class"
	MappingLacksMethod   Key = "mapping-lacks-method"
	MappingLacksPosition Key = "mapping-lacks-position"
	MappingRenamesClass  Key = "mapping-renames-class"
	MappingNotNeeded     Key = "mapping-not-needed"
)

// Why a Java frame has no line, or a doubtful one.
const (
	JavaNeedsMapping    Key = "java-needs-mapping"
	JavaWrongMapping    Key = "java-wrong-mapping"
	JavaAsPrinted       Key = "java-as-printed"
	JavaSeveralMappings Key = "java-several-mappings"
	JavaUnchecked       Key = "java-unchecked"
	JavaNewerMapping    Key = "java-newer-mapping"
	JavaReadings        Key = "java-readings"
	JavaGenerated       Key = "java-generated"
	JavaNativeMethod    Key = "java-native-method"
	JavaNoPosition      Key = "java-no-position"
	JavaNoLine          Key = "java-no-line"
	JavaNotInMapping    Key = "java-not-in-mapping"
	JavaOutsideMapping  Key = "java-outside-mapping"
	JavaDeduped         Key = "java-deduped"
)

// Findings about Java exceptions, and their evidence.
const (
	JavaException     Finding = "java-exception"
	JavaNullPointer   Finding = "java-null-pointer"
	JavaOutOfMemory   Finding = "java-out-of-memory"
	JavaStackOverflow Finding = "java-stack-overflow"
	JavaLinkError     Finding = "java-link-error"
	JavaMissingMember Finding = "java-missing-member"

	JavaThrownIn   Key = "java-thrown-in"
	JavaWrappedBy  Key = "java-wrapped-by"
	JavaPending    Key = "java-pending"
	JavaAddMapping Key = "java-add-mapping"
)
