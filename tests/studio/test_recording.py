"""Recording in the browser, from a stand-in MIDI port and from the computer's keys."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

STAND_IN_PORT = """
window.port = { name: "Stand-in" };
navigator.requestMIDIAccess = async () => ({ inputs: new Map([["1", port]]) });
window.clicks = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (time) {
  clicks.push([time, this.frequency.value]);
  start.call(this, time);
};
"""

# Each message bears the time at which its second of the song was heard, however late it is sent.
PLAY = """async (messages) => {
  const { player } = await import("/sound/playback.js");
  const { audioTime } = await import("/sound/output.js");
  for (const [second, ...data] of messages) {
    const late = (now) => (player.began === null ? -1 : audioTime(now) - player.began - second);
    while (late(performance.now()) < 0) await new Promise((resume) => setTimeout(resume, 5));
    const now = performance.now();
    port.onmidimessage({ data, timeStamp: now - 1000 * late(now) });
  }
  return player.began;
}"""


def test_a_midi_keyboard_is_recorded_with_clicks_and_quantizing_is_undone(tab):
    tab.page.add_init_script(STAND_IN_PORT)
    tab.reload()
    tab.click("Start empty")
    tab.click("Record")
    expect(tab.page.locator("#midi-status")).to_have_text("MIDI: Stand-in.")
    tab.click("Start")
    messages = [
        (-0.9, 0x90, 50, 80), (-0.8, 0x80, 50, 0),  # in the count-in
        (-0.03, 0x90, 60, 70), (0.47, 0x90, 60, 0),
        (0.53, 0x91, 64, 100), (0.6, 0xB1, 64, 127), (0.7, 0x81, 64, 0), (1.48, 0xB1, 64, 0),
    ]  # fmt: skip
    began = tab.page.evaluate(PLAY, messages)
    tab.click("Stop")

    assert tab.project().tracks[0].notes.tolist() == [[0, 480, 60, 70], [480, 1440, 64, 100]]
    tab.click("Undo")
    played = [tick for note in tab.notes() for tick in note[:2]]
    assert played == pytest.approx([0, 451, 509, 1421], abs=12)
    tab.click("Undo")
    assert tab.notes() == []

    clicks = {round(2 * (time - began), 3): pitch for time, pitch in tab.page.evaluate("clicks")}
    assert all(beat == round(beat) for beat in clicks)
    assert min(clicks) < 0 < max(clicks)
    assert all((pitch > 1500) == (beat % 4 == 0) for beat, pitch in clicks.items())


def test_without_web_midi_it_says_so_and_the_computers_keys_play(tab, tune):
    tab.page.add_init_script("delete Navigator.prototype.requestMIDIAccess")
    tab.reload()
    tab.load(tune)
    tab.page.mouse.click(*tab.point(2000, y=30))
    tab.keys("r")
    expect(tab.page.locator("#midi-status")).to_have_text("This browser has no Web MIDI.")
    tab.page.keyboard.down("s")
    tab.until("level() > 0.01")
    tab.page.keyboard.up("s")

    tab.page.uncheck("#count-in")
    tab.keys("Space")
    tab.until("player.tick > 3900")  # past the song's end
    tab.keys("x", "s", "Space")
    (track,) = tab.project().tracks
    assert (len(track), track.pitch[-1], track.start[-1] >= 3840) == (9, 74, True)
    assert tab.ask("[state.mixer[0].solo, player.playing]") == [False, False]
