package render

// A Figure is a picture, which only HTML shows.
type Figure struct {
	Title string
	// Caption says how to read it.
	Caption string
	Plot    Plot
}

// A Plot is a *Flame, *Scatter, *Runs or *Intervals.
type Plot interface {
	kind() string
	// functions are those that it names.
	functions() []string
	// data is what the page's script draws.
	data(*mentions) any
}

// A Label is a text that names a function, perhaps with what tells it from others.
type Label struct{ Text, Function string }

// A Trend says how a share changed from the first side to the second. Its
// negative is the same change the other way.
type Trend int8

// The trends.
const (
	Steady Trend = iota
	Grew
	Doubled
	Appeared
)

// A Flame is a tree of stacks, stored by column. Node 0 is the root, and
// parents precede their children.
type Flame struct {
	Labels []Label `json:"-"`
	// Name indexes Labels, and Parent the nodes.
	Name   []int32 `json:"name"`
	Parent []int32 `json:"parent"`
	// Sides has one or two entries. With two, there is a Trend for each node.
	Sides []FlameSide `json:"sides"`
	Trend []Trend     `json:"trend"`
	// Flat is set where the first level holds every function, for lack of call chains.
	Flat bool `json:"flat"`
	// Steady says in the legend what that trend means.
	Steady string `json:"steady"`
	// ByCost is set where a trend is that of a node's cost, and not of its share.
	ByCost bool `json:"byCost"`
	// Broken is the label under which broken stacks hang, or 0.
	Broken int32 `json:"broken"`
	Comparison
}

// A FlameSide is one profile's part of each node of a Flame.
type FlameSide struct {
	Name string `json:"name"`
	// Share includes callees. It is NaN where it is unknown.
	Share Numbers `json:"share"`
	// Inlined is the fraction of the share in which the node was inlined into its parent.
	Inlined Numbers `json:"inlined"`
}

// A Scatter plots shares on one side against those on another.
type Scatter struct {
	Sides  [2]string `json:"sides"`
	Points []Point   `json:"-"`
	// Band is the upper edge of the noise around the diagonal, as ascending
	// points. It is empty where the noise is unknown.
	Band [][2]float64 `json:"band"`
	Comparison
}

// A Point is one row of a Scatter.
type Point struct {
	Label  Label      `json:"-"`
	Shares [2]float64 `json:"shares"`
	// Real is Grew or its negative for a change that passed its test.
	Real Trend `json:"real"`
}

// Runs shows measurements, in a panel with its own axis for each subject.
type Runs struct {
	Panels []Panel `json:"panels"`
	// First is the number of panels to show at first.
	First int `json:"first"`
}

// A Panel is the sides of one subject.
type Panel struct {
	Title  string   `json:"title"`
	Unit   string   `json:"unit"`
	Series []Series `json:"series"`
}

// A Series is one side's runs. It may have a mean but no values.
type Series struct {
	Label    string      `json:"label"`
	Values   []float64   `json:"values"`
	Mean     float64     `json:"mean"`
	Interval *[2]float64 `json:"interval"`
	// Summary says in words what the marks show.
	Summary string `json:"summary"`
}

// Intervals shows estimates on one axis, on which 0.05 is +5%.
type Intervals struct {
	Rows []Estimate `json:"-"`
	// First is the number of rows to show at first, or 0 for all.
	First int    `json:"first"`
	Axis  string `json:"axis"`
	// Bars is set where the values are parts of a whole, which need no axis.
	Bars bool `json:"bars"`
	// Band is the distance from zero within which a value does not matter.
	Band float64 `json:"band"`
	// Records are the functions that the rows of a bisection take, and Culprits index them.
	Records  []string `json:"-"`
	Culprits []int    `json:"-"`
}

// An Estimate is one row of Intervals.
type Estimate struct {
	Label Label
	Note  string
	// Evidence is the ID of the Fold that the label leads to, or empty.
	Evidence string
	// Value's text is shown even where it is no number.
	Value    Cell
	Interval *[2]float64
	// Range says the interval in words.
	Range string
	// Taken lists ranges of Records, each with its first and last index.
	Taken [][2]int
}
