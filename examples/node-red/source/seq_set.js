// A set of seqs, kept as runs, so that a million in a row cost no more than one.

class SeqSet {
  /** @type {{first: number, last: number}[]} Ascending, and no two touch. */
  runs = [];

  /**
   * @param {number} first
   * @param {number} last
   */
  add(first, last) {
    const from = this.indexReaching(first - 1);
    let to = from;
    while (to < this.runs.length && this.runs[to].first <= last + 1) ++to;
    const run = to === from ? { first, last }
      : { first: Math.min(first, this.runs[from].first), last: Math.max(last, this.runs[to - 1].last) };
    this.runs.splice(from, to - from, run);
  }

  /**
   * The parts of a range that are not in the set.
   * @param {number} first
   * @param {number} last
   */
  gaps(first, last) {
    const gaps = [];
    for (let i = this.indexReaching(first), next = first; next <= last; ++i) {
      const run = this.runs[i] ?? { first: Infinity, last: Infinity };
      if (run.first > next) gaps.push({ first: next, last: Math.min(last, run.first - 1) });
      next = run.last + 1;
    }
    return gaps;
  }

  /** Every seq from 1 to this one is in the set. */
  through() {
    return this.runs[0]?.first === 1 ? this.runs[0].last : 0;
  }

  /**
   * The index of the first run that ends at `seq` or later.
   * @param {number} seq
   */
  indexReaching(seq) {
    let low = 0;
    for (let high = this.runs.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.runs[middle].last < seq) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
