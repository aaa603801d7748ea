package poststore

import "github.com/millrace/millrace/internal/eventlog"

// The store's own kinds of event.
const (
	// PostFiled puts a post that a stream matched into the feed that Body names.
	PostFiled eventlog.Kind = 9
	// PostsExpired takes posts out of the store whose time there had ended by the moment in Body.
	PostsExpired eventlog.Kind = 15
	// Annotated sets an annotation. See [AnnotationKind].
	Annotated eventlog.Kind = 23
	// PostFiledInPast is PostFiled at the post's own key.
	PostFiledInPast eventlog.Kind = 26
	// FeedStubKept holds the feed stub of a post that is about to be filed.
	FeedStubKept eventlog.Kind = 65
)

// Kinds declares them to the log.
func Kinds() []eventlog.KindSpec {
	return []eventlog.KindSpec{
		{Kind: PostFiled, Name: "post filed", Admission: eventlog.Derived, MayLag: true},
		{Kind: PostFiledInPast, Name: "post filed in the past", Admission: eventlog.Derived, MayLag: true},
		{Kind: FeedStubKept, Name: "feed stub kept", Admission: eventlog.Derived, MayLag: true},
		{Kind: PostsExpired, Name: "posts expired", Admission: eventlog.Removal, MayLag: true},
		{Kind: Annotated, Name: "annotated by a network", Admission: eventlog.Removal},
	}
}
