// The program is compiled by hand, from its cache, and code of that kind has no import().
const { pathToFileURL } = require("node:url");

/** Another `version` loads the file afresh, but not the modules that it imports. */
module.exports = function importModule(file, version) {
  delete require.cache[file];
  return import(`${pathToFileURL(file).href}?version=${encodeURIComponent(version)}`);
};
