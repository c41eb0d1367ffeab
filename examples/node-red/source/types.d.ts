// The flow's own types, and the little of Node.js that its code and its test use.

interface StreamKey { device: string; lane: string; stream: string }
interface Reading { seq: number; ts: number; time: string; device_ts?: number; isRevised: boolean; values: string }
interface Loss { first: number; last: number; why: string; record?: string }
interface Batch { stream: string; first: number; last: number; token: string; readings: Reading[]; losses: Loss[] }
/** A line of the file. Which members it has depends on its kind. */
interface Entry extends StreamKey, Loss { kind: string; seq: number; ts: number; time: string; device_ts?: number; values: object }

interface Buffer extends Uint8Array {
  toString(encoding?: string, start?: number, end?: number): string;
  subarray(start: number, end: number): Buffer;
}
declare const Buffer: { alloc(size: number): Buffer; from(text: string, encoding?: string): Buffer };

interface NodeModules {
  fs: {
    openSync(file: string, flags: string, mode?: number): number;
    closeSync(descriptor: number): void;
    fsyncSync(descriptor: number): void;
    ftruncateSync(descriptor: number, size: number): void;
    fstatSync(descriptor: number): { ino: number; size: number };
    statSync(file: string, options: { throwIfNoEntry: false }): { ino: number; size: number } | undefined;
    existsSync(file: string): boolean;
    readSync(descriptor: number, buffer: Buffer, start: number, size: number, offset: number): number;
    readFileSync(file: string, encoding: string): string;
    appendFileSync(file: number | string, data: Buffer | string): void;
    writeFileSync(file: string, text: string, options?: { flag: string }): void;
    mkdtempSync(prefix: string): string;
    rmSync(file: string, options?: { recursive: boolean }): void;
  };
  path: { sep: string; isAbsolute(file: string): boolean; dirname(file: string): string; join(...parts: string[]): string };
  crypto: { createHash(name: string): { update(text: string): { digest(encoding: string): string } } };
}

// Each function node is given these by its Setup tab.
declare const fs: NodeModules["fs"];
declare const path: NodeModules["path"];
declare const crypto: NodeModules["crypto"];
