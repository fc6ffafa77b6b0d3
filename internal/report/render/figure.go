package render

// A Figure is a picture, which only HTML shows.
type Figure struct {
	Title string
	// Caption says how to read it.
	Caption string
	Plot    Plot
}

// A Plot is a *Flame, *Scatter or *Runs. Its JSON is what the page's script draws.
type Plot interface{ kind() string }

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
	Names []string `json:"names"`
	// Name indexes Names, and Parent the nodes.
	Name   []int32 `json:"name"`
	Parent []int32 `json:"parent"`
	// Sides has one or two entries. With two, there is a Trend for each node.
	Sides []FlameSide `json:"sides"`
	Trend []Trend     `json:"trend"`
	// Flat is set where the first level holds every function, for lack of call chains.
	Flat bool `json:"flat"`
	// Steady says in the legend what that trend means.
	Steady string `json:"steady"`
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
	Points []Point   `json:"points"`
	// Band is the upper edge of the noise around the diagonal, as ascending
	// points. It is empty where the noise is unknown.
	Band [][2]float64 `json:"band"`
}

// A Point is one row of a Scatter.
type Point struct {
	Name   string     `json:"name"`
	Shares [2]float64 `json:"shares"`
	// Real is set for a change that passed its test.
	Real bool `json:"real"`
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

func (*Flame) kind() string   { return "flame" }
func (*Scatter) kind() string { return "scatter" }
func (*Runs) kind() string    { return "runs" }
