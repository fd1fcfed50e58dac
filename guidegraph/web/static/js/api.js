// The server's JSON routes. Every failure becomes an Error with a line for the user.

import { signIn, storedToken } from "./token.js";

const UNREACHABLE = "The server cannot be reached. Check your connection, and that it is running.";
const CUT_OFF = "The connection to the server was lost before it had finished.";
const SILENCE_MILLISECONDS = 60_000; // a live stream sends a line several times in this long

const failure = (message, status) => Object.assign(new Error(message), { status });

async function send(path, token, { method, query = {}, json, body, signal } = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (json) headers["Content-Type"] = "application/json";
  if (body) headers["Content-Type"] = "application/octet-stream";
  try {
    return await fetch([`api/${path}`, String(given)].filter(Boolean).join("?"), {
      method: method ?? (json || body ? "POST" : "GET"),
      body: json ? JSON.stringify(json) : body,
      headers,
      signal,
    });
  } catch {
    throw failure(UNREACHABLE);
  }
}

async function request(path, options) {
  const response = await send(path, storedToken(), options);
  if (response.ok) return response;
  if (response.status === 401) {
    await signIn(async (token) => (await (await send("session", token)).json()).name);
    return request(path, options);
  }
  const { detail } = await response.json().catch(() => ({}));
  const known = typeof detail === "string";
  throw failure(known ? detail : `The server answered ${response.status}.`, response.status);
}

const cutOff = () => Promise.reject(failure(CUT_OFF));

export async function call(path, options) {
  const response = await request(path, options);
  return response.status === 204 ? null : response.json().catch(cutOff);
}

export const fetchBlob = async (path, options) =>
  (await request(path, options)).blob().catch(cutOff);

/** Hands each event to `onEvent` until one of the type `last` comes, and returns that one. */
export async function stream(path, options, last, onEvent) {
  const response = await request(path, options);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  let result = null;
  for (;;) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MILLISECONDS);
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    clearTimeout(watchdog);
    if (done) return result ?? cutOff();
    const lines = (pending + value).split("\n");
    pending = lines.pop();
    for (const event of lines.filter(Boolean).map((line) => JSON.parse(line))) {
      if (event.type === "error") throw failure(event.detail, event.status);
      if (event.type === last) result = event;
      else onEvent(event);
    }
  }
}
