// The choice of model, and every request that leaves the page.
// The key lives only in this file's memory. Python is given a stand-in, so no code can print it.
import { $, dialog, notice, toBytes } from "./ui.js";

const STAND_IN = "the-key-stays-in-this-tab";
const CHOICE = "agentlab:model";
const SENT = /^(accept|authorization|content-type|x-api-key|anthropic-.*)$/; // others can fail CORS
const ALLOW = {
  ollama: `Start Ollama with OLLAMA_ORIGINS=${location.origin}`,
  lmstudio: "In LM Studio's server settings, turn on CORS.",
};

const fields = $("model").querySelector("form").elements;
let choice = { provider: "practice" };
let key = "";
let reader, decoder, held, aborter;

function show() {
  fields.provider.value = choice.provider;
  for (const name of ["address", "model", "protocol"]) if (name in choice) fields[name].value = choice[name];
  fields.key.value = key;
  fields.address.closest("fieldset").disabled = choice.provider === "practice";
  $("open-model").textContent = `Model: ${choice.model?.slice(0, 24) || choice.provider}`;
}

fields.provider.onchange = () => {
  const { address = "", model = "" } = fields.provider.selectedOptions[0].dataset;
  [fields.address.value, fields.model.value, fields.key.value, fields.protocol.value] = [address, model, "", "chat"];
  fields.address.closest("fieldset").disabled = fields.provider.value === "practice";
};
fields.address.oninput = () => {
  if (fields.key.value === key) fields.key.value = ""; // it was for the old address
};

const open = dialog("model", ({ key: typed = "", ...chosen }) => {
  typed = typed.trim().replace(/^["'“”‘’]+|["'“”‘’]+$/g, "");
  if (!/^[!-~]*$/.test(typed)) throw new Error("The key has a space or an unusual character. Copy it again.");
  if (/[?@]/.test(chosen.address ?? "")) throw new Error("The address must have no password and no ?query. Put a key in its own field.");
  [choice, key] = [{ ...chosen, needsKey: Boolean(typed) }, typed];
  try {
    sessionStorage.setItem(CHOICE, JSON.stringify(choice));
  } catch {} // then it lasts as long as the page
  notice("key");
  show();
});
$("open-model").onclick = () => {
  show();
  open();
};
try {
  choice = JSON.parse(sessionStorage.getItem(CHOICE)) ?? choice;
} catch {}
show();
if (choice.needsKey) notice("key", "Your key is never saved, so this page does not have it.", { "Type it again": open });

/** Return what `.env` would hold on a laptop. */
export function settings() {
  const { provider, address, model, protocol } = choice;
  const values = { PROVIDER: provider, BASE_URL: address, MODEL: model, PROTOCOL: protocol, API_KEY: key && STAND_IN };
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`AGENTLAB_${name}`, value ?? ""]));
}

const isSecret = () => key.length >= 8; // "x" and "ollama" are also words
export const withoutKey = (text) => (isSecret() ? text.replaceAll(key, STAND_IN) : text);
export const abort = () => aborter?.abort();

/** Send a request of Python's, and return the start of its response, or with `whole` all of it. */
export async function send({ method, url, headers, body, whole }) {
  const { origin, hostname } = new URL(url);
  const isChosen = Boolean(choice.address) && origin === new URL(choice.address).origin;
  const sent = Object.entries(headers)
    .filter(([name]) => SENT.test(name))
    .map(([name, value]) => [name, isChosen ? value.replace(STAND_IN, () => key) : value]);
  if (hostname === "api.anthropic.com") sent.push(["anthropic-dangerous-direct-browser-access", "true"]);
  aborter = new AbortController();
  const options = { signal: aborter.signal, credentials: "omit", referrerPolicy: "no-referrer" };
  let response;
  try {
    // A redirect could take the key somewhere else.
    response = await fetch(url, { ...options, method, headers: sent, body: body ? toBytes(body) : null, redirect: "manual" });
  } catch {
    const answers = await fetch(origin, { ...options, mode: "no-cors" }).then(() => true, () => false);
    return aborter.signal.aborted ? { stop: true } : { error: whyNot(origin, answers, isChosen) };
  }
  if (response.type === "opaqueredirect") return { error: `${origin} redirects elsewhere, so nothing more was sent. Under Model, give the final address.` };
  [reader, decoder, held] = [response.body?.getReader(), new TextDecoder(), ""];
  const kept = [...response.headers].filter(([name]) => /^(content-type|retry-after.*)$/.test(name));
  const first = await more();
  while (whole && first.done === false) {
    const next = await more();
    Object.assign(first, { done: true }, next, { text: first.text + (next.text ?? "") });
  }
  return { status: response.status, headers: kept, ...first };
}

/** Return the next piece of the last response. */
export async function more() {
  try {
    const { value, done } = (await reader?.read()) ?? { done: true };
    let text = held + decoder.decode(value, { stream: !done });
    if (!isSecret()) return { text, done };
    // A server may quote the key, even across two pieces. So a line waits for its end.
    text = withoutKey(text);
    const end = done ? text.length : text.lastIndexOf("\n") + 1;
    held = text.slice(end);
    return { text: text.slice(0, end), done };
  } catch {
    return aborter.signal.aborted ? { stop: true } : { error: "The reply was cut off before its end. Ask again." };
  }
}

function whyNot(origin, answers, isChosen) {
  if (answers) {
    const fix = (isChosen && ALLOW[choice.provider]) || `Have it allow the origin ${location.origin}, or choose another under Model.`;
    return `${origin} is running, but does not allow calls from this page. That rule is called CORS.\n${fix}`;
  }
  const blocked = location.protocol === "https:" && origin.startsWith("http:");
  return (
    `Cannot reach ${origin}. Check your network${isChosen ? ", that it is running, and its address under Model" : ""}.\n` +
    (blocked ? "A browser may keep an https page from calling plain http. " : "") +
    "If the browser asks about your local network, allow it."
  );
}
