// Changes that the build makes to libraries. Each saves measurable CPU time or removes a top-level await,
// and changes nothing that we use.
// The build fails if a patch no longer finds its file or its text, so an upgrade can't silently undo one.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const INK_WIDTH = fileURLToPath(new URL("../components/mounts/ink-width.ts", import.meta.url));

const LOAD_YOGA_SYNC = `function loadYogaSync() {
  const yoga = {
    instantiateWasm(imports, receive, dataUrl) {
      const bytes = Buffer.from(dataUrl.slice(dataUrl.indexOf(",") + 1), "base64");
      receive(new WebAssembly.Instance(new WebAssembly.Module(bytes), imports));
    },
  };
  loadYoga(yoga);
  return yoga;
}`;

const LAZY_EMOJI_TEST = String.raw`{
  test(text) {
    if (text.length === 1) return /\p{Emoji_Presentation}/u.test(text);
    return (this.all ??= new RegExp("^\\p{RGI_Emoji}$", "v")).test(text);
  },
};`;

const SCHEMA_DECLARATION = /^(\t?)const (\w+Schema(?:\$\d)?) = (.*|.*(?:\n\1[\t})\]].*)+);$/gm;
const LAZILY = `const lazily = (make, made) => new Proxy({}, {
  get: (_, key) => (made ??= make())[key],
  has: (_, key) => key in (made ??= make()),
});`;

const MESSAGE_GUARD =
  /const isJSONRPC(Request|Notification|ResultResponse|ErrorResponse) = \(value\) => (\w+)\.safeParse\(value\)\.success;/g;

/** Each kind of message must have this field. */
const REQUIRED_FIELDS = {
  Request: "method",
  Notification: "method",
  ResultResponse: "result",
  ErrorResponse: "error",
};

const VALIDATE_ONCE = `const validateOnce = (field, getSchema, valid = new WeakSet()) => (value) => {
  if (value?.[field] === undefined) return false;
  if (!valid.has(value) && getSchema().safeParse(value).success) valid.add(value);
  return valid.has(value);
};`;

/** In each file that matches `file`, the text `find` is replaced, and `prefix` is put at the top. */
const PATCHES = [
  {
    // Yoga would fetch its inlined WebAssembly, and await that at the top level, which a chunk can't do.
    name: "yoga-sync",
    file: /yoga-layout[\\/]dist[\\/]src[\\/]index\.js$/,
    find: "await loadYoga()",
    replace: () => "loadYogaSync()",
    prefix: LOAD_YOGA_SYNC,
  },
  {
    // This hands the inlined WebAssembly to the patch above.
    name: "yoga-data-url",
    file: /yoga-wasm-base64-esm\.js$/,
    find: /(\w+)(="data:application[^"]+".*\.instantiateWasm\(\w+,\s*\w+)\)/s,
    replace: (_, dataUrl, upToArguments) => `${dataUrl}${upToArguments},${dataUrl})`,
  },
  {
    // With DEV=true, Ink would await its developer tools at the top level. We don't ship them.
    name: "ink-without-devtools",
    file: /ink[\\/]build[\\/](?:ink|reconciler)\.js$/,
    find: /process\.env\['DEV'\] === 'true'/g,
    replace: () => "false",
  },
  {
    // The pattern of all emoji is slow to compile. Our own symbols are one code unit, which has a cheap test.
    name: "lazy-emoji-pattern",
    file: /string-width[\\/]index\.js$/,
    find: String.raw`/^\p{RGI_Emoji}$/v;`,
    replace: () => LAZY_EMOJI_TEST,
  },
  {
    // string-width would split every row of every frame into graphemes. This saves time at each key, not at start-up.
    name: "ink-width",
    file: /ink[\\/]build[\\/](?:output|line-update)\.js$|widest-line[\\/]index\.js$/,
    find: "from 'string-width'",
    replace: () => `from ${JSON.stringify(INK_WIDTH)}`,
  },
  {
    // The SDK builds hundreds of schemas, and a run needs a few. This builds each on its first use.
    name: "lazy-schemas",
    file: /modelcontextprotocol[\\/](?:core|server)[\\/]dist[\\/](?:schemas|auth|src)-.*\.mjs$/,
    find: SCHEMA_DECLARATION,
    replace: (_, tab, name, value) =>
      `${tab}const ${name} = /* @__PURE__ */ lazily(() => ${value});`,
    prefix: LAZILY,
  },
  {
    // The SDKs ask about ten times in a call what kind a message is, and validate it each time. This does so once.
    name: "validate-once",
    file: /server[\\/]dist[\\/]src-.*\.mjs$|sdk[\\/]dist[\\/]esm[\\/]types\.js$/,
    find: MESSAGE_GUARD,
    replace: (_, kind, schema) =>
      `const isJSONRPC${kind} = validateOnce("${REQUIRED_FIELDS[kind]}", () => ${schema});`,
    prefix: VALIDATE_ONCE,
  },
  {
    // We pass the server SDK a validator, so it never uses its default one, which brings Ajv.
    name: "server-without-ajv",
    file: /server[\\/]dist[\\/]shimsNode\.mjs$/,
    find: /^import \{ \w+ as AjvJsonSchemaValidator \} from .*$/m,
    replace: () => "class AjvJsonSchemaValidator {}",
  },
  {
    // The same for the client SDK. Ajv is two thirds of what loads when the first server starts.
    name: "client-without-ajv",
    file: /sdk[\\/]dist[\\/]esm[\\/]validation[\\/]ajv-provider\.js$/,
    find: /^.*export class AjvJsonSchemaValidator .*$/s,
    replace: () => "export class AjvJsonSchemaValidator {}",
  },
];

const unapplied = new Set(PATCHES);

function applyPatch(original, patch, path) {
  const { name, find, replace, prefix = "" } = patch;
  const patched = original.replace(find, replace);

  if (patched === original)
    throw new Error(
      `The patch ${name} no longer matches ${path}. Update or remove it in scripts/library-patches.js.`,
    );

  unapplied.delete(patch);

  return prefix + patched;
}

export const patchLibraries = {
  name: "patch-libraries",
  setup(build) {
    for (const { file } of PATCHES)
      build.onLoad({ filter: file }, ({ path }) => {
        let contents = readFileSync(path, "utf8");

        for (const patch of PATCHES)
          if (patch.file.test(path)) contents = applyPatch(contents, patch, path);

        return { contents };
      });
  },
};

/** Call it after the last bundle, since some patches apply to only one of them. */
export function checkPatchesApplied() {
  if (unapplied.size === 0) return;

  const names = [...unapplied].map(({ name }) => name).join(", ");

  throw new Error(
    `No bundled file matched the patch ${names}. Update or remove it in scripts/library-patches.js.`,
  );
}
