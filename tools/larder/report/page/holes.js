// The holes that `larder coverage` finds: where they are drawn, and what is said of them. The words give what is known,
// `from` and `to`. The band, from `first` to `last`, is the part of that time in which the hole is drawn.

const HOLES_AT_ONCE = 10;
/** In the order of painting. */
const HOLE_KINDS = ["silent", "pending", "refused", "lost"];

/** @param {HoleFacts} hole */
const seq_after = (hole) => hole.first_seq + hole.count;

/**
 * Groups the holes whose seqs follow each other. They lie between the same two readings.
 * @param {HoleFacts[]} holes
 */
function adjoining(holes) {
  /** @type {Map<string, HoleFacts[]>} By the seq that would continue each. */
  const ends = new Map();
  return [...holes].sort((a, b) => a.first_seq - b.first_seq).flatMap((hole) => {
    const group = ends.get(`${hole.lane} ${hole.stream} ${hole.first_seq}`) ?? [];
    if (hole.first_seq) ends.set(`${hole.lane} ${hole.stream} ${seq_after(hole)}`, group);
    return group.push(hole) === 1 ? [group] : [];
  });
}

/**
 * Holes that adjoin share their time by their counts. Those in a silence are too few to explain it, so they are only a
 * mark at its start: one reading that a power cut tore must not look like three lost days.
 * @param {HoleFacts[]} holes
 * @returns {Hole[]} The earliest first.
 */
function place_holes(holes) {
  const silences = holes.filter(({ kind }) => kind === "silent");
  return adjoining(holes).flatMap((group) => {
    const [{ from, count, is_from_guess, next_seq }] = group, final = group[group.length - 1];
    const is_mark = count > 0 && silences.some((silence) => silence.from <= from && from < silence.to);
    const time_at = scale({ first: 0, last: sum_of(group.map((hole) => hole.count || 1)) },
      { first: from, last: is_mark ? from : final.to });
    // With the readings on both sides pruned, it may be any time before the oldest that is left.
    const is_drawn = !is_from_guess || next_seq <= seq_after(final);
    let passed = 0;
    return group.map((hole) => ({ ...hole, is_drawn, first: time_at(passed), last: time_at((passed += hole.count || 1)) }));
  }).sort((a, b) => a.first - b.first);
}

/** @param {Hole} hole */
const fate_text = ({ kind, text }) => `${kind[0].toUpperCase()}${kind.slice(1)}: ${text}`;
/** @param {Hole} hole */
function when_text({ from, to, is_from_guess }) {
  if (is_from_guess) return `Before ${moment_text(to)}`;
  return `${from === to ? "About" : "Between"} ${period_text(from, to, "and")}`;
}
/** @param {Hole} hole */
function where_text(hole) {
  if (!hole.lane) return `For ${duration_text(hole.to - hole.from)}`;
  if (!hole.first_seq) return `Lane ${hole.lane}`;
  const first = count_text(hole.first_seq);
  return `Lane ${hole.lane}, ${hole.count === 1 ? `seq ${first}` : `seqs ${first} to ${count_text(seq_after(hole) - 1)}`}`;
}
/** @param {Hole} hole */
const hole_text = (hole) => `${fate_text(hole)}. ${when_text(hole)}`;

/** @param {Hole[]} holes */
function holes_summary(holes) {
  /** @type {(kind: string, size: (hole: Hole) => number) => number} */
  const total = (kind, size) => sum_of(holes.filter((hole) => hole.kind === kind).map(size));
  const readings = counts_text(["lost", "refused", "pending"].map((kind) => [kind, total(kind, ({ count }) => count)]));
  const silent_ms = total("silent", ({ from, to }) => to - from);
  return [readings, silent_ms && `silent for ${duration_text(silent_ms)}`].filter(Boolean).join(", ");
}

/**
 * @param {Hole[]} holes
 * @param {LaneChart[]} charts A hole that one of them draws is a button that leads there.
 */
function holes_section(holes, charts) {
  if (!holes.length) return [];
  const newest_first = [...holes].reverse(), list = html("ul");
  /** @param {Hole} hole */
  function item(hole) {
    const chart = charts.find(({ lane }) => lane.holes.includes(hole));
    return html("li", {}, html("span", {}, chart ? button(fate_text(hole), () => chart.show_hole(hole)) : fate_text(hole)),
      html("span", {}, when_text(hole)), html("span", { class: "quiet" }, where_text(hole)));
  }
  const more = button("", () => {
    fill(list, {}, newest_first.slice(list.children.length, 10 * list.children.length || HOLES_AT_ONCE).map(item));
    offer_more(more, holes.length - list.children.length);
  });
  more.click();
  return html("section", { class: "holes" },
    html("div", { class: "cluster" }, html("h3", {}, plural(holes.length, "hole")), note(holes_summary(holes))), list, more);
}
