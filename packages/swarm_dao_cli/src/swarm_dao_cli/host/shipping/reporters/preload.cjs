// Has node --test, jest, vitest and mocha write a report. Each Node.js that a check starts loads it.
"use strict";
const { realpathSync, writeFileSync } = require("fs");
const path = require("path");

const folder = process.env.SWARM_DAO_REPORTS;
const start = process.cwd();
const { stringify } = JSON;

// Our variables go, so a runner that a test starts is neither changed nor counted. One that dies leaves the file empty.
function begin(kind) {
  const file = path.join(folder, `${process.pid}-${Math.random().toString(16).slice(2)}.${kind}`);
  writeFileSync(file, "");
  for (const [name, added] of Object.entries(JSON.parse(process.env.SWARM_DAO_REPORTS_ADDED || "{}"))) {
    process.env[name] = (process.env[name] || "").replace(added, "");
    if (!process.env[name]) delete process.env[name];
  }
  delete process.env.SWARM_DAO_REPORTS;
  delete process.env.SWARM_DAO_REPORTS_ADDED;
  return file;
}

function said(error) {
  return String((error && error.message) || error);
}

// Its --test-reporter option would clash with a project's own, so each test file's events are listened to instead.
function watchNodeTest(script) {
  const file = begin("tests");
  const name = path.relative(start, script);
  const report = { tests: [], stopped: false };
  const titles = [];
  const { prototype } = require("stream").Readable;
  const inherited = Object.getPrototypeOf(prototype);
  let exitCode;
  let heard = false;

  function save() {
    const unexplained = exitCode && !report.tests.some(([, outcome]) => outcome === "failed");
    const whole = unexplained ? [[name, "failed", `It exited with ${exitCode}.`]] : heard ? [] : [[name, "passed", ""]];
    writeFileSync(file, stringify({ tests: [...report.tests, ...whole], stopped: report.stopped || !!unexplained }));
  }

  function note(event, test) {
    heard = true;
    if (event === "test:start") titles.splice(test.nesting, Infinity, test.name);
    if (event !== "test:pass" && event !== "test:fail") return;
    const { error, type } = test.details || {};
    const why = error && error.failureType;
    const outcome = test.skip || test.todo ? "skipped" : event === "test:pass" ? "passed" : "failed";
    if (type === "suite" && (outcome === "passed" || why === "subtestsFailed")) return;
    if (outcome === "failed" && (type === "suite" || why === "hookFailed" || why === "cancelledByParent")) {
      report.stopped = true;
    }
    const title = [...titles.slice(0, test.nesting), test.name].join(" > ");
    report.tests.push([`${name}::${title}`, outcome, outcome === "failed" ? said(error) : ""]);
    if (exitCode !== undefined) save();
  }

  Object.defineProperty(prototype, "emit", {
    configurable: true,
    writable: true,
    value(event, ...data) {
      if (typeof event === "string" && event.startsWith("test:") && this.constructor.name === "TestsStream") {
        note(event, data[0]);
      }
      return inherited.emit.call(this, event, ...data);
    },
  });
  process.on("exit", (code) => {
    exitCode = code;
    save();
  });
}

function watchMocha(root) {
  const { prototype } = require(path.join(root, "lib", "runner.js"));
  const { emit } = prototype;
  const outcomes = { pass: "passed", fail: "failed", pending: "skipped" };
  const report = { tests: [], stopped: false };
  let runner, file;
  prototype.emit = function (event, test, error) {
    if (event === "start" && !runner) [runner, file] = [this, begin("tests")];
    if (this === runner && outcomes[event]) {
      const name = `${path.relative(start, test.file || start)}::${test.fullTitle()}`;
      report.tests.push([name, outcomes[event], event === "fail" ? said(error) : ""]);
      if (event === "fail" && (test.type !== "test" || this.suite.bail())) report.stopped = true;
    }
    if (this === runner && event === "end") writeFileSync(file, stringify(report));
    return emit.apply(this, arguments);
  };
}

function askForJson(options) {
  const runsNoTests = /^(bench|list|init|-h|-v|--(help|version|init|listTests|showConfig|clearCache))$/;
  if (process.argv.slice(2).some((word) => runsNoTests.test(word) || /^--(json|output-?file)/i.test(word))) return;
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options(begin("jest")));
}

try {
  if (folder && process.argv[1] && require("worker_threads").isMainThread) {
    const script = realpathSync(process.argv[1]);
    const mocha = /^(.*\/mocha)\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/.exec(script);
    if (process.env.NODE_TEST_CONTEXT === "child-v8") watchNodeTest(script);
    else if (mocha) watchMocha(mocha[1]);
    else if (/\/jest(-cli)?\/bin\/jest\.js$/.test(script)) askForJson((file) => ["--json", `--outputFile=${file}`]);
    else if (script.endsWith("/vitest/vitest.mjs")) {
      askForJson((file) => ["--reporter=default", "--reporter=json", `--outputFile.json=${file}`]);
    }
  }
} catch (_) {
  // The check is then taken at its exit code.
}
