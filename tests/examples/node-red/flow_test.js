// Runs the function nodes of examples/node-red/flow.json as Node-RED does, on real files.
"use strict";
const assert = require("node:assert").strict;
const fs = require("fs");
const os = require("os");
const path = require("path");
const test = require("node:test");
const vm = require("vm");

const example = path.join(__dirname, "../../../examples/node-red");
const flowText = fs.readFileSync(path.join(example, "flow.json"), "utf8");
const t0 = 1767225600000;
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "larder-flow-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

/** One Node-RED, which can be restarted. */
class Site {
  file = path.join(fs.mkdtempSync(path.join(scratch, "site-")), "larder.jsonl");
  fs = { ...fs };
  now = t0 + 1000000;
  /** @type {string[]} */
  warnings = [];
  /** @type {Map<string, (msg: object) => any>} */
  running = new Map();

  restart() {
    this.running.clear();
  }

  /**
   * @param {string} id
   * @param {object} msg
   */
  input(id, msg) {
    if (!this.running.has(id)) {
      const node = JSON.parse(flowText).find((/** @type {{id: string}} */ each) => each.id === id);
      /** @type {Record<string, unknown>} */
      const globals = {
        Buffer,
        Date: { UTC: Date.UTC, now: () => this.now },
        env: { get: (/** @type {string} */ name) => (name === "LARDER_FILE" ? this.file : undefined) },
        node: { warn: (/** @type {string} */ text) => this.warnings.push(text) },
      };
      for (const lib of node.libs) globals[lib.var] = lib.module === "fs" ? this.fs : require(lib.module);
      this.running.set(id, vm.runInNewContext(`(() => {${node.initialize}})(); (msg) => {${node.func}}`, globals));
    }
    return JSON.parse(JSON.stringify(this.running.get(id)?.(msg)));
  }

  /**
   * @param {string} topic
   * @param {string} bytes
   */
  publish(topic, bytes) {
    return this.input("larder-receive", { topic, payload: Buffer.from(bytes, "latin1") });
  }

  /**
   * Returns the receipt's `through`, or undefined for no receipt.
   * @param {number} first
   * @param {number} last
   * @param {string[]} records
   */
  batch(first, last, records = plainRecords(first, last), lost = "", levels = "d/up/data/main") {
    const reply = this.publish(`larder/${levels}`,
      `{"v":1,"stream":"s","first":${first},"last":${last},"token":"t","records":[${records}],"lost":[${lost}]}`);
    return reply === null ? undefined : JSON.parse(reply.payload).through;
  }

  text() {
    return fs.readFileSync(this.file, "utf8");
  }

  /**
   * These members of each line, joined by spaces.
   * @param {string[]} keys
   */
  lines(...keys) {
    return this.text().split("\n").slice(0, -1).map((line) => keys.flatMap((key) => JSON.parse(line)[key] ?? []).join(" "));
  }

  /** The seqs that a flow gets which takes up to `count` of them. */
  take(count = Infinity) {
    const seqs = [];
    for (let msg = this.input("larder-feed", {}); msg && seqs.length < count; msg = this.input("larder-feed", msg)) {
      seqs.push(msg.payload.seq);
    }
    return seqs;
  }
}

/**
 * @param {number} first
 * @param {number} last
 */
function plainRecords(first, last) {
  return Array.from({ length: last - first + 1 }, (_, i) => `{"seq":${first + i},"ts":${t0},"values":{"n":${first + i}}}`);
}

/**
 * @param {string} name
 * @param {(site: Site) => void} body
 */
const check = (name, body) => test(name, () => body(new Site()));

test("flow.json is what its sources make", () => {
  assert.equal(require("child_process").execFileSync(process.execPath, [path.join(example, "make_flow.js")]).toString(), flowText);
});

check("a checked batch gets a checked receipt, and none if any bit of it has changed", (site) => {
  const batch = '{"v":1,"stream":"s","first":1,"last":1,"token":"t","records":[{"seq":1,"ts":null,"values":{"c":11.7}}],"crc":"0b141ef9"}';
  for (let bit = 0; bit < 8 * batch.length; ++bit) {
    const at = bit >> 3;
    const changed = String.fromCharCode(batch.charCodeAt(at) ^ (1 << (bit & 7)));
    assert.equal(site.publish("farm/north/d/up/data/main", batch.slice(0, at) + changed + batch.slice(at + 1)), null);
  }
  assert.equal(site.publish("farm/north/e/up/data/main", batch), null);
  assert.equal(site.publish("farm/north/d/up/data/main", batch).payload,
    '{"stream":"s","first":1,"last":1,"token":"t","through":1,"now":1767226600000,"crc":"9ceab042"}');
  assert.deepEqual(site.lines("device", "seq"), ["d 1"]);
});

check("a receipt echoes its batch, under any prefix", (site) => {
  const reply = site.publish("a/b/d/up/data/x", `{"v":1,"stream":"s","first":2,"last":2,"token":"\\"","records":[${plainRecords(2, 2)}]}`);
  assert.equal(reply.topic, "a/b/d/down/receipt");
  assert.deepEqual(JSON.parse(reply.payload), { stream: "s", first: 2, last: 2, token: '"', through: 0, now: site.now });
  assert.deepEqual(site.lines("kind", "device", "lane", "stream", "seq", "ts", "time"), [`reading d x s 2 ${t0} synced`]);
});

check("the time is told even when nothing can be stored", (site) => {
  site.file = "relative.jsonl";
  assert.throws(() => site.batch(1, 1), /LARDER_FILE/);
  const answer = { topic: "larder/d/down/time", payload: `{"token":"a","now":${site.now}}` };
  assert.deepEqual(site.publish("larder/d/up/time", '{"token":"a"}'), answer);
});

check("repeats are dropped across a restart, and through waits for the gap", (site) => {
  assert.deepEqual([site.batch(5, 5), site.batch(1, 2), site.batch(6, 5)], [0, 2, 2]);
  site.restart();
  assert.deepEqual([site.batch(2, 5), site.batch(1, 1, plainRecords(1, 1), "", "d/up/data/other")], [5, 1]);
  assert.deepEqual(site.lines("lane", "seq"), ["main 5", "main 1", "main 2", "main 3", "main 4", "other 1"]);
});

check("a loss is stored once and skips stored seqs, and a late reading is kept", (site) => {
  const lost = '{"first":1,"last":4000000000,"why":"evicted"}';
  site.batch(3, 3);
  assert.equal(site.batch(1, 4000000000, [], lost), 4000000000);
  site.restart();
  site.batch(1, 4000000000, plainRecords(7, 7), lost);
  assert.deepEqual(site.lines("seq", "first", "last", "why"), ["3", "1 2 evicted", "4 4000000000 evicted", "7"]);
});

check("values keep their own text, and one entry stays one line", (site) => {
  const values = `{"a":55.0,"big":12345678901234567890,"s":"}],\\"\\\\\u00e9",\n"long":"${"x".repeat(3000000)}"}`;
  const records = [`{"values":${Buffer.from(values).toString("latin1")},"seq":1}`, ...plainRecords(2, 2)];
  site.batch(1, 2, records);
  site.batch(1, 2, records);
  site.restart();
  assert.equal(site.batch(1, 2, records), 2);
  assert.equal(site.text().includes(`"values":${values.replace("\n", " ")}}\n`), true);
  assert.deepEqual(site.lines("kind"), ["reading", "reading"]);
});

check("a bad record costs only itself, and its text is kept", (site) => {
  const bad = ['{"seq":1,"values":{"a":nan}}', '{"seq":2,"values":[]}', '{"seq":3,"ts":"x","values":{}}', '{"seq":4,"values":{"\xff":1}}'];
  assert.equal(site.batch(1, 5, [...bad, ...plainRecords(5, 5)]), 5);
  assert.deepEqual(site.lines("seq", "why", "record"), ["5", ...bad.map((text) => `rejected ${text}`)]);
});

check("a bad envelope gets a warning and no receipt", (site) => {
  const replies = [site.batch(1, 3, plainRecords(1, 2)), site.batch(1, 1, plainRecords(1, 2)), site.batch(0, 0),
    site.batch(1, 1, [], '{"first":1,"last":2}'), site.publish("larder/d/up/data/main", "\x01\x00") ?? undefined];
  assert.deepEqual([replies, site.warnings.length], [Array(5).fill(undefined), 5]);
  assert.equal(site.batch(1, 1, plainRecords(1, 1), "", 'd"/up/data/main'), undefined);
  assert.equal(fs.existsSync(site.file), false);
});

check("a better time is added, and a worse one is not", (site) => {
  const revised = `"ts":${t0 + 9},"time":"revised"`;
  for (const time of ['"ts":5', `"ts":${t0},"time":"estimated"`, `"ts":${t0 + 1}`, '"ts":null', `"ts":${t0 + 2}`, revised, revised]) {
    site.batch(1, 1, [`{"seq":1,${time},"values":{}}`]);
    site.restart();
  }
  assert.deepEqual(site.lines("kind", "time", "ts", "device_ts"),
    [`reading received ${site.now} 5`, `retimed estimated ${t0}`, `retimed synced ${t0 + 1}`, `retimed estimated ${t0 + 9}`]);
});

check("two readings that differ are both kept, once", (site) => {
  const other = `{"seq":1,"ts":${t0},"values":{"n":9}}`;
  site.batch(1, 1, [...plainRecords(1, 1), other]);
  site.restart();
  site.batch(1, 1, [other]);
  site.batch(1, 1, [`{"seq":1,"ts":${t0 + 61000},"values":{"n":1}}`]);
  assert.deepEqual(site.lines("kind"), ["reading", "conflict", "conflict"]);
});

check("there is no receipt until the disk has the batch", (site) => {
  site.batch(1, 1);
  site.fs.fsyncSync = () => assert.fail("EIO");
  assert.throws(() => site.batch(2, 3), /EIO/);
  assert.deepEqual(site.lines("seq"), ["1"]);
  site.restart();
  assert.throws(() => site.batch(1, 1), /EIO/);
  site.fs.fsyncSync = fs.fsyncSync;
  assert.deepEqual([site.batch(2, 1), site.batch(2, 3), site.lines("seq")], [1, 3, ["1", "2", "3"]]);
});

check("a file that was cut at any byte ends with each reading once", (site) => {
  site.batch(1, 2);
  const whole = site.text();
  site.fs.fsyncSync = () => {};
  for (let size = 0; size < whole.length; ++size) {
    fs.writeFileSync(site.file, whole.slice(0, size));
    assert.equal(site.batch(3, 2), size > whole.indexOf("\n") ? 1 : 0);
    assert.deepEqual([site.batch(1, 2), site.text()], [2, whole]);
  }
});

check("a damaged line or a deleted file lowers through", (site) => {
  site.batch(1, 3);
  fs.writeFileSync(site.file, site.text().replace('"seq":2', '"seq"?2'));
  site.restart();
  assert.deepEqual([site.batch(4, 4), site.take(), site.batch(2, 2)], [1, [1, 3, 4], 4]);
  fs.rmSync(site.file);
  assert.deepEqual([site.batch(5, 5), site.lines("seq")], [0, ["5"]]);
});

check("a file that holds something else is left untouched", (site) => {
  for (const text of ["notes", "some\nnotes"]) {
    fs.writeFileSync(site.file, text);
    assert.throws(() => site.batch(1, 1), /something else/);
    assert.equal(site.text(), text);
  }
});

check("a line is handed on again until it is taken, also after a restart", (site) => {
  assert.deepEqual(site.take(), []);
  site.batch(1, 4);
  assert.deepEqual([site.take(1), site.take()], [[1], []]);
  site.now += 10000;
  assert.deepEqual(site.take(1), [2]);
  site.restart();
  assert.deepEqual([site.take(), site.take()], [[3, 4], []]);
});

check("another file is handed on from its start", (site) => {
  site.batch(1, 2);
  site.take();
  fs.rmSync(site.file);
  site.batch(5, 7);
  assert.deepEqual(site.take(), [5, 6, 7]);
});
