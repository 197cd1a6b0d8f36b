/** Where played notes come from: MIDI keyboards, and the computer's keys. */

/** @typedef {{down: (pitch: number, velocity: number, time: number) => void, up: (pitch: number, time: number) => void}} Listener Times are as in events. */

const [NOTE_OFF, NOTE_ON, CONTROL, PEDAL] = [0x80, 0x90, 0xb0, 64];
/** The keys of an octave and a third from C, by their place, whatever letters they bear. */
const PIANO = [..."AWSEDFTGYHUJKOLP"].map((letter) => `Key${letter}`).concat("Semicolon");
const OCTAVES = /** @type {Record<string, number>} */ ({ KeyZ: -12, KeyX: 12 });
const KEY_VELOCITY = 90;

let lowest = 60;

/** The pitches that the computer's keys play now. */
export const keyPitches = () => PIANO.map((_, step) => lowest + step);

/** Play `listener` from the computer's keys until `signal` aborts. @param {Listener} listener @param {AbortSignal} signal */
export function listenToKeys(listener, signal) {
  const held = /** @type {Map<string, number>} */ (new Map());
  const pressed = (/** @type {KeyboardEvent} */ event) => {
    const [{ code }, target] = [event, /** @type {Element} */ (event.target)];
    const typing = target.matches("textarea, input:not([type=range], [type=checkbox])");
    if (typing || event.ctrlKey || event.metaKey || !(PIANO.includes(code) || code in OCTAVES))
      return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat || held.has(code)) return;
    if (code in OCTAVES) lowest = Math.max(24, Math.min(96, lowest + OCTAVES[code]));
    else {
      held.set(code, lowest + PIANO.indexOf(code));
      listener.down(lowest + PIANO.indexOf(code), KEY_VELOCITY, event.timeStamp);
    }
  };
  const release = (/** @type {string} */ code, /** @type {number} */ time) => {
    const pitch = held.get(code);
    if (pitch !== undefined && held.delete(code)) listener.up(pitch, time);
  };
  addEventListener("keydown", pressed, { capture: true, signal });
  addEventListener("keyup", ({ code, timeStamp }) => release(code, timeStamp), { signal });
  addEventListener("blur", ({ timeStamp }) => held.forEach((_, code) => release(code, timeStamp)), {
    signal,
  });
}

/**
 * Play `listener` from every MIDI input until `signal` aborts. The sustain pedal holds notes on.
 * @param {Listener} listener @param {AbortSignal} signal @param {(text: string) => void} tell Of the keyboards that there are.
 */
export async function listenToMidi(listener, signal, tell) {
  if (!navigator.requestMIDIAccess) return tell("This browser has no Web MIDI.");
  tell("Looking for a MIDI keyboard…");
  const access = await navigator.requestMIDIAccess().catch(() => null);
  if (!access) return tell("The browser gives no access to MIDI.");
  const sustained = /** @type {Set<number>} */ (new Set());
  let pedal = false;
  const received = (/** @type {MIDIMessageEvent} */ { data, timeStamp }) => {
    const [status, number, value] = data ?? [];
    const kind = status & 0xf0;
    if (kind === NOTE_ON && value) {
      sustained.delete(number);
      listener.down(number, value, timeStamp);
    } else if (kind === NOTE_ON || kind === NOTE_OFF) {
      if (pedal) sustained.add(number);
      else listener.up(number, timeStamp);
    } else if (kind === CONTROL && number === PEDAL && !(pedal = value >= 64)) {
      for (const pitch of sustained) listener.up(pitch, timeStamp);
      sustained.clear();
    }
  };
  const connect = () => {
    if (signal.aborted) return;
    const ports = [...access.inputs.values()];
    for (const port of ports) port.onmidimessage = received;
    tell(
      ports.length
        ? `MIDI: ${ports.map(({ name }) => name).join(", ")}.`
        : "No MIDI keyboard is plugged in.",
    );
  };
  access.onstatechange = connect;
  signal.addEventListener("abort", () =>
    access.inputs.forEach((port) => (port.onmidimessage = null)),
  );
  return connect();
}
