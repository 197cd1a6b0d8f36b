"""From a lead sheet and a style to a band's parts.

A `Style` (`style`, read by `style_text`, found by `catalog`, changed by `moods`, learned by
`learning`) holds line-ups and `patterns` relative to the chord. `song_form` makes a lead sheet of a
user's tune. `arranger` then gives each bar a level (`intensity`), picks the players
(`instrumentation`) and lays their patterns over the bars (`sequencing`). `comping`, `bass`,
`counter_line` and `drums` turn those into notes, and `performing` and `mix` into tracks.
"""
