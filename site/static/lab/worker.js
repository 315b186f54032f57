// Python, on a thread of its own, so that the page can end it. Its side is agentlab/browser/.
import { loadPyodide } from "./vendor/pyodide.mjs";

const BURST = 100; // short messages in a tenth of a second. Past that, printing is gathered up.
const MOST_HELD = 20_000; // characters

// Forget the last job's imports, as a new process would. What is compiled stays.
const AFRESH = `
import shutil, sys
for name, module in list(sys.modules.items()):
    if str(getattr(module, "__dict__", {}).get("__file__")).startswith("/workshop/"):
        del sys.modules[name]
shutil.rmtree("/compiled/workshop/code", ignore_errors=True)
sys.path_importer_cache.clear()
import agentlab.browser
`;
const FIRST = `
import os, sys, zipfile
with zipfile.ZipFile("/course.zip") as course:
    for name in course.namelist():
        os.utime(course.extract(name, "/workshop"), (0, 0))
sys.path.insert(0, "/workshop")
sys.dont_write_bytecode, sys.pycache_prefix = False, "/compiled"
`;

let [held, sent, since] = ["", 0, 0];
let answered = () => {};

function flush() {
  if (held) postMessage({ output: held.length > MOST_HELD ? `\n[…]\n${held.slice(-MOST_HELD)}` : held });
  held = "";
}

const page = {
  write(text) {
    held = (held.length > 2 * MOST_HELD ? held.slice(-MOST_HELD - 1) : held) + text;
    if (performance.now() - since > 100) [sent, since] = [0, performance.now()];
    if (sent < BURST) {
      sent += 1 + held.length / 200;
      flush();
    }
  },
  report: (outcome) => postMessage({ ifEnded: JSON.parse(outcome) }),
  ask(question, whole = false) {
    flush();
    postMessage({ question: { ...JSON.parse(question), whole } });
    return new Promise((resolve) => (answered = (answer) => resolve(JSON.stringify(answer))));
  },
};

async function bytes(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} gave ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

async function start() {
  const [python, packages, course] = await Promise.all([
    loadPyodide({ stdout() {}, stderr() {} }),
    bytes("vendor/packages.zip"),
    bytes(`course.zip${location.search}`),
  ]);
  python.unpackArchive(packages, "zip", { extractDir: python.runPython("import site; site.getsitepackages()[0]") });
  python.FS.writeFile("/course.zip", course);
  python.globals.set("page", page);
  python.runPython(FIRST + AFRESH);
  return python;
}

async function work(python, job) {
  for (const answers = []; ; python.runPython(AFRESH)) {
    python.globals.set("request", JSON.stringify({ ...job, answers }));
    const outcome = JSON.parse(await python.runPythonAsync('agentlab.browser.do(request, page, "/course.zip")'));
    if (!outcome.question) return outcome;
    // This browser cannot pause Python. Get the answer, and run the program again with it.
    const answer = JSON.parse(await page.ask(JSON.stringify(outcome.question), true));
    if (answer.stop) {
      page.write("\nStopped.\n");
      return outcome;
    }
    answers.push([outcome.question, answer]);
    job.shown = outcome.shown;
  }
}

const fail = (error) => postMessage({ broken: String(error?.message ?? error).trim().split("\n").at(-1) });
const started = start();
started.then(() => postMessage({ ready: true }), fail);

onmessage = async ({ data }) => {
  if (data.answer) return answered(data.answer);
  try {
    const python = await started;
    const outcome = await work(python, data.job);
    flush();
    postMessage({ outcome });
    python.runPython(AFRESH); // while the learner reads
  } catch (error) {
    flush();
    fail(error);
  }
};
