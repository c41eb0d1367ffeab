// The shapes of the page's data, and the part of dygraphs that it uses. Only the type checker reads this.
// Times are Unix milliseconds.

interface Period { first: number; last: number }
type Scale = (value: number) => number;
type Child = Node | string | Child[];

// From status_json.cpp and report.cpp.
interface Finding { kind: string; level: string; text: string; advice: string }
interface Tally { stored: number; pending: number; lost: number; gaps: number; duplicates: number; pruned: number }
interface ChildStatus { child: string; presence: string; last_heard: number | null }
interface Device extends Tally {
  device: string;
  presence: string;
  last_heard: number | null;
  expected_every_ms: number;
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
interface Fleet extends Period {
  now: number;
  live_within_ms: number;
  attention: number;
  notice: string;
  total: Tally & Record<"presence" | "children", Record<string, number>>;
  devices: Device[];
}

// From charts.cpp and columns.cpp. A value is null for a break in the line, and "" where the key was not mentioned.
type Value = number | null | "";
interface KeyColumns { scale: number; values: Value[]; later_values?: Value[] }
interface SeqGap {
  stream: string; first_seq: number; last_seq: number; next_seq: number; reason: string; cause: string; from: number; to: number;
}
interface Columns extends Record<"first" | "span" | "error_s" | "live" | "backfilled" | "estimated", number[]> {
  by_key: KeyColumns[];
}
interface LaneColumns extends Columns { gaps: SeqGap[] }
interface LaneFacts { name: string; newest: string; keys: string[]; more_keys: boolean; thinned: boolean }

// As the page holds them.
interface Point extends Period { index: number; arrivals: number[]; count: number; error_s: number; after_break: boolean }
interface Gap extends SeqGap, Period { kind: "lost" | "pending"; count: number; is_drawn: boolean }
interface Lane extends LaneFacts { points: Point[]; gaps: Gap[]; by_key: KeyColumns[] }
interface ChildLane extends Lane { child: string }
interface ListedChild extends ChildStatus { lanes: ChildLane[] }
interface ChildrenView { now: number; whole: Period; add_chart(lane: Lane): LaneChart; draw(): void }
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
