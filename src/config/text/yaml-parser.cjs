// The build makes a separate file of this, so that only a run that reads YAML loads the parser.
// It is CommonJS because config is read synchronously, and so can't wait for `import()`.
exports.parse = require("yaml").parse;
