// The data that package render embeds: see figure.go and html_table.go.

declare const d3: typeof import("../third_party/d3/entry.js");

type Box<E extends Element = any> = import("d3-selection").Selection<E, any, any, any>;

interface ColumnData {
  name: string;
  numeric: boolean;
  text?: string[];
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
}

interface FlameData {
  names: string[];
  name: number[];
  parent: number[];
  sides: { name: string; share: (number | null)[]; inlined: (number | null)[] }[];
  trend: number[] | null;
  steady: string;
  flat: boolean;
}

/** A node of a flame graph. Its data is its index in the columns of FlameData. */
type Frame = import("d3-hierarchy").HierarchyRectangularNode<number>;

interface Point {
  name: string;
  shares: [number, number];
  real: boolean;
}

interface ScatterData {
  sides: [string, string];
  points: Point[];
  band: [number, number][];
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
