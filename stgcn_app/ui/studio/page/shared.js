export const $ = (id) => document.getElementById(id);

// Names only ever reach the page as textContent.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const percent = (score) => `${Math.round(100 * score)}%`;

export async function api(path, query = {}, options = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("The studio does not answer. Is it still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
