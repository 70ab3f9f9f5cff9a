// @ts-check
// Keeps the view up to date, says when the daemon does not answer, and changes the list of sensors in place.

const everyMilliseconds = 3000;
const timeoutMilliseconds = 40000; // more than the daemon waits for storage
const restFactor = 10; // the page waits this many times as long as an answer took, so that a slow view costs the daemon little

/** The HTML that each live element came with, by its id. @type {Map<string, string>} */
const shown = new Map([...document.querySelectorAll("[data-live]")].map((e) => [e.id, e.outerHTML]));
let timer = 0;
let newest = new AbortController();

/** @param {string} id @returns {HTMLElement} */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Element} part @returns {boolean} whether the user has selected text in it, or is filling it in */
function inUse(part) {
  if (part instanceof HTMLFormElement) return part.contains(document.activeElement) || "edited" in part.dataset;
  const selection = getSelection();
  return !!selection && !selection.isCollapsed && selection.containsNode(part, true);
}

/** Replaces an element if it has changed, and keeps the focus and what was scrolled. @param {Element} next @returns {void} */
function replace(next) {
  const old = element(next.id);
  const urgent = old.className !== next.className; // the health has another level
  if (shown.get(next.id) === next.outerHTML || (inUse(old) && !urgent)) return;
  shown.set(next.id, next.outerHTML);

  /** @param {Element} e @returns {string} */
  const name = (e) => e.id || e.getAttribute("aria-label") || e.textContent || "";
  const focused = old.contains(document.activeElement) && document.activeElement;
  const scrolled = [...old.querySelectorAll(".scrolls")].map((e) => [e.scrollLeft, e.scrollTop]);
  old.replaceWith(next);
  next.querySelectorAll(".scrolls").forEach((e, i) => e.scrollTo(scrolled[i]?.[0] ?? 0, scrolled[i]?.[1] ?? 0));
  if (focused) {
    const all = /** @type {HTMLElement[]} */ ([...next.querySelectorAll("a, [tabindex]")]);
    const href = focused.getAttribute("href"); // a link's text may be a count, which changes
    (all.find((e) => name(e) === name(focused)) ?? all.find((e) => e.getAttribute("href") === href) ?? all[0])?.focus({ preventScroll: true });
  }
}

/** @param {Document} next @returns {void} */
function show(next) {
  const parts = [...next.querySelectorAll("[data-live]")];
  if (parts.length !== shown.size || parts.some((part) => !shown.has(part.id))) {
    location.reload(); // a sensor or a network has been added or removed
    return;
  }
  document.title = next.title;
  parts.forEach(replace);
  element("lost").hidden = true;
  document.dispatchEvent(new Event("refreshed"));
}

/** @returns {void} */
function showLost() {
  element("lost-since").textContent = element("updated").textContent;
  element("lost").hidden = false;
  document.title = "No answer · ekmcd";
}

/** @returns {Promise<void>} */
async function refresh() {
  clearTimeout(timer);
  newest.abort();
  const own = (newest = new AbortController());
  const began = performance.now();
  let rest = 0;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.any([own.signal, AbortSignal.timeout(timeoutMilliseconds)]) });
    const next = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!next.getElementById("health")) throw new Error("a proxy has answered in the daemon's place");
    show(next);
    rest = Math.min(restFactor * (performance.now() - began), timeoutMilliseconds);
  } catch {
    if (own.signal.aborted) return;
    showLost();
  }
  timer = setTimeout(refresh, Math.max(everyMilliseconds, rest));
}

/** Shows another selection of the list, and leaves the map as it is. @param {string} query @returns {void} */
function stay(query) {
  history.replaceState(null, "", query + location.hash);
  element("sensors").querySelector(".scrolls")?.scrollTo(0, 0);
  getSelection()?.containsNode(element("sensors"), true) && getSelection()?.removeAllRanges();
  refresh();
}

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[data-stay]");
  if (link instanceof HTMLAnchorElement && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    stay(link.search);
  }
});

const filter = document.getElementById("filter");
if (filter instanceof HTMLFormElement) {
  filter.addEventListener("submit", (event) => event.preventDefault());
  filter.addEventListener("input", () => {
    const query = new URLSearchParams(location.search);
    query.delete("page");
    for (const [name, value] of new FormData(filter)) {
      if (value) query.set(name, String(value));
      else query.delete(name);
    }
    stay("?" + query);
  });
}

document.addEventListener("input", (event) => /** @type {HTMLInputElement} */ (event.target).form?.toggleAttribute("data-edited", true));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
timer = setTimeout(refresh, everyMilliseconds);
