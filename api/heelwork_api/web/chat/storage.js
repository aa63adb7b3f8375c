// JSON in the browser's storage. Where that is forbidden, even naming it throws, and only resuming is lost.

export function recalled(storage, name) {
  try {
    return JSON.parse(globalThis[storage].getItem(name));
  } catch {
    return null;
  }
}

export function store(storage, name, value) {
  try {
    if (value) globalThis[storage].setItem(name, JSON.stringify(value));
    else globalThis[storage].removeItem(name);
  } catch {}
}
