// The build makes a separate file of this, so that only a run that edits TOML loads the parser.
// It is CommonJS because edits are synchronous, and so can't wait for `import()`.
exports.parseTOML = require("toml-eslint-parser").parseTOML;
