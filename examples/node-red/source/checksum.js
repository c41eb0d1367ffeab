// The checksum that ends a message: docs/internals/protocol.md. `names` is the topic from the device id on.

const checksumEnd = ',"crc":"00000000"}';

/**
 * What takes the place of the last brace.
 * @param {string} names
 * @param {Buffer} front
 */
function checksumAfter(names, front) {
  let crc = ~0;
  for (const bytes of [Buffer.from(names), front]) {
    for (const byte of bytes) {
      crc ^= byte;
      for (let bit = 0; bit < 8; ++bit) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
  }
  return `,"crc":"${(~crc >>> 0).toString(16).padStart(8, "0")}"}`;
}

/**
 * False for a message without a checksum. Throws for one that fails it, even if the damage is to one byte of its key.
 * @param {string} names
 * @param {Buffer} payload
 */
function isChecked(names, payload) {
  if (payload.length <= checksumEnd.length) return false;
  const end = payload.subarray(-checksumEnd.length, payload.length).toString("latin1");
  const odd = [...checksumEnd].filter((form, at) => (form === "0" ? !/[0-9a-f]/.test(end[at]) : end[at] !== form));
  if (odd.length > 1) return false;
  if (end !== checksumAfter(names, payload.subarray(0, -checksumEnd.length))) throw new Error("it failed its checksum");
  return true;
}

/**
 * @param {string} names
 * @param {string} json
 */
function withChecksum(names, json) {
  const front = json.slice(0, -1);
  return front + checksumAfter(names, Buffer.from(front));
}
