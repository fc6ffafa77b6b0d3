package render

// A Verdict is a page's answer, in a few words.
type Verdict struct {
	Text string
	Tone Tone
}

// A Claim is a paragraph that leads to its evidence.
type Claim struct {
	Text string
	// Functions are those that it mentions. One whose name is a plain word is linked only if it is listed.
	Functions []string
	Evidence  []Link
}

// A Link leads to the Fold of an ID.
type Link struct{ Text, To string }

// Cards stand side by side where there is room.
type Cards []Section

// A Fold is a part of a page that opens on demand.
type Fold struct {
	// ID is in the address, and holds only letters, digits and hyphens.
	ID, Title string
	// Gist says what is inside while it is closed.
	Gist   string
	Open   bool
	Blocks []Block
}

// A Comparison is the sides that some figures and tables have in common.
type Comparison struct {
	// Scope tells it from the page's other comparisons. What has none belongs to them all.
	Scope string `json:"scope"`
	// Seconds is the time that a share of 1 stands for on each side, if that is known.
	Seconds []float64 `json:"seconds"`
}

// About makes each row of a table a part of a function's place: the panel, to
// which every mention of the function leads, that gathers all that a page knows of it.
type About struct {
	Comparison
	// Column holds the labels, and Functions has the name that is in each.
	Column    int
	Functions []string
	// Topic is empty where the rows lead to the places, but add nothing to them.
	Topic Topic
	Title string
	// Bars are the columns, before Column, that hold one figure for each side.
	Bars []int
	// DetailTitle heads the rows of a detail, and Unquoted explains a last column of theirs that is blank.
	DetailTitle, Unquoted string
	// Hidden keeps the table to the places.
	Hidden bool
}

// A Topic is a column of a function's place.
type Topic string

// The topics.
const (
	TimeTopic     Topic = "time"
	HeatTopic     Topic = "heat"
	CompilerTopic Topic = "compiler"
)

func (Verdict) block() {}
func (Claim) block()   {}
func (Cards) block()   {}
func (Fold) block()    {}
