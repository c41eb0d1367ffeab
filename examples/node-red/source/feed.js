// Hands the file's lines to the rest of the flow, one at a time and in order. A line counts as taken when its message
// comes back. FILE.cursor names the last one taken, so a restart goes on from there.

const retryMs = 10000;

/** @param {string} text */
function digestOf(text) {
  return crypto.createHash("sha256").update(text).digest("hex");
}

/**
 * Names a line by its place and its text, in a fixed number of bytes.
 * @param {{text: string, offset: number}} line
 */
function cursorOf(line) {
  return `${String(line.offset).padStart(16, "0")} ${digestOf(line.text)}`;
}

class Feed {
  /** @type {{cursor: string, at: number} | undefined} The line that is with the flow. */
  sent;

  /** @param {unknown} file */
  constructor(file) {
    this.file = file;
  }

  /**
   * Takes a tick, or a message that has come back. Returns the next message, or null.
   * @param {{larder_cursor?: unknown}} message
   */
  next(message) {
    const file = checkedPath(this.file);
    if (this.sent && message.larder_cursor === this.sent.cursor) {
      // In place and without waiting for the disk: an older cursor costs only repeats.
      fs.writeFileSync(`${file}.cursor`, this.sent.cursor, { flag: fs.existsSync(`${file}.cursor`) ? "r+" : "w" });
      this.sent = undefined;
    }
    if ((this.sent && Math.abs(Date.now() - this.sent.at) < retryMs) || !fs.existsSync(file)) return null;
    const descriptor = fs.openSync(file, "r");
    try {
      for (const line of linesOf(descriptor, this.offsetOfNext(file, descriptor))) {
        const entry = /** @type {Entry | undefined} */ (parsed(line.text));
        if (!entry?.kind) continue;
        this.sent = { cursor: cursorOf(line), at: Date.now() };
        return { topic: `${entry.device}/${entry.lane}`, payload: entry, line: line.text, larder_cursor: this.sent.cursor };
      }
      return null;
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /**
   * A file that lacks the cursor's line is another file, and is handed on from its start.
   * @param {string} file
   * @param {number} descriptor
   */
  offsetOfNext(file, descriptor) {
    const cursor = fs.existsSync(`${file}.cursor`) ? fs.readFileSync(`${file}.cursor`, "utf8") : "";
    const line = /^0\d{15} /.test(cursor) ? linesOf(descriptor, parseInt(cursor, 10)).next().value : undefined;
    return line && cursorOf(line) === cursor ? line.next : 0;
  }
}
