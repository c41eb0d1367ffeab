// What the test and make_flow.js use of Node.js, so that checking them needs no package of types.

declare module "node:assert" {
  const strict: {
    equal(actual: unknown, expected: unknown): void;
    deepEqual(actual: unknown, expected: unknown): void;
    throws(body: () => void, message: RegExp): void;
    fail(message: string): never;
  };
}
declare module "node:test" {
  function test(name: string, body: () => void): void;
  export = test;
}
declare module "child_process" {
  function execFileSync(program: string, words: string[]): Buffer;
}
declare module "fs" {
  export = fs;
}
declare module "path" {
  export = path;
}
declare module "os" {
  function tmpdir(): string;
}
declare module "vm" {
  function runInNewContext(code: string, globals: object): any;
}

declare function require(name: string): unknown;
declare const __dirname: string;
declare const process: { execPath: string; on(event: string, body: () => void): void };
declare const console: { log(text: string): void };
