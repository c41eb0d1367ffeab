// Prints flow.json, with the files in source/ as its function nodes' code:  node make_flow.js >flow.json
"use strict";
const fs = require("fs");
const path = require("path");

/**
 * A node's On Start and On Message share one global object, which outlasts a message and is never written to a store.
 * @param {string[]} sources
 * @param {string} object
 */
function onStart(sources, object) {
  const texts = sources.map((name) => fs.readFileSync(path.join(__dirname, "source", `${name}.js`), "utf8"));
  return [...texts, `globalThis.larder = ${object};\n`].join("\n");
}

/** @param {string[]} modules */
const libs = (...modules) => modules.map((name) => ({ var: name, module: name }));

const z = "larder-flow";
const broker = "larder-broker";
const nodes = [
  { id: z, type: "tab", label: "Larder receiver", info: "Set LARDER_FILE to an absolute path, under this flow's environment variables." },
  // A clean session is enough: a device sends again whatever has no receipt.
  { id: broker, type: "mqtt-broker", name: "", broker: "127.0.0.1", port: "1883", clientid: "", autoConnect: true, usetls: false,
    protocolVersion: "4", keepalive: "30", cleansession: true },
  { id: "larder-up", type: "mqtt in", z, name: "", topic: "larder/+/up/#", qos: "0", datatype: "buffer", broker, inputs: 0,
    x: 130, y: 80, wires: [["larder-receive"]] },
  { id: "larder-receive", type: "function", z, name: "Store, then answer", outputs: 1, libs: libs("fs", "path"),
    initialize: onStart(["json", "checksum", "seq_set", "batch", "line_file", "ledger", "receiver"],
      'new Receiver(env.get("LARDER_FILE"), (text) => node.warn(text))'),
    func: "return globalThis.larder.answer(msg.topic, msg.payload);\n", finalize: "globalThis.larder.close();\n",
    x: 370, y: 80, wires: [["larder-down", "larder-feed"]] },
  { id: "larder-down", type: "mqtt out", z, name: "Receipts and the time", topic: "", qos: "0", retain: "false", broker,
    x: 640, y: 80, wires: [] },
  { id: "larder-tick", type: "inject", z, name: "Every 5 s", props: [], repeat: "5", once: true, onceDelay: 0.1,
    x: 130, y: 180, wires: [["larder-feed"]] },
  { id: "larder-feed", type: "function", z, name: "Hand on", outputs: 1, libs: libs("fs", "path", "crypto"),
    initialize: onStart(["json", "line_file", "feed"], 'new Feed(env.get("LARDER_FILE"))'),
    func: "return globalThis.larder.next(msg);\n", finalize: "",
    x: 370, y: 180, wires: [["larder-yours"]] },
  { id: "larder-yours", type: "function", z, name: "Your nodes go here", outputs: 1, libs: [], initialize: "", finalize: "",
    func: "// Put your own nodes in place of this one, and wire the last of them to Taken.\n" +
      "// Until then nothing is taken, so they will get every line of the file.\n" +
      "node.status({ text: `next: ${msg.topic}` });\nreturn null;\n",
    x: 600, y: 180, wires: [["larder-taken"]] },
  { id: "larder-taken", type: "link out", z, name: "Taken", mode: "link", links: ["larder-again"], l: true, x: 800, y: 180, wires: [] },
  { id: "larder-again", type: "link in", z, name: "Taken", links: ["larder-taken"], l: true, x: 130, y: 240, wires: [["larder-feed"]] },
];

console.log(JSON.stringify(nodes, null, 2));
