// Give jobs to the worker, one at a time. A worker that will not stop is ended, and replaced.
import { facts } from "./ui.js";

let worker, ready, current;

/** Start loading, if need be. The promise is kept once Python can take a job. */
export function load() {
  ready ??= new Promise((resolve, reject) => {
    worker = new Worker(new URL(`worker.js?${facts.course}`, import.meta.url), { type: "module" });
    const broken = (why) => {
      reject(new Error(`Python did not load. Check your network, and try again. (${why})`));
      end(`Python stopped, and starts again when you next need it. Your work is safe. (${why})`);
    };
    const own = worker;
    own.onerror = (event) => broken(event.message ?? "a file is missing");
    own.onmessage = async ({ data }) => {
      if (own !== worker) return;
      if (data.ready) resolve();
      else if (data.broken) broken(data.broken);
      else if (data.output) current?.print(data.output);
      else if (data.ifEnded) current.ifEnded = data.ifEnded;
      else if (data.question) own.postMessage({ answer: await current.ask(data.question) });
      else settle(data.outcome);
    };
  });
  return ready;
}

/** Return a job's outcome. `print` gets its output, and `ask` answers what it waits for. */
export async function run(job, { print, ask } = {}) {
  if (current) throw new Error("Python is busy. Press Stop first.");
  const finished = new Promise((resolve) => (current = { resolve, print, ask }));
  const mine = current;
  load().then(() => {
    if (current !== mine) return; // it was stopped while Python loaded
    mine.began = true;
    if (job.seconds) mine.timer = setTimeout(() => end("That took too long.", mine.ifEnded), job.seconds * 1000);
    worker.postMessage({ job });
  }, () => {});
  const outcome = await finished;
  if (outcome.error) throw new Error(outcome.error);
  return outcome;
}

/** End the job, unless it ends by itself within `patience` milliseconds. */
export function stop(patience) {
  const job = current;
  if (job && !job.began) settle({ error: "Stopped." });
  setTimeout(() => {
    if (job && current === job) {
      end("Stopped.");
      load().catch(() => {});
    }
  }, patience);
}

function end(error, outcome = { error }) {
  worker?.terminate();
  worker = ready = null;
  settle(outcome);
}

function settle(outcome) {
  clearTimeout(current?.timer);
  current?.resolve(outcome);
  current = null;
}
