// The API words its refusals for a programmer, with routes and the names of JSON fields. These put them in the page's terms.

/** @type {Record<string, string>} */
const byCode = {
  cursor_expired: "The log no longer holds the events that come next. Choose where to go on from, under Edit.",
  invalid_cursor: "That place in the list is no longer known. Open the page again from the menu.",
  request_ended: "That was cut short. Try again.",
  database_unavailable: "The server cannot reach its database. Try again shortly.",
  internal: "The server failed. Its log says why.",
};

const route = /\b(GET|PUT|POST|PATCH|DELETE) (\/|its |it\b)|\bwith (PUT|POST|PATCH)\b/;

/**
 * Leaves out the advice that names a route.
 * @param {string} message
 * @param {string} [code]
 */
export function forPage(message, code = "") {
  const sentences = message.replace(/with PUT \/v1\/lists\/\S+/, "on the Lists page").split(/(?<=\.) /);
  return byCode[code] ?? (sentences.filter((sentence) => !route.test(sentence)).join(" ") || message);
}

/**
 * Calls each field that a message names by its label in a form. A control is named after the field that it sets.
 * @param {string} message
 * @param {HTMLFormElement} form
 */
export function withLabels(message, form) {
  return message.replace(/"([a-z_]+)"|^(?:\w+\.)*(\w+)(?=: )/g, (whole, quoted, located) => {
    const control = form.querySelector(`[name="${quoted ?? located}"]`);
    const label = control?.closest("label")?.querySelector("span")?.firstChild?.textContent;
    return label ? `“${label.trim()}”` : whole;
  });
}
