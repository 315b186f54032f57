// Quote the best section under each search result, and link to it. search.py writes SECTIONS.
document.addEventListener("DOMContentLoaded", () => {
  const query = (new URLSearchParams(location.search).get("q") ?? "").trim().toLowerCase();
  const words = query.split(/\s+/).filter(Boolean);
  const score = ([, title, text]) => {
    const all = `${title} ${text}`.toLowerCase();
    return [query, ...words].filter((word) => all.includes(word)).length;
  };

  const quote = (item) => {
    const link = item.querySelector("a");
    const [page, anchor] = link.getAttribute("href").split("#");
    const sections = SECTIONS[page] ?? [];
    const section =
      sections.find(([id]) => id === anchor) ??
      sections.reduce((best, each) => (score(each) > score(best) ? each : best), sections[0]);
    if (!section) return;
    const [id, title, text] = section;
    link.hash = id;
    if (!anchor && section !== sections[0]) link.append(` > ${title}`);
    const places = [query, ...words].map((word) => [word, text.toLowerCase().indexOf(word)]);
    const [word, at] = places.find(([, place]) => place >= 0) ?? ["", 0];
    const start = at > 80 ? Math.min(at, text.indexOf(" ", at - 80) + 1 || at) : 0;
    const end = text.indexOf(" ", at + word.length + 140) + 1 || text.length;
    const mark = document.createElement("mark");
    mark.textContent = text.slice(at, at + word.length);
    const context = document.createElement("p");
    context.className = "context";
    context.append(start ? "…" : "", text.slice(start, at), mark, text.slice(at + word.length, end));
    context.append(end < text.length ? "…" : "");
    item.append(context);
  };

  const results = document.getElementById("search-results");
  results.before(Object.assign(document.createElement("h1"), { textContent: "Search" }));

  new MutationObserver((changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]);
    added.filter((node) => node.nodeName === "LI").forEach(quote);
  }).observe(results, { childList: true, subtree: true });
});
