// Readings that are lost or pending: where they are drawn, and what is said of them. They have no time of their own.
// The words give only what is proved, `from` and `to`. A band is as long as the readings would take at the lane's pace.

const GAPS_AT_ONCE = 20;

/** @param {SeqGap} gap */
const seqs_in = (gap) => gap.last_seq - gap.first_seq + 1;

/**
 * Groups the gaps that have no stored reading between them.
 * @param {SeqGap[]} gaps
 */
function adjoining(gaps) {
  /** @type {SeqGap[][]} */
  const groups = [];
  gaps.forEach((gap, i) => {
    if (gaps[i - 1]?.stream !== gap.stream || gaps[i - 1].last_seq + 1 !== gap.first_seq) groups.push([]);
    groups[groups.length - 1].push(gap);
  });
  return groups;
}

/**
 * @param {SeqGap[]} group
 * @param {Point[]} points
 * @param {number} pace
 * @returns {Period}
 */
function band_of(group, points, pace) {
  const from = group[0].from, to = group.reduce((latest, gap) => Math.max(latest, gap.to), 0);
  const needed = (sum_of(group.map(seqs_in)) + 1) * pace;
  if (from) return { first: from, last: to - from <= 2 * needed ? to : from + needed };
  // At the start of a stream, it stops at an older stream's readings, and never takes more than half of the chart.
  const older = points.filter((point) => point.last < to).at(-1);
  const room = older ? to - older.last : (points.at(-1)?.last ?? to) - to;
  return { first: to - Math.min(needed, room), last: to };
}

/** @type {(gaps: SeqGap[], points: Point[]) => Gap[]} */
const place_gaps = (gaps, points) => {
  if (!gaps.length) return [];
  const pace = median_of(points.slice(1).map((point, i) => (point.first - points[i].first) / points[i].count));
  return adjoining(gaps).flatMap((group) => {
    const seqs = { first: group[0].first_seq - 1, last: group[group.length - 1].last_seq };
    // With the readings on both sides pruned, it may be any time before the oldest that is left.
    const is_drawn = group[0].from !== 0 || group[0].next_seq <= seqs.last + 1;
    const time_after = is_drawn ? scale(seqs, band_of(group, points, pace)) : () => Infinity;
    return group.map((gap) => /** @type {Gap} */ ({
      ...gap,
      kind: gap.reason ? "lost" : "pending",
      count: seqs_in(gap),
      is_drawn,
      first: Math.min(time_after(gap.first_seq - 1), gap.to),
      last: Math.min(time_after(gap.last_seq), gap.to),
    }));
  }).sort((a, b) => a.first - b.first);
};

/** @param {Gap} gap */
const seqs_text = (gap) =>
  (gap.count === 1 ? `Seq ${count_text(gap.first_seq)}` : `Seqs ${count_text(gap.first_seq)} to ${count_text(gap.last_seq)}`);
/** @param {Gap} gap */
const fate_text = (gap) => `${count_text(gap.count)} ${gap.kind}: ${gap.reason ? gap.cause : "still on the device"}`;
/** @param {Gap} gap */
function when_text({ from, to }) {
  if (!from) return `Before ${moment_text(to)}`;
  return `${from === to ? "About" : "Between"} ${period_text(from, to, "and")}`;
}
/** @param {Gap} gap */
const gap_text = (gap) => `${seqs_text(gap)}, ${fate_text(gap)}. ${when_text(gap)}`;

/**
 * @param {Gap[]} gaps
 * @param {((gap: Gap) => void)=} show Absent if there is no chart to show a gap in.
 */
function gap_list(gaps, show) {
  const list = html("ul", { class: "gaps", "aria-label": "Missing readings" });
  /** @param {Gap} gap */
  const item = (gap) => html("li", {},
    html("span", {}, show && gap.is_drawn ? button(seqs_text(gap), () => show(gap)) : seqs_text(gap)),
    html("span", { title: gap.reason }, fate_text(gap)),
    html("span", { class: "quiet" }, when_text(gap)));
  const more = button("", () => {
    fill(list, {}, gaps.slice(list.children.length, 5 * list.children.length || GAPS_AT_ONCE).map(item));
    offer_more(more, gaps.length - list.children.length);
  });
  more.click();
  return [list, more];
}
