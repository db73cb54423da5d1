import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { getHeapSnapshot } from "node:v8";

interface HeapSnapshot {
  snapshot: { meta: { node_fields: string[]; node_types: [string[]] } };
  /** Each object takes one number for each of `node_fields`. */
  nodes: number[];
}

const COLLECTIONS = 5;

/** Node's fetch frees a request in steps. Each step is a callback that runs after a collection. */
async function collectGarbage(): Promise<void> {
  assert.ok(globalThis.gc, "Run this with `npm run soak`");

  for (let count = 0; count < COLLECTIONS; count++) {
    await globalThis.gc({ type: "major", execution: "async", flavor: "last-resort" });
    await sleep(200);
  }
}

/**
 * Adds up the bytes of every object that is still in use, apart from compiled code. V8 keeps
 * compiling for as long as the soak runs, which would hide a small leak in `heapUsed`.
 */
export async function measureLiveData(): Promise<number> {
  await collectGarbage();

  const { snapshot, nodes } = (await json(getHeapSnapshot())) as HeapSnapshot;
  const { node_fields: fields, node_types: types } = snapshot.meta;

  const typeField = fields.indexOf("type");
  const sizeField = fields.indexOf("self_size");
  const codeType = types[0].indexOf("code");
  let bytes = 0;

  for (let start = 0; start < nodes.length; start += fields.length) {
    if (nodes[start + typeField] !== codeType) bytes += nodes[start + sizeField] ?? 0;
  }

  return bytes;
}
