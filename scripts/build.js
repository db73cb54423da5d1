// Bundles everything into dist/, so that the package has no runtime dependencies.
// Plain JavaScript, since `prepare` may run it on a Node that can't strip types.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build, transform } from "esbuild";
import { checkPatchesApplied, patchLibraries } from "./library-patches.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const commonOptions = {
  absWorkingDir: root,
  outdir: "dist",
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  legalComments: "none",
};

/**
 * esbuild makes a chunk for each set of lazy modules that shares code, so a start would load dozens of files.
 * `cores` are modules that load in this order. Each of our other lazy modules is made to import them all,
 * which puts all that each core needs in one file.
 */
const keepEachCoreInOneChunk = (cores) => ({
  name: "core-chunks",
  setup(build) {
    const listCoresBefore = (file) =>
      cores.includes(file) ? cores.slice(0, cores.indexOf(file)) : cores;

    build.onResolve({ filter: /^\..*\.tsx?$/ }, ({ kind, path, resolveDir }) => {
      const file = join(resolveDir, path);

      return kind === "dynamic-import" && file !== cores[0]
        ? { path: relative(root, file), namespace: "lazy" }
        : undefined;
    });

    build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const file = join(root, path);
      const imports = listCoresBefore(file).map((core) => `import ${JSON.stringify(core)};`);

      return {
        contents: `${imports.join("")} export * from ${JSON.stringify(file)};`,
        resolveDir: root,
      };
    });
  },
});

/** Turns `export { a as b }` into one object of getters. esbuild's own CommonJS exports are slower to set up and to read. */
function replaceExportList(text) {
  return text.replace(/export\s*\{([^{}]*)\};\s*$/, (_, list) => {
    const getters = list.split(",").map((item) => {
      const [local, exported = local] = item.trim().split(" as ");

      return `get ${exported}() { return ${local}; }`;
    });

    return `module.exports = { __esModule: true, ${getters.join()} };`;
  });
}

/**
 * Turns a chunk into one function expression, which `bin/chunk-loader.ts` runs. V8 can save the compiled code of
 * such a script after it has run, which it can't for a module. esbuild can split a bundle only into modules,
 * so each is converted afterwards.
 */
async function writeAsFunction({ path, text }) {
  const { code } = await transform(replaceExportList(text), {
    format: "cjs",
    minify: commonOptions.minify,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "chunkUrl" },
  });

  writeFileSync(path, `(function (module, require, chunkUrl) {"use strict";${code}})`);
}

async function buildChunks(entry, ...cores) {
  const result = await build({
    ...commonOptions,
    entryPoints: [entry],
    outExtension: { ".js": ".chunk.js" },
    write: false,
    platform: "node",
    target: "node22",
    splitting: true,
    jsx: "automatic",
    mainFields: ["module", "main"],
    define: { "process.env.NODE_ENV": '"production"' },
    plugins: [patchLibraries, keepEachCoreInOneChunk(cores.map((core) => join(root, core)))],
  });

  await Promise.all(result.outputFiles.map(writeAsFunction));

  return result;
}

rmSync(join(root, "dist"), { recursive: true, force: true });
const results = [
  await build({
    ...commonOptions,
    entryPoints: ["bin/cli.ts", "bin/extension.ts"],
    platform: "node",
  }),
  await buildChunks("bin/activate.ts", "src/hosts/pi/extension.ts"),
  await buildChunks("bin/run.ts", "src/hosts/cli/program.ts", "src/hosts/cli/core.ts"),
  await build({
    ...commonOptions,
    entryPoints: { "app-page": "src/runtime/apps/page.ts" },
    platform: "browser",
  }),
  await build({
    ...commonOptions,
    entryPoints: ["src/config/text/toml-parser.cjs", "src/config/text/yaml-parser.cjs"],
    platform: "node",
    format: "cjs",
    outExtension: { ".js": ".cjs" },
  }),
];

checkPatchesApplied();

copyFileSync(
  join(root, "src/config/launch-guard/launchers/npx-outside.sh"),
  join(root, "dist/npx-outside.sh"),
);

function readLicenseNotice(folder) {
  const read = (file) => readFileSync(join(root, folder, file), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const files = readdirSync(join(root, folder), { withFileTypes: true }).filter(
    (file) => file.isFile() && /^(?:licen[cs]e|notice|third_party)/i.test(file.name),
  );

  return [`${name} ${version} (${license})`, ...files.map((file) => read(file.name))].join("\n\n");
}

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packageFolders = new Set(
  inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
);
const notices = [...packageFolders].sort().map(readLicenseNotice);

writeFileSync(join(root, "dist", "THIRD_PARTY_NOTICES.txt"), notices.join(`\n${"-".repeat(80)}\n`));
