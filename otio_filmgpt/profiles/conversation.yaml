# The weights that a model keeps in its folder `conversation`. They see no pictures: a shot's tokens say whom
# it shows, and the sound says who speaks when. `filmgpt train` tunes them on multi-camera timelines.
name: conversation
picture: {tokenizer: roles, rate_hz: 4}
sound: {encoder: talk, rate_hz: 4, width: 123, window: 1}
layout:
  features:
    shows: [speaker, listener, nobody]
    people: [one, several]
    voice: [speaks, silent]
  opening: [shows, people]
  step: [[voice]]
  echo_shots: 2
network: {width: 64, layers: 2, heads: 2, window: 96, sound_every: 2}
training: {context: 160, batch: 24, cut_weight: 1, learning_rate: 0.004, weight_decay: 0.3, sound_dropout: 0,
           pace_dropout: 1}
decoding: {score: terms, beam: 12, choice: greedy}
