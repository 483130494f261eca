// Building elements. Text goes in only as text nodes, so nothing from a file becomes markup.

export const $ = (selector) => document.querySelector(selector);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const percent = (share) => `${Math.round(100 * share)}%`;

/** Shows a message until it is dismissed or replaced. With no text, hides it. */
export function notify(text) {
  $("#notice").hidden = !text;
  $("#notice span").textContent = capitalised(text ?? "");
}

/** Wraps a handler so that its failure is shown in `place`, or as a notice. */
export const reporting = (handler, place) => async (...values) => {
  try {
    place?.replaceChildren();
    await handler(...values);
  } catch (error) {
    if (place) place.textContent = capitalised(error.message);
    else notify(error.message);
  }
};
