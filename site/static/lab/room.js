// When `agentlab room` serves this page, a learner can join, as `agentlab join` does.
import * as store from "./store.js";
import { $, dialog, facts, notice } from "./ui.js";

const SEAT = "agentlab:seat";
const PAUSE = 10_000;

let seat = null; // { version, key, name }
let timer;
let isBehind = true; // the room lacks a result

async function ask(action, body, key = seat.key) {
  let response, reply;
  try {
    response = await fetch(`/v1/${action}`, { method: "POST", body: JSON.stringify({ key, ...body }), signal: AbortSignal.timeout(PAUSE) });
    reply = await response.json();
  } catch {
    throw new Error("The room does not answer. Check the wifi.");
  }
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  $("hand").ariaPressed = Boolean(reply.hand);
  return reply;
}

function sit(given) {
  seat = given;
  try {
    localStorage.setItem(SEAT, JSON.stringify(seat));
  } catch {} // then it lasts as long as the page
  $("open-room").textContent = seat ? `In class: ${seat.name}` : "Join the class";
  $("hand").hidden = $("leave").hidden = !seat;
}

/** Send every result, so that a lost request loses nothing. Then keep asking about their hand. */
async function keepUp() {
  clearTimeout(timer);
  if (!seat) return;
  const results = facts.modules
    .map(({ slug }) => ({ slug, ...store.read(slug) }))
    .filter((record) => record.passed.length)
    .sort((a, b) => a.checked - b.checked)
    .map(({ slug, passed, forRoom }) => ({ module: slug, passed, ...forRoom }));
  const sending = isBehind;
  isBehind = false;
  try {
    await (sending ? ask("results", { results }) : ask("status"));
    notice("room");
  } catch (error) {
    isBehind = true;
    if (error.status === 403) sit(null);
    notice("room", seat ? `Your checks do not reach the class yet. ${error.message}` : "This room does not know you. Press Join the class.");
  }
  clearTimeout(timer);
  timer = setTimeout(keepUp, PAUSE);
}

export function report() {
  isBehind = true;
  keepUp();
}

const failed = (error) => notice("room", error.message);
$("hand").onclick = () => ask("hand", { up: $("hand").ariaPressed !== "true" }).catch(failed);
$("leave").onclick = () => {
  $("room").close();
  ask("leave").then(() => sit(null), failed);
};
$("open-room").onclick = dialog("room", async ({ code, learner }) => {
  // Not crypto.randomUUID, which a page on plain HTTP does not have.
  const key = seat?.key ?? [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const { name } = await ask("join", { code, name: learner }, key);
  sit({ version: 1, key, name });
  report();
});

fetch(new URL("host.json", import.meta.url))
  .then((response) => response.json())
  .then((host) => {
    if (!host.room) return;
    $("open-room").hidden = false;
    sit(JSON.parse(localStorage.getItem(SEAT)));
    report();
    addEventListener("storage", ({ key, newValue }) => key === SEAT && sit(JSON.parse(newValue))); // from another tab
  })
  .catch(() => {}); // with no storage, they join afresh
