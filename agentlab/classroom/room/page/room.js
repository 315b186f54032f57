// Asks the room for its summary every second, and draws it. Text from learners only ever becomes
// a text node, never markup.

const ONE_COLUMN = 5; // so many modules fit at full width
const LONG_FAILURE = 60; // characters. More than this is set smaller, to leave the bars their room.
const SETTLE_MS = 700; // a tap this soon after a hand has moved was aimed at another

const byId = (id) => document.getElementById(id);
let token = localStorage.getItem("token");
let lastHeard = null;
let newestRequest = 0;
const drawn = {};
const handRows = new Map();

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(className, text, label, onclick) {
  return Object.assign(element("button", className, text), { ariaLabel: label, onclick });
}

function place({ module, todo }) {
  if (!module) return "no check yet";
  return `${module.slice(0, 2)} · ${todo ? `TODO ${todo}` : "done"}`;
}

const working = (module) => module.todos.reduce((sum, count) => sum + count, 0);

function moduleRow(module, learners) {
  function part(className, count) {
    const made = element("div", className);
    made.style.width = `${(100 * count) / learners}%`;
    return made;
  }

  function todo(count, index) {
    const where = element("span", "", ` on TODO ${index + 1}`);
    return element("span", count ? "todo" : "todo none", element("b", "", count), where);
  }

  const parts = [
    part("passed", module.passed),
    part("caught-up", module.caught_up),
    part("working", working(module)),
  ];
  return element(
    "li",
    "",
    element("h2", "", `${module.slug.slice(0, 2)} ${module.title}`),
    element("p", "count", `${module.passed} of ${learners}`),
    element("div", "bar", ...parts),
    element("p", "todos", ...(working(module) ? module.todos.map(todo) : [])),
    element("p", "helped", module.caught_up ? `+${module.caught_up} catch-up` : ""),
  );
}

function drawModules({ modules, busiest, learners, unchecked }) {
  const list = byId("modules");
  const columns = modules.length > ONE_COLUMN ? 2 : 1;
  list.replaceChildren(...modules.map((each) => moduleRow(each, learners)));
  list.children[busiest]?.classList.add("busiest");
  list.style.setProperty("--rows", Math.ceil(modules.length / columns));
  list.hidden = byId("key").hidden = !modules.length;
  byId("empty").hidden = !list.hidden;
  byId("unchecked").textContent = unchecked ? `${unchecked} with no check yet` : "";
}

// Nobody scrolls a projector, so if the modules do not all fit, the busiest comes into view.
function showBusiest(index) {
  const [list, row] = [byId("modules"), byId("modules").children[index]];
  if (row) list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
}

function drawFailure(failure) {
  const who = failure && `${failure.count} ${failure.count === 1 ? "learner" : "learners"}`;
  byId("failure-where").textContent = failure ? `${who} on ${place(failure)}` : "";
  byId("failure-text").textContent = failure ? failure.text : "None just now.";
  byId("failure-text").className = failure?.text.length > LONG_FAILURE ? "long" : "";
}

// A cleared hand keeps its row for a while, with Undo beside the tick and not in its place. So a
// second tap, from this phone or another, meets neither the next learner's tick nor Undo.
function handRow({ id, since }) {
  const row = element("li", "", element("p", "name"), element("p", "where"));
  function clear() {
    if (performance.now() - row.movedAt > SETTLE_MS) refresh("clear", { id, since });
  }
  row.movedAt = -Infinity;
  row.append(
    button("undo", "Undo", "", () => refresh("restore", { id, since })),
    button("clear", "✓", "", clear),
  );
  return row;
}

function fillHandRow(row, hand, isCleared) {
  const [name, where, undo, clear] = row.children;
  const suffix = hand.number > 1 ? ` (${hand.number})` : "";
  name.replaceChildren(element("bdi", "", hand.name), suffix);
  where.textContent = place(hand) + (hand.minutes ? ` · ${hand.minutes} min` : "");
  undo.ariaLabel = `Undo clearing ${hand.name}${suffix}`;
  clear.ariaLabel = `Clear ${hand.name}${suffix}`;
  row.className = isCleared ? "cleared" : "up";
  clear.ariaDisabled = isCleared;
}

// Rows are kept from one drawing to the next, and with them the keyboard's focus.
function drawHands({ hands, cleared }) {
  const list = byId("hands");
  const keyOf = (hand) => `${hand.id} ${hand.since}`;
  const all = [...hands, ...cleared].sort((a, b) => a.since - b.since);
  const tops = new Map([...list.children].map((row) => [row, row.offsetTop]));
  const wanted = new Set(all.map(keyOf));
  for (const [key, row] of handRows) {
    if (!wanted.has(key) && handRows.delete(key)) row.remove();
  }
  all.forEach((hand, index) => {
    const row = handRows.get(keyOf(hand)) ?? handRow(hand);
    handRows.set(keyOf(hand), row);
    fillHandRow(row, hand, cleared.includes(hand));
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
  for (const [row, top] of tops) {
    if (row.offsetTop !== top) row.movedAt = performance.now();
  }
  byId("hand-count").textContent = hands.length || "none";
}

function drawRoster(roster) {
  function item([id, label]) {
    const question = `Remove ${label}, and delete their results? They can join again.`;
    const remove = () => confirm(question) && refresh("remove", { id });
    const name = element("bdi", "", label);
    return element("li", "", name, button("", "Remove", `Remove ${label}`, remove));
  }

  const sorted = Object.entries(roster).sort((a, b) => a[1].localeCompare(b[1]));
  byId("names").replaceChildren(...sorted.map(item));
}

// A part that is redrawn loses the keyboard's focus, and any click that is under way.
function drawIfChanged(draw, data) {
  const text = JSON.stringify(data);
  if (drawn[draw.name] !== text) draw(data);
  drawn[draw.name] = text;
}

function drawView(view) {
  const { address, code, start, learners, modules, unchecked, hands, cleared } = view;
  byId("browsers").hidden = !start;
  for (const [id, value] of Object.entries({ address, code, start: start ?? "", learners })) {
    if (byId(id).textContent !== String(value)) byId(id).textContent = value;
  }
  const present = modules.map((each) => working(each) + each.done);
  const busiest = present.indexOf(Math.max(...present));
  drawIfChanged(drawFailure, view.failure);
  drawIfChanged(drawModules, { modules, busiest, learners, unchecked });
  drawIfChanged(showBusiest, busiest);
  drawIfChanged(drawHands, { hands, cleared });
  drawIfChanged(drawRoster, byId("roster").open ? view.roster : {});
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
  const request = ++newestRequest;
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
  if (request < newestRequest) return; // it may be from before a tap, which it would seem to undo
  lastHeard = new Date();
  byId("lost").hidden = true;
  byId("gate").hidden = Boolean(view);
  byId("board").hidden = !view;
  if (view) drawView(view);
  else byId("roster").close();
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
  byId("wrong").hidden = (await ask("view").catch(() => true)) !== null;
  refresh();
};
byId("show-roster").onclick = () => {
  byId("roster").showModal();
  refresh();
};
addEventListener("hashchange", redeemTicket);

await redeemTicket();
for (;;) {
  await refresh();
  await new Promise((resume) => setTimeout(resume, 1000));
}
