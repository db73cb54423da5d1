import { loadChunk } from "./chunk-loader.ts";

export const { activate } = loadChunk<typeof import("./activate.ts")>("./activate.chunk.js", "pi");
