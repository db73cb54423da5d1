// Bundles everything into dist/, so that the package has no runtime dependencies.
// Plain JavaScript, since `prepare` may run it on a Node that can't strip types.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const shared = {
  absWorkingDir: root,
  outdir: "dist",
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  legalComments: "none",
};

/** Each of these saves start-up time, and changes nothing that we use. */
const trims = {
  name: "trims",
  setup(build) {
    // Yoga would fetch its inlined WebAssembly, and the first use of fetch loads an HTTP stack.
    build.onLoad({ filter: /yoga-wasm-base64-esm\.js$/ }, ({ path }) => ({
      contents: `const fetch = undefined;${readFileSync(path, "utf8")}`,
    }));
    // The pattern of all emoji takes 30 ms to compile. A single code unit, as our own symbols are, has a cheap test.
    build.onLoad({ filter: /string-width[\\/]index\.js$/ }, ({ path }) => {
      const [before, after] = readFileSync(path, "utf8").split(String.raw`/^\p{RGI_Emoji}$/v;`);
      if (!after) throw new Error("string-width has changed: mend or drop its trim");
      const lazy = String.raw`{
        test(text) {
          if (text.length === 1) return /\p{Emoji_Presentation}/u.test(text);
          return (this.all ??= new RegExp("^\\p{RGI_Emoji}$", "v")).test(text);
        },
      };`;
      return { contents: before + lazy + after };
    });
    build.onResolve({ filter: /^string-width$/ }, ({ importer }) =>
      /node_modules[\\/](?:ink|widest-line)[\\/]/.test(importer)
        ? { path: join(root, "components/mounts/ink-width.ts") }
        : undefined,
    );
    // The SDK builds hundreds of schemas, and a run needs a few. Each is built when it is first touched instead.
    const schemas =
      /modelcontextprotocol[\\/](?:core|server)[\\/]dist[\\/](?:schemas|auth|src)-.*\.mjs$/;
    build.onLoad({ filter: schemas }, ({ path }) => {
      const declaration = /^(\t?)const (\w+Schema(?:\$\d)?) = (.*;|.*(?:\n\1[\t})\]].*)+;)$/gm;
      const lazy = (_, tab, name, value) =>
        `${tab}const ${name} = /* @__PURE__ */ lazily(() => ${value.slice(0, -1)});`;
      const lazily = `const lazily = (make, made) => new Proxy({}, {
        get: (_, key) => (made ??= make())[key],
        has: (_, key) => key in (made ??= make()),
      });`;
      return { contents: lazily + readFileSync(path, "utf8").replace(declaration, lazy) };
    });
    // We pass the SDKs a validator, so their default ones are never made.
    build.onLoad({ filter: /server[\\/]dist[\\/]shimsNode\.mjs$/ }, () => ({
      contents:
        'export class DefaultJsonSchemaValidator {}; export { default as process } from "node:process";',
    }));
    build.onLoad({ filter: /sdk[\\/]dist[\\/]esm[\\/]validation[\\/]ajv-provider\.js$/ }, () => ({
      contents: "export class AjvJsonSchemaValidator {}",
    }));
  },
};

/**
 * esbuild makes a chunk for each set of lazy modules that shares code, which gave dozens of files to load at start.
 * With every lazy module of ours importing `core`, all that `core` needs lands in one file.
 */
const oneCore = (core) => ({
  name: "one-core",
  setup(build) {
    build.onResolve({ filter: /^\..*\.tsx?$/ }, ({ kind, path, resolveDir }) => {
      const file = join(resolveDir, path);
      return kind === "dynamic-import" && file !== core
        ? { path: relative(root, file), namespace: "lazy" }
        : undefined;
    });
    build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `import ${JSON.stringify(core)}; export * from ${JSON.stringify(join(root, path))};`,
      resolveDir: root,
    }));
  },
});

const forNode = (entry, core) =>
  build({
    ...shared,
    entryPoints: [entry],
    platform: "node",
    target: "node22",
    splitting: true,
    jsx: "automatic",
    mainFields: ["module", "main"],
    external: ["react-devtools-core"],
    define: { "process.env.NODE_ENV": '"production"', "process.env.DEV": '"false"' },
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    plugins: [trims, oneCore(join(root, core))],
  });

rmSync(join(root, "dist"), { recursive: true, force: true });
const results = [
  await forNode("bin/extension.ts", "src/hosts/pi/extension.ts"),
  await forNode("bin/cli.ts", "src/hosts/cli/program.ts"),
  await build({
    ...shared,
    entryPoints: { "app-page": "src/runtime/apps/page.ts" },
    platform: "browser",
  }),
];

copyFileSync(
  join(root, "src/config/launch-guard/launchers/npx-outside.sh"),
  join(root, "dist/npx-outside.sh"),
);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const folders = new Set(
  inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
);
const notices = [...folders].sort().map((folder) => {
  const read = (file) => readFileSync(join(root, folder, file), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const files = readdirSync(join(root, folder), { withFileTypes: true }).filter(
    (file) => file.isFile() && /^(?:licen[cs]e|notice|third_party)/i.test(file.name),
  );
  return [`${name} ${version} (${license})`, ...files.map((file) => read(file.name))].join("\n\n");
});
writeFileSync(join(root, "dist", "THIRD_PARTY_NOTICES.txt"), notices.join(`\n${"-".repeat(80)}\n`));
