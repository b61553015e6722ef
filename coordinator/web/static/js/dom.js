// DOM construction and updates. All text is inserted here, as text nodes.

// Control and invisible characters. The tag characters from U+E0000 mirror ASCII: models read them, and no font renders them.
const invisiblePattern = /[\0-\x08\x0b-\x1f\x7f-\x9f\p{Bidi_Control}\u200b\u2028\u2029\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]/gu;

// escapeInvisible replaces control and invisible characters with escape sequences, so that they cannot hide or reorder text.
export function escapeInvisible(text) {
  return String(text)
    .replaceAll('\r\n', '\n')
    .replace(invisiblePattern, (character) => {
      const code = character.codePointAt(0);
      return code > 0xff ? `\\u${code.toString(16).padStart(4, '0')}` : `\\x${code.toString(16).padStart(2, '0')}`;
    });
}

const isAbsent = (value) => value === undefined || value === null || value === false;

function toNodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => !isAbsent(child) && child !== '')
    .map((child) => (child instanceof Node ? child : document.createTextNode(escapeInvisible(child))));
}

// h creates an element from "tag.class.class", optional attributes, and children, as in hyperscript.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  if (classes.length) element.className = classes.join(' ');
  const hasAttributes = children[0]?.constructor === Object;
  const attributes = hasAttributes ? children[0] : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element[name] = value;
    else if (name === 'style') Object.assign(element.style, value);
    else if (!isAbsent(value)) element.setAttribute(name, escapeInvisible(value));
  }
  for (const child of toNodes(hasAttributes ? children.slice(1) : children)) element.append(child);
  return element;
}

// patchChildren updates parent to have these children, and reuses its existing elements where it can. A live
// update therefore preserves the focus and the selection, and loses no click.
export function patchChildren(parent, ...children) {
  const newNodes = toNodes(children);
  newNodes.forEach((newNode, i) => {
    const oldNode = parent.childNodes[i];
    if (!oldNode) parent.append(newNode);
    else if (oldNode.nodeName !== newNode.nodeName || oldNode.dataset?.key !== newNode.dataset?.key) oldNode.replaceWith(newNode);
    else if (oldNode instanceof Element) patchElement(oldNode, newNode);
    else if (oldNode.data !== newNode.data) oldNode.data = newNode.data;
  });
  while (parent.childNodes.length > newNodes.length) parent.lastChild.remove();
}

function patchElement(oldNode, newNode) {
  for (const name of new Set([...oldNode.getAttributeNames(), ...newNode.getAttributeNames()])) {
    const value = newNode.getAttribute(name);
    if (name === 'open' || value === oldNode.getAttribute(name)) continue; // the user controls the open attribute
    if (name === 'style') oldNode.style.cssText = value;
    else if (value === null) oldNode.removeAttribute(name);
    else oldNode.setAttribute(name, value);
  }
  oldNode.onclick = newNode.onclick;
  patchChildren(oldNode, [...newNode.childNodes]);
}

// replaceChildren replaces parent's children. Use it for elements that have their own state.
export function replaceChildren(parent, ...children) {
  parent.replaceChildren(...toNodes(children));
}
