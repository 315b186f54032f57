// The page's main buttons: Run, Stop, Check and Hint.
import * as editor from "./editor.js";
import * as files from "./files.js";
import * as model from "./model.js";
import * as output from "./output.js";
import * as python from "./python.js";
import * as room from "./room.js";
import * as store from "./store.js";
import { $, button, element, facts, notice } from "./ui.js";

const [BOLD, FAINT, BAD, GOOD, OPEN] = [1, 2, 31, 32, 33]; // as a terminal numbers them
const STAGES = ["nudge", "approach", "code"];
const CHECK_SECONDS = 30;
const COMMAND = /^(?:\$ )?((?:python (?:code\/|-c )|agentlab (?:ask|chat|tools|template|eval|check \d+\s*(?:#|$)|hint)).*)/gm;

const { slug } = facts;
let disk = {}; // what earlier runs saved
let isBusy = false;
let typedLine = null; // while a program waits, this takes the answer
let onceFree = null; // what was pressed while it waited

/** Do one thing with Python, and show what goes wrong. */
async function attempt(status, work) {
  if (typedLine) {
    onceFree = () => attempt(status, work);
    return stop();
  }
  view("code");
  if (isBusy) return output.line("\nSomething is still running. Press Stop first.", FAINT);
  onceFree = null;
  setBusy(true, status);
  output.clear();
  editor.pointAt();
  try {
    await work();
  } catch (error) {
    output.line(`\n${error.message}`, BAD);
  }
  waitForLine(null);
  setBusy(false, "Ready");
  notice("edited");
  onceFree?.();
}

function stop() {
  python.stop(typedLine ? 700 : 100);
  typedLine?.({ stop: true }); // as Ctrl+C would, so that the program can tidy up
  waitForLine(null);
  model.abort();
}

function setBusy(busy, status) {
  isBusy = busy;
  if (!busy && document.activeElement === $("stop")) $("typed").focus();
  $("stop").disabled = !busy;
  $("status").textContent = "Loading Python…";
  const say = (text) => isBusy === busy && ($("status").textContent = text);
  python.load().then(() => say(status), (error) => say(error.message));
}

function waitForLine(resolve) {
  typedLine = resolve;
  $("prompt").classList.toggle("waiting", Boolean(resolve));
  $("run").textContent = resolve ? "Send" : "Run";
  $("typed").placeholder = resolve ? "The program is waiting for you" : "A question or a command. Leave it empty for a conversation";
  if (resolve) {
    $("typed").value = ""; // the question that began the run must not be sent as an answer
    $("typed").focus();
  }
}

function ask(question) {
  if (question.for === "line") return new Promise(waitForLine);
  return question.for === "more" ? model.more() : model.send(question).catch((error) => ({ error: error.message }));
}

function run(typed) {
  const [, verb, number] = typed.match(/^(?:\$ )?agentlab (check|hint)\b *(\d*)/) ?? [];
  if (verb && (!number || Number(number) === parseInt(slug))) return verb === "check" ? check() : hint();
  return attempt("Running…", async () => {
    if (typed) output.line(`> ${typed}`, BOLD);
    const job = { do: "run", slug, typed, disk, work: files.started(), settings: model.settings(), seed: Date.now() };
    const outcome = await python.run(job, { print: output.print, ask });
    disk = outcome.disk;
    if (outcome.place) offerLine(outcome.place[0], Number(outcome.place[1]));
  });
}

function offerLine(name, line) {
  files.pointAt(name, line);
  output.add(
    button(`Go to ${name}, line ${line}`, () => {
      files.pointAt(name, line);
      editor.focus();
    }),
  );
  output.line("");
}

async function judge(which, work) {
  const outcome = await python.run({ do: "check", slug: which, work: { [which]: work }, seconds: CHECK_SECONDS });
  const passed = outcome.verdicts.map((each) => each.hint === null);
  store.update(which, { passed, forRoom: outcome.for_room, checked: Date.now() });
  room.report();
  showProgress(which === slug ? outcome.verdicts : undefined);
  return outcome;
}

/** Check this module, and show the verdict. Return the first failure, if there is one. */
async function checkAndShow() {
  const { failed } = await judge(slug, files.current());
  if (failed) {
    output.line(`TODO ${failed.todo} not yet`, OPEN);
    output.line(failed.hint);
    if (failed.line) offerLine("agent.py", failed.line);
  } else {
    output.line("All passed.", GOOD);
    const next = facts.modules.find((each) => each.slug > slug);
    if (next) output.add(element("a", { href: `${next.slug}-browser.html` }, `Next: ${next.title}`));
  }
  return failed;
}

const check = () => attempt("Checking…", checkAndShow);

const hint = () =>
  attempt("Checking…", async () => {
    const failed = await checkAndShow();
    if (!failed) return;
    if (failed.unreadable) return output.line("\nFix that first: until Python can read the file, no TODO can pass.");
    const { hints } = store.read(slug);
    const stage = Math.min(hints[failed.todo] ?? 0, STAGES.length - 1);
    store.update(slug, { hints: { ...hints, [failed.todo]: stage + 1 } });
    output.line(`\nTODO ${failed.todo}, hint ${stage + 1} of ${STAGES.length}: the ${STAGES[stage]}`, BOLD);
    output.line(facts.hints[failed.todo][stage]);
    const following = STAGES[stage + 1];
    output.line(following ? `For the ${following}, press Hint again.` : "Type it in, indented like the TODO's comment.", FAINT);
  });

function showProgress(verdicts = []) {
  const { passed } = store.read(slug);
  const states = Object.keys(facts.hints).map((todo, index) => {
    const isUnchecked = !passed.length || verdicts[index]?.id === "not-checked";
    const [words, colour] = passed[index] ? ["passed", GOOD] : isUnchecked ? ["not checked", FAINT] : ["not yet", OPEN];
    return element("li", { className: `sgr-${colour}` }, `TODO ${todo} ${words}`);
  });
  $("todos").replaceChildren(...states);
  for (const link of $("modules").querySelectorAll("a")) {
    const all = store.read(link.dataset.slug).passed;
    const done = all.filter(Boolean).length;
    if (link.lastChild.textContent !== "needs an install") {
      link.lastChild.textContent = !all.length ? "" : done === all.length ? "done" : `${done} of ${all.length} TODOs`;
    }
  }
}

/** A zip holds no progress, so count it again. */
function recount(slugs) {
  showProgress();
  room.report();
  const here = facts.modules.filter((each) => each.runs && slugs.includes(each.slug));
  if (!here.length) return;
  attempt("Checking…", async () => {
    for (const { slug: each } of here) {
      const { failed } = await judge(each, store.read(each).files);
      output.line(`${each}  ${failed ? `TODO ${failed.todo} not yet` : "All passed"}`, failed ? OPEN : GOOD);
    }
  });
}

/** On a narrow screen, only one half of the page is shown. */
function view(half) {
  $("lab").dataset.view = half;
  for (const each of $("views").children) each.ariaPressed = each.dataset.view === half;
}

$("prompt").onsubmit = (event) => {
  event.preventDefault();
  const [line, send] = [$("typed").value, typedLine];
  if (!send) return run(line.trim());
  $("typed").value = "";
  waitForLine(null);
  send({ line });
};
$("stop").onclick = stop;
$("check").onclick = check;
$("hint").onclick = hint;
for (const each of $("views").children) each.onclick = () => view(each.dataset.view);
$("to-code").onclick = () => {
  view("code");
  editor.focus();
};

for (const block of document.querySelectorAll("#lesson :is(.highlight-console, .highlight-sh)")) {
  const buttons = [...block.textContent.matchAll(COMMAND)].map(([, command]) =>
    button(`▶ ${command.replace(/^python code\/[^/]+\/(starter\/)?/, "").replace(/\s+#[^"]*$/, "")}`, () => run(command)),
  );
  if (buttons.length) block.after(element("p", { className: "commands" }, ...buttons));
}

// Leaving this page would end the program, and forget the key and what runs have saved.
for (const link of document.querySelectorAll("#lesson :is(p, td) a")) {
  if (!link.pathname.endsWith("-browser.html")) link.target = "_blank";
}

files.start({
  check,
  replaced: recount,
  edited: () => typedLine && notice("edited", "The program that is waiting still has your old code.", { "Stop it": stop }),
});
store.watch((filesChanged) => {
  if (filesChanged) files.show();
  showProgress();
});
showProgress();
waitForLine(null);
for (const id of ["run", "check", "hint"]) $(id).disabled = false;
setBusy(false, "Ready");
