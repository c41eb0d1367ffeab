// Answers one MQTT message from a device: a time request at once, and a batch once it is on the disk.

class Receiver {
  /** @type {Ledger | undefined} */
  ledger;

  /**
   * @param {unknown} file
   * @param {(text: string) => void} warn
   */
  constructor(file, warn) {
    this.file = file;
    this.warn = warn;
  }

  /**
   * Returns the message to publish, or null. Throws if a batch cannot be stored; the device then sends it again.
   * @param {string} topic
   * @param {Buffer} payload
   */
  answer(topic, payload) {
    const [, prefix, device, lane] = /^(.+)\/([^/]+)\/up\/(?:time|data\/([^/]+))$/.exec(topic) ?? [];
    if (!isName(device) || (lane !== undefined && !isName(lane))) return null;
    let hasChecksum = false;
    /** @type {(leaf: string, body: object) => {topic: string, payload: string}} */
    const reply = (leaf, body) => {
      const names = `${device}/down/${leaf}`;
      // Older firmware has no room for a checksum.
      return { topic: `${prefix}/${names}`, payload: hasChecksum ? withChecksum(names, JSON.stringify(body)) : JSON.stringify(body) };
    };
    const now = Date.now();
    let batch;
    try {
      hasChecksum = isChecked(topic.slice(prefix.length + 1), payload);
      if (lane === undefined) return reply("time", { token: tokenIn(envelopeOf(payload)), now });
      batch = readBatch(payload, now);
    } catch (error) {
      this.warn(`refused a message on ${topic}: ${/** @type {Error} */ (error).message}`);
      return null;
    }
    const { stream, first, last, token } = batch;
    const through = this.open().settle({ device, lane, stream }, batch, now);
    return reply("receipt", { stream, first, last, token, through, now: Date.now() });
  }

  open() {
    if (this.ledger?.file.isAsLeft()) return this.ledger;
    if (this.ledger) this.warn(`${this.file} was moved or changed, so it is read again`);
    this.close();
    this.ledger = new Ledger(checkedPath(this.file));
    if (this.ledger.unreadable > 0) this.warn(`${this.file} has ${this.ledger.unreadable} damaged lines`);
    return this.ledger;
  }

  close() {
    this.ledger?.file.close();
    this.ledger = undefined;
  }
}
