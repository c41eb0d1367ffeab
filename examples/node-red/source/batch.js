// Reads a batch of the JSON wire: docs/internals/protocol.md. A fault in the envelope throws. A fault in one record
// makes that seq a loss, `rejected`, which keeps the record's text.

const dayMs = 86400000;
const earliestMs = Date.UTC(2000, 0);

/**
 * @param {unknown} name
 * @returns {name is string}
 */
function isName(name) {
  return typeof name === "string" && /^[A-Za-z0-9_.:-]{1,64}$/.test(name);
}

/**
 * The members of a message, as text of one character for each byte.
 * @param {Buffer} payload
 */
function envelopeOf(payload) {
  if (payload.length > 4 << 20) throw new Error("it is over 4 MiB");
  const members = membersOf(payload.toString("latin1"));
  if (members.size === 0) throw new Error("it is not a JSON object; this flow does not read the compact wire");
  return members;
}

/** @param {Map<unknown, string>} envelope */
function tokenIn(envelope) {
  const token = parsed(fromUtf8(envelope.get("token") ?? ""));
  if (typeof token !== "string" || Buffer.from(token).length > 256) throw new Error("it has no token of up to 256 bytes");
  return token;
}

/**
 * Undefined if the bytes are not UTF-8.
 * @param {string} bytes
 */
function fromUtf8(bytes) {
  const text = Buffer.from(bytes, "latin1").toString();
  return Buffer.from(text).toString("latin1") === bytes ? text : undefined;
}

/**
 * @param {Map<unknown, string>} members
 * @param {string} key
 * @param {number} least
 * @param {number} most
 */
function seqIn(members, key, least, most = Number.MAX_SAFE_INTEGER - 1) {
  const seq = parsed(members.get(key));
  if (typeof seq === "number" && Number.isInteger(seq) && seq >= least && seq <= most) return seq;
  throw new Error(`"${key}" is not a whole number from ${least} to ${most}`);
}

/**
 * @param {Map<unknown, string>} envelope
 * @param {string} key
 */
function listIn(envelope, key) {
  const list = partsOf(envelope.get(key) ?? "[]", "[]");
  if (!list) throw new Error(`"${key}" is not an array`);
  return list;
}

/**
 * Undefined for a record that has to be rejected.
 * @param {Map<unknown, string>} record
 * @param {number} seq
 * @param {number} now
 * @returns {Reading | undefined}
 */
function readingOf(record, seq, now) {
  const values = fromUtf8(record.get("values") ?? "");
  const ts = parsed(record.get("ts") ?? "null");
  if (!values?.startsWith("{") || parsed(values) === undefined || (ts !== null && typeof ts !== "number")) return undefined;
  const claim = parsed(record.get("time"));
  const own = parsed(record.get("device_ts"));
  const isPossible = ts !== null && ts >= earliestMs && ts <= now + dayMs;
  return {
    seq,
    ts: isPossible ? ts : now,
    time: !isPossible ? "received" : claim === undefined ? "synced" : "estimated",
    device_ts: typeof own === "number" ? own : isPossible ? undefined : ts ?? undefined,
    isRevised: claim === "revised",
    // In valid JSON a line break is only white space, and the file has one entry a line.
    values: values.replace(/[\r\n]/g, " "),
  };
}

/**
 * @param {Buffer} payload
 * @param {number} now
 * @returns {Batch}
 */
function readBatch(payload, now) {
  const envelope = envelopeOf(payload);
  const stream = parsed(envelope.get("stream"));
  if (parsed(envelope.get("v")) !== 1) throw new Error('"v" is not 1');
  if (!isName(stream)) throw new Error('"stream" is not a name');
  const first = seqIn(envelope, "first", 1);
  const last = seqIn(envelope, "last", first - 1);
  /** @type {Batch} */
  const batch = { stream, first, last, token: tokenIn(envelope), readings: [], losses: [] };
  const covered = new SeqSet();
  for (const text of listIn(envelope, "records")) {
    const record = membersOf(text);
    const seq = seqIn(record, "seq", first, last);
    const reading = readingOf(record, seq, now);
    if (reading) batch.readings.push(reading);
    else batch.losses.push({ first: seq, last: seq, why: "rejected", record: fromUtf8(text) ?? text });
    covered.add(seq, seq);
  }
  for (const loss of listIn(envelope, "lost").map(membersOf)) {
    const from = seqIn(loss, "first", first, last);
    const to = seqIn(loss, "last", from, last);
    const why = parsed(loss.get("why"));
    batch.losses.push({ first: from, last: to, why: isName(why) && why !== "abandoned" ? why : "unspecified" });
    covered.add(from, to);
  }
  // A receipt frees the whole range.
  if (covered.gaps(first, last).length > 0) throw new Error("a seq of its range is neither a record nor lost");
  return batch;
}
