// Cuts JSON text into its parts without parsing them, so that a reading keeps its own digits, and one bad record does
// not cost its batch.

/**
 * The texts between the top-level commas, or null if `text` is not in these brackets.
 * @param {string} text
 * @param {"{}" | "[]"} brackets
 */
function partsOf(text, brackets) {
  if (text[0] !== brackets[0] || text.at(-1) !== brackets[1]) return null;
  const parts = [];
  let start = 1;
  let depth = 0;
  let inString = false;
  for (let at = 1; at < text.length - 1; ++at) {
    const c = text[at];
    if (c === '"') inString = !inString;
    else if (inString) at += c === "\\" ? 1 : 0;
    else if (c === "{" || c === "[") ++depth;
    else if (c === "}" || c === "]") --depth;
    else if (c === "," && depth === 0) {
      parts.push(text.slice(start, at).trim());
      start = at + 1;
    }
  }
  const last = text.slice(start, -1).trim();
  if (depth !== 0 || inString) return null;
  return parts.length === 0 && last === "" ? [] : [...parts, last];
}

/**
 * Undefined for what is not JSON.
 * @param {string | undefined} text
 * @returns {unknown}
 */
function parsed(text) {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/**
 * The text of each of an object's values, by key. Empty for what is not an object.
 * @param {string} text
 */
function membersOf(text) {
  /** @type {Map<unknown, string>} */
  const members = new Map();
  for (const part of partsOf(text.trim(), "{}") ?? []) {
    const key = /^("(?:[^"\\]|\\.)*")\s*:\s*/.exec(part);
    if (key) members.set(parsed(key[1]), part.slice(key[0].length));
  }
  return members;
}
