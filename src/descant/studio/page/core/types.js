/**
 * The shapes that the page shares with the server. A song is never changed in place, so an
 * earlier one serves as an undo step, and the identity of a part says whether it was edited.
 *
 * @typedef {readonly [start: number, end: number, pitch: number, velocity: number]} Note
 * @typedef {[tick: number, text: string]} Label
 *
 * @typedef {object} Track Other tables, such as controllers, travel along untouched.
 * @property {number} id Known to the page alone.
 * @property {string} name
 * @property {number} program
 * @property {boolean} is_drum
 * @property {Note[]} notes In order of start.
 * @property {Label[]} lyrics
 * @property {[tick: number, line: number, text: string][]} [verses]
 * @property {number[]} fermatas
 * @property {[tick: number, pitch: number, end: number, text: string][]} [marks]
 * @property {[tick: number, pitch: number, string: number][]} [strings]
 * @property {number[][]} [program_changes]
 * @property {number[][]} [controls]
 * @property {number | null} [channel]
 * @property {number[]} [edited] A tick in each bar that was edited by hand.
 * @property {"band" | "choir" | "hand"} [source] What it was added as a part of, or by.
 *
 * @typedef {object} Song
 * @property {Track[]} tracks
 * @property {string} title
 * @property {number} ticks_per_quarter
 * @property {number} pickup
 * @property {number} end_tick
 * @property {boolean} [loop]
 * @property {boolean} [calibrated]
 * @property {string} [style]
 * @property {[tick: number, bpm: number][]} tempos
 * @property {[tick: number, numerator: number, denominator: number][]} meters
 * @property {[tick: number, sharps: number, minor: boolean][]} [keys]
 * @property {Label[]} markers
 * @property {Label[]} chords
 * @property {Label[]} [sysex]
 * @property {{model: string, seed: number} | null} recipe
 * @property {number} [shift] The semitones that it has been transposed by. This and `layout` are not saved.
 * @property {number} [layout] Changes with the order of bars, the meter and the key, so that earlier takes can tell.
 * @property {number[]} [stale] A tick in each bar whose chords the band has yet to follow.
 *
 * @typedef {{name: string, project?: string, revision?: string}} Place Where a song is saved.
 * @typedef {{song: Song, mixer: Strip[]}} Content
 *
 * @typedef {{mute: boolean, solo: boolean, volume: number}} Strip
 * @typedef {Record<number, Strip>} Mixer By track id.
 * @typedef {{kind: string, bar: number, beat: number, voices: string[], tick: number,
 *   tracks: number[], pitches: number[]}} Fault
 *
 * @typedef {object} Field One of the library's options.
 * @property {string} name
 * @property {"int" | "float" | "str" | "bool"} type
 * @property {string | number | boolean | null} default
 * @property {string} text
 * @property {number | null} low
 * @property {number | null} high
 * @property {string[]} choices
 * @property {string | null} file The kind of file that it names.
 *
 * @typedef {object} Catalog
 * @property {string} folder
 * @property {string} id Of the folder.
 * @property {Record<string, Record<string, Field[]>>} forms By action, then by kind of model.
 * @property {Record<string, string[]>} formats The options that each extension heeds.
 * @property {string[]} instruments
 * @property {{name: string, about: string}[]} styles
 * @property {{name: string, about: string}[]} moods
 * @property {string[]} tonics
 * @property {string[]} modes
 * @property {Record<number, string>} drums
 * @property {Record<string, string>} missing How to install each extra that is missing.
 * @property {string[]} neural
 * @property {number} upload_bytes
 * @property {number} most_tracks
 *
 * @typedef {{name: string, kind: string, styles: string[]}} Model
 * @typedef {{name: string, title: string, changed: number}} Dated
 * @typedef {object} Library
 * @property {string} folder
 * @property {Dated[]} projects
 * @property {Dated[]} bin
 * @property {{soundfont: string, source: string}} sounds
 * @property {Dated[]} exports
 * @property {{name: string}[]} songs
 * @property {number} song_count
 * @property {Model[]} models
 * @property {{name: string}[]} files
 * @property {{name: string, songs: number}[]} collections
 * @property {{name: string}[]} maps
 * @property {{id: string, action: string, model: string, start: number}[]} unfinished
 *
 * @typedef {object} Status Of a task.
 * @property {string} id
 * @property {string} action
 * @property {"running" | "done" | "failed" | "cancelled"} state
 * @property {string} [step]
 * @property {number | null} [share]
 * @property {string[]} note
 * @property {string[]} warning
 * @property {string} [error]
 * @property {any} [result]
 */
export {};
