// The data that package render embeds: see figure.go, html_table.go and html_names.go.

declare const d3: typeof import("../third_party/d3/entry.js");

type Box<E extends Element = any> = import("d3-selection").Selection<E, any, any, any>;

type Scale = import("d3-scale").ScaleLinear<number, number>;

/** An element with data. */
interface Part {
  element: HTMLElement;
  kind: string;
  data: any;
}

type NameForm = "brief" | "short" | "full";

/** A short name is empty where it is the full one. */
interface NamesData {
  full: string[];
  short: string[];
}

/** The first column of a table with this names the functions. */
interface AboutData {
  scope: string;
  topic: string;
  title: string;
  bars: number[];
  seconds: number[] | null;
  detailTitle: string;
  unquoted: string;
  /** The number of each row's function, or -1. */
  functions: number[];
}

/** A table that functions' places draw on. */
interface Source {
  table: TableData;
  about: AboutData;
}

interface Entry extends Source {
  row: number;
}

interface ColumnData {
  name: string;
  numeric: boolean;
  text: string[];
  value?: (number | null)[];
  tone?: Record<number, string>;
}

interface DetailData {
  notes?: string[];
  code?: string[];
  rows?: string[][];
}

interface TableData {
  columns: ColumnData[];
  first: number;
  details: (DetailData | null)[] | null;
  detailColumns: ColumnData[] | null;
  about: AboutData | null;
}

interface FlameData {
  names: string[];
  /** The number of the function in each of names, or -1. */
  functions: number[];
  name: number[];
  parent: number[];
  sides: { name: string; share: (number | null)[]; inlined: (number | null)[] }[];
  trend: number[] | null;
  steady: string;
  flat: boolean;
  broken: number;
  byCost: boolean;
  scope: string;
  seconds: number[] | null;
}

/** A node of a flame graph. Its data is its index in the columns of FlameData. */
type Frame = import("d3-hierarchy").HierarchyRectangularNode<number>;

interface Point {
  name: string;
  shares: [number, number];
  real: number;
}

interface ScatterData {
  sides: [string, string];
  points: Point[];
  band: [number, number][];
  scope: string;
}

interface IntervalsData {
  rows: Estimate[];
  first: number;
  axis: string;
  bars: boolean;
  band: number;
  records: string[];
  culprits: number[];
}

interface Estimate {
  label: string;
  note: string;
  evidence: string;
  value: number | null;
  interval: [number, number] | null;
  text: string;
  range: string;
  tone: string;
  taken: [number, number][];
}

interface RunsData {
  panels: Panel[];
  first: number;
}

interface Panel {
  title: string;
  unit: string;
  series: { label: string; values: number[]; mean: number; interval: [number, number] | null; summary: string }[];
}
