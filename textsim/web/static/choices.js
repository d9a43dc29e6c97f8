// The reviewer's choices: ids to keep anyway (`retain`), and ids to keep in another's place (`prefer`).
// They last as long as the tab, and belong to one corpus: another file may be served at the same address.
import { $, button, element, fill } from "./dom.js";
import { say, words } from "./words.js";

const none = (corpus) => ({ corpus, retain: [], prefer: [] });
let state = JSON.parse(sessionStorage.getItem("choices")) ?? none(null);

function store(changes) {
  state = { ...state, ...changes };
  sessionStorage.setItem("choices", JSON.stringify(state));
}

export const current = () => ({ retain: state.retain, prefer: state.prefer });
export const has = (kind, id) => state[kind].includes(id);
export const undo = (kind, id) => store({ [kind]: state[kind].filter((each) => each !== id) });
export const make = (kind, id) => store({ [kind]: [id, ...state[kind].filter((each) => each !== id)] });

/** Forgets the choices that were made for another corpus, and says whether there were any. */
export function forgetUnlessFor(corpus) {
  if (corpus === state.corpus) return false;
  const hadChoices = state.retain.length + state.prefer.length > 0;
  store(none(corpus));
  return hadChoices;
}

/** Lists the choices, each with a button to undo it. */
export function list(changed) {
  const undoing = (label, action) =>
    button("link", label, () => {
      action();
      changed();
    });
  const rows = Object.entries(current()).flatMap(([kind, ids]) =>
    ids.map((id) => element("li.row", {}, element("code", {}, id), element("span.badge.chosen", {}, words.chosen[kind]), undoing(words.undo, () => undo(kind, id)))),
  );
  $("chosen").hidden = rows.length === 0;
  $("chosen-count").textContent = say(words.choiceCount, { count: rows.length });
  fill($("chosen-list"), element("ul", {}, rows), undoing(words.undoAll, () => store(none(state.corpus))));
}
