// A file of lines that only grows. Node-RED's own file node and context store do not wait for the disk, so neither can
// stand behind a receipt.

/**
 * A relative path would name another file when Node-RED starts in another folder.
 * @param {unknown} file
 */
function checkedPath(file) {
  if (typeof file === "string" && path.isAbsolute(file)) return file;
  throw new Error("set LARDER_FILE, in the flow's environment variables, to the absolute path of a file for the readings");
}

/**
 * Each whole line from `offset` on, with where it and the next one start.
 * @param {number} descriptor
 * @param {number} offset
 */
function* linesOf(descriptor, offset) {
  for (let size = 1024; ; size *= size < 1 << 20 ? 4 : 1) {
    const buffer = Buffer.alloc(size);
    const bytes = buffer.subarray(0, fs.readSync(descriptor, buffer, 0, size, offset));
    let start = 0;
    for (let end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1) {
      yield { text: bytes.toString("utf8", start, end), offset: offset + start, next: offset + end + 1 };
    }
    if (bytes.length < size) return;
    if (start === 0) size *= 2;
    offset += start;
  }
}

class LineFile {
  /**
   * Creates the file if there is none, and gives `take` each line that it has.
   * @param {string} file
   * @param {(text: string, offset: number) => void} take
   */
  constructor(file, take) {
    this.file = file;
    this.size = 0;
    this.descriptor = fs.openSync(file, "a+", 0o640);
    try {
      for (const line of linesOf(this.descriptor, 0)) {
        take(line.text, line.offset);
        this.size = line.next;
      }
      this.dropUnfinishedLine();
      // The process that wrote these lines may have died before it could wait for the disk.
      fs.fsyncSync(this.descriptor);
      this.syncFolder();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** It was never receipted. Text that Larder cannot have written is left as it is. */
  dropUnfinishedLine() {
    const start = Buffer.alloc(entryStart.length);
    const text = start.toString("latin1", 0, fs.readSync(this.descriptor, start, 0, start.length, this.size));
    if (this.size === 0 && !canStartEntry(text)) throw new Error(`${this.file} holds something else`);
    fs.ftruncateSync(this.descriptor, this.size);
  }

  /** The name of a new file has to survive a power cut too. Windows has no such call. */
  syncFolder() {
    if (path.sep !== "/") return;
    const folder = fs.openSync(path.dirname(this.file), "r");
    try {
      fs.fsyncSync(folder);
    } finally {
      fs.closeSync(folder);
    }
  }

  /** False once someone else has moved, deleted or changed the file. */
  isAsLeft() {
    const named = fs.statSync(this.file, { throwIfNoEntry: false });
    return named?.ino === fs.fstatSync(this.descriptor).ino && named.size === this.size;
  }

  /**
   * Returns once the text is on the disk. If it throws, none of the text stays.
   * @param {string} text
   */
  append(text) {
    const bytes = Buffer.from(text);
    try {
      fs.appendFileSync(this.descriptor, bytes);
      fs.fsyncSync(this.descriptor);
    } catch (error) {
      fs.ftruncateSync(this.descriptor, this.size);
      throw error;
    }
    this.size += bytes.length;
  }

  /** @param {number} offset */
  lineAt(offset) {
    return linesOf(this.descriptor, offset).next().value?.text ?? "";
  }

  close() {
    fs.closeSync(this.descriptor);
  }
}

const entryStart = '{"kind":"';

/**
 * A power cut can leave zeros in place of the text.
 * @param {string} text
 */
function canStartEntry(text) {
  return text.startsWith(entryStart) || entryStart.startsWith(text) || text.startsWith("\0");
}
