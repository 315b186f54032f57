// Asks the room for its summary every second, and draws it. Text from learners only ever becomes
// a text node, never markup.

const MAX_MODULES = 5; // what fits at a size that the back row can read
const MAX_HANDS = 5;
const LONG_FAILURE = 80; // characters. More than this is set smaller, to leave the table its room.

const byId = (id) => document.getElementById(id);
let token = localStorage.getItem("token");
let lastHeard = null;
const drawn = {};

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function place({ module, todo }) {
  if (!module) return "no check yet";
  return `${module.slice(0, 2)} · ${todo ? `TODO ${todo}` : "done"}`;
}

const size = (module) => module.todos.reduce((sum, count) => sum + count, module.done);

function drawModules({ modules, unchecked }) {
  const busiest = [...modules].sort((a, b) => size(b) - size(a)).slice(0, MAX_MODULES);
  const shown = modules.filter((each) => busiest.includes(each));
  const columns = Math.max(0, ...shown.map((each) => each.todos.length));
  const todos = Array.from({ length: columns }, (_, index) => index);
  const most = Math.max(...shown.flatMap((each) => [...each.todos, each.done]));

  function cell(count, kind = "") {
    if (count === undefined) return element("td", "");
    const level = count === 0 ? "none" : count > most / 2 ? "many" : "some";
    return element("td", `${kind} ${level}`, count);
  }

  function row({ slug, title, passed, todos: counts, done }) {
    const name = element("div", "", `${slug.slice(0, 2)} ${title}`);
    const heading = element("th", "", name, element("div", "", `passed by ${passed}`));
    return element("tr", "", heading, ...todos.map((at) => cell(counts[at])), cell(done, "done"));
  }

  const table = byId("modules");
  const labels = ["Module", ...todos.map((at) => `${columns > 4 ? "" : "TODO "}${at + 1}`), "Done"];
  if (columns > 4) labels[0] = "Module, and TODO:";
  table.tHead.replaceChildren(element("tr", "", ...labels.map((text) => element("th", "", text))));
  table.tBodies[0].replaceChildren(...shown.map(row));
  table.style.setProperty("--rows", shown.length);
  table.hidden = !shown.length;
  byId("empty").hidden = !table.hidden;

  const others = modules.filter((each) => !shown.includes(each));
  const elsewhere = others.reduce((sum, each) => sum + size(each), 0);
  const where = others.length > 1 ? `${others.length} other modules` : others[0]?.slug;
  byId("others").textContent = [
    ...(unchecked ? [`${unchecked} with no check yet`] : []),
    ...(elsewhere ? [`${elsewhere} in ${where}`] : []),
  ].join(" · ");
}

function drawFailure(failure) {
  const who = failure && `${failure.count} ${failure.count === 1 ? "learner" : "learners"}`;
  byId("failure-where").textContent = failure ? `${who} on ${place(failure)}` : "";
  byId("failure-text").textContent = failure ? failure.text : "None just now.";
  byId("failure-text").className = failure?.text.length > LONG_FAILURE ? "long" : "";
}

function drawHands(hands) {
  function item(hand) {
    const suffix = hand.number > 1 ? ` (${hand.number})` : "";
    const name = element("div", "name", element("bdi", "", hand.name), suffix);
    const wait = hand.minutes ? ` · ${hand.minutes} min` : "";
    const clear = element("button", "", "✓");
    clear.title = clear.ariaLabel = `Clear ${hand.name}${suffix}`;
    // The next name moves up into this place, so the second half of a double click is ignored.
    clear.onclick = (event) => event.detail < 2 && refresh("clear", { id: hand.id });
    const text = element("div", "", name, element("div", "where", place(hand) + wait));
    return element("li", "", text, clear);
  }

  const more = hands.length - MAX_HANDS;
  byId("hands").replaceChildren(...hands.slice(0, MAX_HANDS).map(item));
  byId("hand-count").textContent = hands.length || "";
  byId("more-hands").textContent = more > 0 ? `and ${more} more` : hands.length ? "" : "Nobody.";
}

// A part that is redrawn loses the keyboard's focus, and any click that is under way.
function drawIfChanged(draw, data) {
  const text = JSON.stringify(data);
  if (drawn[draw.name] !== text) draw(data);
  drawn[draw.name] = text;
}

function drawView({ address, code, learners, modules, unchecked, failure, hands }) {
  for (const [id, value] of Object.entries({ address, code, learners })) {
    if (byId(id).textContent !== String(value)) byId(id).textContent = value;
  }
  drawIfChanged(drawModules, { modules, unchecked });
  drawIfChanged(drawFailure, failure);
  drawIfChanged(drawHands, hands);
}

// Returns null if the room refuses us, and throws if it does not answer.
async function ask(action, fields) {
  const body = JSON.stringify({ token, ...fields });
  const signal = AbortSignal.timeout(4000);
  const response = await fetch(`/v1/${action}`, { method: "POST", body, signal });
  if (response.status === 403) return null;
  if (!response.ok) throw new Error(`The room answered with a ${response.status}.`);
  return response.json();
}

async function refresh(action = "view", fields = {}) {
  let view;
  try {
    view = await ask(action, fields);
  } catch {
    const time = lastHeard?.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
    const message = `Lost the room's server${time ? ` at ${time}` : ""}. Trying again…`;
    if (byId("lost").hidden) byId("lost").textContent = message;
    byId("lost").hidden = false;
    return;
  }
  lastHeard = new Date();
  byId("lost").hidden = true;
  byId("gate").hidden = Boolean(view);
  byId("board").hidden = !view;
  if (view) drawView(view);
}

function remember(value) {
  token = value;
  localStorage.setItem("token", value);
}

// The link that `agentlab room` prints ends in a ticket, which is good for the token once.
async function redeemTicket() {
  const ticket = location.hash.slice(1);
  if (!ticket) return;
  history.replaceState(null, "", "/");
  const reply = await ask("ticket", { ticket }).catch(() => null);
  if (reply) remember(reply.token);
}

byId("gate").onsubmit = async (event) => {
  event.preventDefault();
  remember(byId("token").value.trim());
  byId("token").value = "";
  await refresh();
  byId("wrong").hidden = byId("gate").hidden;
};
addEventListener("hashchange", redeemTicket);

await redeemTicket();
for (;;) {
  await refresh();
  await new Promise((resume) => setTimeout(resume, 1000));
}
