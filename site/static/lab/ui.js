// What every part of the page shares. Text is always set as text, and never as HTML.

export const $ = (id) => document.getElementById(id);
export const facts = JSON.parse($("facts").textContent);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick) => element("button", { type: "button", onclick }, label);

/** Show a message above the page, in place of the last of its kind. With no text, take that away. */
export function notice(kind, text, actions = { OK() {} }) {
  $(`notice-${kind}`)?.remove();
  if (!text) return;
  const buttons = Object.entries(actions).map(([label, act]) =>
    button(label, () => {
      notice(kind);
      act();
    }),
  );
  $("notices").append(element("p", { id: `notice-${kind}` }, text, ...buttons));
}

/** Wire a dialog to `submit(fields)`, which may throw to keep it open. Return what opens it. */
export function dialog(id, submit) {
  const box = $(id);
  const [form, problem] = [box.querySelector("form"), box.querySelector(".problem")];
  box.querySelector(".close").onclick = () => box.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    [form.ariaBusy, problem.textContent] = [true, ""];
    try {
      await submit(Object.fromEntries(new FormData(form)));
      box.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    form.ariaBusy = false;
  };
  return () => {
    problem.textContent = "";
    box.showModal();
  };
}

export const toBytes = (base64) => Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));
