// The dialog that starts a game.

import { $, html, reporting } from "./dom.js";
import { LEVELS } from "./engine.js";

const DEFAULT_LEVEL = 2;

const TITLES = {
  copenhagen11x11: "Copenhagen",
  historical11x11: "Historical hnefatafl",
  tablut9x9: "Tablut",
  ashton: "Ashton Tablut",
  "hnefataflorg-copenhagen11": "Copenhagen of hnefatafl.org",
  "hnefataflorg-copenhagen13": "Copenhagen of hnefatafl.org",
  "opentafl-copenhagen": "Copenhagen of OpenTafl",
  "opentafl-fetlar": "Fetlar",
  "opentafl-brandubh": "Brandubh",
  "opentafl-tablut": "Tablut of OpenTafl",
  "opentafl-tawlbwrdd": "Tawlbwrdd",
  "opentafl-alea": "Alea Evangelii",
};

export const nameOf = ({ name, label, size }) => `${TITLES[name] ?? label.replaceAll("_", " ")}, ${size}×${size}`;

function summary(rules) {
  const extras = ["shieldwalls", "forts", "encirclement"].filter((name) => rules[name]);
  const also = extras.length ? ` With ${new Intl.ListFormat("en-GB").format(extras)}.` : "";
  return `The king escapes to ${rules.escape === "edge" ? "any edge" : "a corner"}. The ${rules.first} move first.${also}`;
}

/** `current` gives the rules in force. `start` is given new ones, or null to play on, and the opponent. */
export function setUpNewGame(presets, current, start) {
  const [dialog, form] = [$("#new-dialog"), $("#new-dialog form")];
  const { rules, custom, side, level, here } = form.elements;
  rules.append(
    ...presets.map((preset) => html("option", { value: preset.name }, nameOf(preset))),
    html("option", { value: "" }, "Your own…"),
  );
  level.append(...LEVELS.map(({ name }) => html("option", {}, name)));
  level.selectedIndex = DEFAULT_LEVEL;

  form.onchange = () => {
    const preset = presets.find(({ name }) => name === rules.value);
    $("#custom").hidden = Boolean(preset) || here.checked;
    $("#summary").textContent = preset ? summary(preset) : "";
    rules.disabled = here.checked;
    level.disabled = side.value === "both";
  };
  $("#new").onclick = () => {
    const isPreset = presets.some(({ name }) => name === current());
    [rules.value, custom.value] = isPreset ? [current(), ""] : ["", current()];
    here.checked = false;
    form.onchange();
    dialog.showModal();
  };
  form.onsubmit = reporting(async (event) => {
    event.preventDefault();
    const opponent = side.value === "both" ? null : { human: side.value, level: LEVELS[level.selectedIndex] };
    await start(here.checked ? null : rules.value || custom.value, opponent);
    dialog.close();
  }, form.querySelector(".fault"));
}
