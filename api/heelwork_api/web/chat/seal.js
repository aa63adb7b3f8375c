// Encrypts what the browser keeps, so that the next person at it cannot read it. Pages on plain http have no cipher.

const NONCE = 12;

export const canSeal = Boolean(crypto.subtle);

/** `rounds` slows the guessing of a short secret. Null if it cannot be done. */
export async function seal(value, secret, rounds = 1) {
  if (!(canSeal && secret)) return null;
  const iv = crypto.getRandomValues(new Uint8Array(NONCE));
  const plain = bytesOf(JSON.stringify(value));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await cipherKey(secret, iv, rounds), plain);
  return btoa([...iv, ...new Uint8Array(sealed)].map((byte) => String.fromCharCode(byte)).join(""));
}

/** Null unless it is the secret that the text was sealed with. */
export async function unseal(text, secret, rounds = 1) {
  try {
    const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
    const [iv, sealed] = [bytes.slice(0, NONCE), bytes.slice(NONCE)];
    const plain = await crypto.subtle.decrypt({ name: "AES-GCM", iv }, await cipherKey(secret, iv, rounds), sealed);
    return JSON.parse(new TextDecoder().decode(plain));
  } catch {
    return null;
  }
}

async function cipherKey(secret, salt, iterations) {
  const material = await crypto.subtle.importKey("raw", bytesOf(secret), "PBKDF2", false, ["deriveKey"]);
  const derivation = { name: "PBKDF2", hash: "SHA-256", salt, iterations };
  return crypto.subtle.deriveKey(derivation, material, { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
}

const bytesOf = (text) => new TextEncoder().encode(text);
