// The shapes of the page's data, and the part of dygraphs that it uses. Only the type checker reads this.
// Times are Unix milliseconds.

interface Period { first: number; last: number }
type Scale = (value: number) => number;
type Child = Node | string | Child[];

// From status_json.cpp and report.cpp.
interface Finding { kind: string; level: string; text: string; advice: string }
interface Tally { stored: number; pending: number; lost: number; duplicates: number; pruned: number }
interface ChildStatus { child: string; presence: string; last_heard: number | null }
interface Device extends Tally {
  device: string;
  presence: string;
  last_heard: number | null;
  expected_every_ms: number;
  stated?: { on_events: boolean };
  freshness: string;
  newest_ts: number | null;
  newest_time_quality: string | null;
  delay_ms: number | null;
  backlog_age_ms: number | null;
  refusals: { count: number }[];
  damaged_messages: number;
  heartbeat: { free_bytes: number } | null;
  findings: Finding[];
  children: ChildStatus[];
}
interface Fleet {
  now: number;
  live_within_ms: number;
  attention: number;
  notice: string;
  total: Tally & Record<"presence" | "children", Record<string, number>>;
  devices: Device[];
}
interface Scope extends Period { devices: number; lane: string; child: string; from: number; to: number | null }

// From charts.cpp and columns.cpp. A value is null for a break in the line, and "" where the key was not mentioned.
type Value = number | null | "";
interface KeyColumns { scale: number; values: Value[]; later_values?: Value[] }
interface Columns extends Record<"first" | "span" | "after_pause" | "error_s" | "live" | "backfilled" | "estimated", number[]> {
  by_key: KeyColumns[];
}
interface LaneFacts { name: string; newest: string; keys: string[]; more_keys: boolean; thinned: boolean }

// From hole_data.cpp. A silence, and any hole of a child, has no count and no lane. A refusal has no seqs.
interface HoleFacts extends Record<"from" | "to" | "count" | "first_seq" | "next_seq", number> {
  kind: string; text: string; is_from_guess: boolean; lane: string; stream: string;
}

// As the page holds them.
interface Point extends Period { index: number; arrivals: number[]; count: number; error_s: number; after_break: boolean }
interface Hole extends HoleFacts, Period { is_drawn: boolean }
interface Lane extends LaneFacts { points: Point[]; holes: Hole[]; by_key: KeyColumns[] }
interface Readings { lanes: Lane[]; holes: Hole[] } // of a device or a child
interface ListedChild extends ChildStatus, Readings {}
interface ChildrenView { now: number; whole: Period; sections_of(readings: Readings): Child; draw(): void }
type GraphRow = [Date, ...(number | null)[]];

declare class Dygraph {
  constructor(element: HTMLElement, rows: GraphRow[], options: object);
  updateOptions(options: object): void;
  resize(): void;
  toDomXCoord(time: number): number;
}

// TypeScript 4.8 does not know it yet.
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
