// The search page: first the fixes for a pasted error, then the pages that Sphinx finds.

// The query stands after "#": see site.js. Move a "?q=" there before Sphinx can act on it.
if (location.search) history.replaceState(null, "", `${location.pathname}#${location.search.slice(1)}`);

document.addEventListener("DOMContentLoaded", () => {
  const make = (tag, values) => Object.assign(document.createElement(tag), values);
  const asked = new URLSearchParams(location.hash.slice(1));
  const typed = (asked.get("q") ?? "").trim();
  const query = typed.toLowerCase();
  const words = query.split(/\s+/).filter(Boolean);

  // The cells are the site's own HTML. Nothing of the query goes into a card.
  const card = ({ fix, phrase }) => {
    const item = make("div", { className: "fix", innerHTML: fix.cells.join("") });
    if (fix.phrases.length > 3 && phrase !== fix.phrases.at(-1)) {
      // Of many ways to say one thing, show the reader's.
      item.querySelector("p").replaceChildren(make("code", { className: "literal", textContent: phrase }));
    }
    for (const link of item.querySelectorAll("a")) {
      link.href = new URL(link.getAttribute("href"), new URL(fix.page, location));
    }
    const address = `${fix.page}#${fix.anchor}`;
    item.prepend(make("a", { className: "place", href: address, textContent: fix.place }));
    return item;
  };

  const score = ([, title, text]) => {
    const all = `${title} ${text}`.toLowerCase();
    return [query, ...words].filter((word) => all.includes(word)).length;
  };

  // Quote a page's best section, and link to it, or to its row that has the query.
  const quote = (item) => {
    const link = item.querySelector("a");
    const [page, anchor] = link.getAttribute("href").split("#");
    const sections = SECTIONS[page] ?? [];
    const section =
      sections.find(([id]) => id === anchor) ??
      sections.reduce((best, each) => (score(each) > score(best) ? each : best), sections[0]);
    if (!section) return;
    const [id, title, text] = section;
    const rows = FIXES.filter((fix) => fix.page === page && fix.section === id);
    const row = rows.find((fix) => fix.phrases.join().toLowerCase().includes(query));
    link.hash = anchor ?? row?.anchor ?? id;
    if (!anchor && section !== sections[0]) link.append(` > ${title}`);
    const places = [query, ...words].map((word) => [word, text.toLowerCase().indexOf(word)]);
    const [word, at] = places.find(([, place]) => place >= 0) ?? ["", 0];
    const start = at > 80 ? Math.min(at, text.indexOf(" ", at - 80) + 1 || at) : 0;
    const end = text.indexOf(" ", at + word.length + 140) + 1 || text.length;
    const mark = make("mark", { textContent: text.slice(at, at + word.length) });
    const context = make("p", { className: "context" });
    context.append(start ? "…" : "", text.slice(start, at), mark, text.slice(at + word.length, end));
    context.append(end < text.length ? "…" : "");
    item.append(context);
  };

  const results = document.getElementById("search-results");
  new MutationObserver((changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]);
    added.filter((node) => node.nodeName === "LI").forEach(quote);
  }).observe(results, { childList: true, subtree: true });

  const fixes = document.getElementById("fixes");
  const [best, ...others] = findFixes(typed, asked.get("from") ?? "").map(card);
  fixes.hidden = !best;
  if (best) fixes.append(best);
  if (others.length) fixes.append(make("h3", { textContent: "If that is not it" }), ...others);
  results.prepend(fixes);

  if (typed) Search.performSearch(typed);
  const foundPages = results.querySelector(".search li");
  results.classList.toggle("no-pages", !foundPages);
  document.getElementById("nothing-found").hidden = Boolean(!typed || best || foundPages);
  if (best || !foundPages) localStorage.removeItem("sphinx_highlight_terms"); // or each word of it would be marked
  for (const box of document.querySelectorAll("[name=q]")) box.value = typed.replace(/\s+/g, " ");
  addEventListener("hashchange", () => location.hash.startsWith("#q=") && location.reload());
});
