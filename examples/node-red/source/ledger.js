// Settles batches in one file of JSON Lines. All that it knows is read from that file, so nothing can disagree with it
// after a crash, and a file restored from an older copy lowers `through`.

const qualities = ["received", "estimated", "synced"];

/** What the file has of one stream. */
class StreamState {
  /** Stored or lost. */
  settled = new SeqSet();
  /** @type {Record<number, number | undefined>} By seq, where the reading's latest line starts. */
  offsets = [];
  /** @type {Set<string>} */
  conflicts = new Set();
}

/**
 * As `larder receive` decides: docs/operators/receiver.md.
 * @param {Reading} copy
 * @param {Entry} stored
 */
function hasBetterTime(copy, stored) {
  if (copy.isRevised) return copy.time === "received" ? stored.time === "synced" : copy.ts !== stored.ts || copy.time !== stored.time;
  if (copy.time === "synced" && stored.time === "synced") return Math.abs(copy.ts - stored.ts) > 2000;
  return qualities.indexOf(copy.time) > qualities.indexOf(stored.time);
}

class Ledger {
  /** @type {Map<string, StreamState>} */
  streams = new Map();
  unreadable = 0;

  /** @param {string} file */
  constructor(file) {
    this.file = new LineFile(file, (text, offset) => {
      if (offset === 0 && !canStartEntry(text)) throw new Error(`${file} holds something else`);
      this.note(text, offset);
    });
  }

  /** @param {StreamKey} key */
  stateOf({ device, lane, stream }) {
    const name = `${device}/${lane}/${stream}`;
    const state = this.streams.get(name) ?? new StreamState();
    this.streams.set(name, state);
    return state;
  }

  /**
   * A damaged line counts for nothing, so `through` stops before it and the device sends that reading again.
   * @param {string} text
   * @param {number} offset
   */
  note(text, offset) {
    const entry = /** @type {Entry | undefined} */ (parsed(text));
    if (entry?.kind === "reading" || entry?.kind === "retimed") {
      const state = this.stateOf(entry);
      state.settled.add(entry.seq, entry.seq);
      state.offsets[entry.seq] = offset;
    } else if (entry?.kind === "lost") {
      this.stateOf(entry).settled.add(entry.first, entry.last);
    } else if (entry?.kind === "conflict") {
      this.stateOf(entry).conflicts.add(`${entry.seq} ${membersOf(text).get("values")}`);
    } else {
      ++this.unreadable;
    }
  }

  /**
   * Returns `through`, once all that is new in the batch is on the disk.
   * @param {StreamKey} key
   * @param {Batch} batch
   * @param {number} now
   */
  settle(key, batch, now) {
    const state = this.stateOf(key);
    const lines = [];
    const inBatch = new SeqSet();
    /** @type {Map<number, string>} */
    const fresh = new Map();
    for (const reading of batch.readings) {
      const offset = state.offsets[reading.seq];
      const stored = fresh.get(reading.seq) ?? (offset === undefined ? undefined : this.file.lineAt(offset));
      const line = lineFor(key, reading, stored, state, now);
      if (line !== undefined) lines.push(line);
      if (line !== undefined && stored === undefined) fresh.set(reading.seq, line);
      inBatch.add(reading.seq, reading.seq);
    }
    for (const loss of batch.losses) {
      const ranges = state.settled.gaps(loss.first, loss.last).flatMap((gap) => inBatch.gaps(gap.first, gap.last));
      for (const range of ranges) lines.push(JSON.stringify({ kind: "lost", ...key, ...loss, ...range, received_at: now }));
      inBatch.add(loss.first, loss.last);
    }
    this.append(lines);
    return state.settled.through();
  }

  /** @param {string[]} lines */
  append(lines) {
    if (lines.length === 0) return;
    let offset = this.file.size;
    this.file.append(lines.join("\n") + "\n");
    for (const line of lines) {
      this.note(line, offset);
      offset += Buffer.from(line).length + 1;
    }
  }
}

/**
 * The line that a reading adds, given the one that its seq has already. Undefined for a mere repeat.
 * @param {StreamKey} key
 * @param {Reading} reading
 * @param {string | undefined} storedLine
 * @param {StreamState} state
 * @param {number} now
 */
function lineFor(key, reading, storedLine, state, now) {
  const { seq, ts, time, device_ts, values } = reading;
  /** @param {object} changes */
  const line = (changes) => {
    const head = JSON.stringify({ kind: "reading", ...key, seq, ts, time, device_ts, received_at: now, ...changes });
    return `${head.slice(0, -1)},"values":${values}}`;
  };
  const stored = /** @type {Entry | undefined} */ (parsed(storedLine));
  if (storedLine === undefined || stored === undefined) return line({});
  const areTimesApart = time === "synced" && stored.time === "synced" && Math.abs(ts - stored.ts) > 60000;
  if (areTimesApart || membersOf(storedLine).get("values") !== values) {
    return state.conflicts.has(`${seq} ${values}`) ? undefined : line({ kind: "conflict" });
  }
  if (!hasBetterTime(reading, stored)) return undefined;
  // A revision to an impossible time shows only that the stored one is not proven.
  return line(time === "received" ? { kind: "retimed", ts: stored.ts, time: "estimated" } : { kind: "retimed" });
}
